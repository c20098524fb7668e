#!/usr/bin/env python3
"""Derives the math library's constants. It needs mpmath and numpy.

    scripts/coefficients.py > core/src/library/coefficients.rs && cargo fmt
"""

import numpy as np
from mpmath import mp, mpf

mp.prec = 400


def minimax(powers, goal, weight):
    """The coefficients with the least greatest weighted error, by Lawson's iteration."""
    emphasis = np.ones(len(goal))
    for _ in range(500):
        scale = np.sqrt(emphasis) * weight
        fit = np.linalg.lstsq(powers * scale[:, None], goal * scale, rcond=None)[0]
        emphasis *= abs(powers @ fit - goal) * weight + 1e-30
        emphasis /= emphasis.sum()
    return fit


def emit(name, doc, values, element="f32"):
    items = ", ".join(str(value) for value in values)
    print(f"\n/// {doc}\npub const {name}: [{element}; {len(values)}] = [{items}];")


def polynomial(name, form, function, factor, lead, variable, low, high, terms, kind=np.float32):
    """Fits P so that lead(x) + factor(x) P(variable(x)) is function(x), in relative error.

    Each coefficient is rounded in turn, and the later ones make up for it.
    """
    count = 600
    nodes = [mp.cos(mp.pi * (i + mpf(1) / 2) / count) for i in range(count)]
    xs = [low + (high - low) * (1 + node) / 2 for node in nodes]
    goal = np.array([float((function(x) - lead(x)) / factor(x)) for x in xs])
    weight = np.array([float(abs(factor(x) / function(x))) for x in xs])
    powers = np.vander([float(variable(x)) for x in xs], terms, increasing=True)
    rounded = []
    for i in range(terms):
        rounded.append(kind(minimax(powers[:, i:], goal, weight)[0]))
        goal -= float(rounded[-1]) * powers[:, i]
    doc = f"`{form}` from {float(low):.3} to {float(high):.3}, within {max(abs(goal) * weight):.1e}."
    emit(name, doc, rounded, "f32" if kind is np.float32 else "f64")


def odd(name, function, high, terms):
    form = f"{name.lower()} x = x + x³ P(x²)"
    polynomial(name, form, function, lambda x: x**3, same, square, 0, high, terms)


def pieces(name, doc, number, bits, count):
    """Positive pieces whose sum is `number`. All but the last have only `bits` bits."""
    values = []
    for _ in range(count - 1):
        unit = mpf(2) ** (mp.floor(mp.log(number, 2)) - bits + 1)
        values.append(mp.floor(number / unit) * unit)
        number -= values[-1]
    doc = f"{doc} as a sum, whose leading terms have {bits} bits."
    emit(name, doc, [np.float32(float(value)) for value in values + [number]])


def digits(name, doc, number, count):
    """The digits after the point in base 4096, each from -2048 to 2048."""
    values = []
    for _ in range(count):
        number = (number - mp.nint(number)) * 4096
        values.append(int(mp.nint(number)))
    emit(name, doc, values, "i16")


def same(x):
    return x


def square(x):
    return x * x


def one(_):
    return 1


def zero(_):
    return 0


print("//! Written by `scripts/coefficients.py`. Polynomials start with their constant term, and their")
print("//! errors are relative.")
print('\n#![allow(clippy::approx_constant, reason = "a fit lands near the constant it stands for")]')

# A little over an eighth of a turn, since the nearest quadrant is only estimated.
EIGHTH = mpf("0.79")
odd("SIN", mp.sin, EIGHTH, 3)
polynomial("COS", "cos x = 1 + x² P(x²)", mp.cos, square, one, square, 0, EIGHTH, 4)
odd("TAN", mp.tan, mpf("0.787"), 7)
odd("ASIN", mp.asin, mpf("0.5"), 5)
odd("ATAN", mp.atan, mpf(1), 9)
odd("SINH", mp.sinh, mpf(1), 4)
odd("TANH", mp.tanh, mpf("0.625"), 5)

HALF_LN_2 = mpf("0.3467")
polynomial("EXPM1", "eˣ - 1 = x + x² P(x)", mp.expm1, square, same, same, -HALF_LN_2, HALF_LN_2, 5)
polynomial("EXP2", "2ˣ = 1 + x P(x)", lambda x: 2**x, same, one, same, mpf(-0.5), mpf(0.5), 6)

# (m - 1) / (m + 1), for m up to the root of 2.
RATIO = mpf("0.1716")
polynomial(
    "LOG", "2 atanh x = 2x + x³ P(x²)",
    lambda x: 2 * mp.atanh(x), lambda x: x**3, lambda x: 2 * x, square, 0, RATIO, 3,
)
polynomial(
    "LOG2_WIDE", "2 atanh x / ln 2 = x P(x²)",
    lambda x: 2 * mp.atanh(x) / mp.ln2, same, zero, square, 0, RATIO, 5, np.float64,
)
polynomial("CBRT", "∛x = P(x)", mp.cbrt, one, zero, same, mpf(1), mpf(8), 4)

pieces("HALF_PI_COARSE", "π/2", mp.pi / 2, 9, 3)
pieces("HALF_PI_FINE", "π/2", mp.pi / 2, 13, 4)
pieces("TURN", "2π", 2 * mp.pi, 12, 2)
pieces("LN_2", "ln 2", +mp.ln2, 15, 2)
pieces("LOG10_2", "log₁₀ 2", mp.log10(2), 15, 2)
digits("INVERSE_TURN", "The digits of 1/2π after the point, in base 4096.", 1 / (2 * mp.pi), 22)
