"""The workloads in Halide, each with a schedule that was written for it."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version

import halide as hl
import numpy as np

TITLE = f"Halide {version('halide')}"
WORKLOADS: dict[str, Callable[..., np.ndarray]] = {}
LANES = hl.get_host_target().natural_vector_size(hl.Float(32))
x, y, xi, yi, xo, yo = (hl.Var(name) for name in ["x", "y", "xi", "yi", "xo", "yo"])
Definition = Callable[..., hl.Func]


def workload(name: str, *ranks: int) -> Callable[[Definition], None]:
    """Adds a workload whose arguments have these ranks. Its result is shaped like the first array."""

    def add(define: Definition) -> None:
        @cache
        def compiled() -> hl.Callable:
            inputs = [hl.ImageParam(hl.Float(32), rank) if rank else hl.Param(hl.Float(32)) for rank in ranks]
            return define(*inputs).compile_to_callable(inputs)

        def call(*arguments: np.ndarray) -> np.ndarray:
            result = np.empty_like(next(it for it in arguments if it.ndim))
            compiled()(*(it if it.ndim else float(it) for it in arguments), result)
            return result

        WORKLOADS[name] = call

    return add


def func(value: hl.Expr, *axes: hl.Var) -> hl.Func:
    made = hl.Func()
    made[axes] = value
    return made


def along_a_line(value: hl.Expr) -> hl.Func:
    return func(value, x).split(x, xo, xi, 16384).parallel(xo).vectorize(xi, 2 * LANES)


@workload("saxpy", 0, 1, 1)
def saxpy(k: hl.Param, a: hl.ImageParam, b: hl.ImageParam) -> hl.Func:
    return along_a_line(k * a[x] + b[x])


@workload("matmul", 2, 2)
def matmul(a: hl.ImageParam, b: hl.ImageParam) -> hl.Func:
    k, total = hl.RDom([(0, 512)]), func(hl.f32(0), x, y)
    total[x, y] += a[k.x, y] * b[x, k.x]
    result = func(total[x, y], x, y)
    result.tile(x, y, xi, yi, LANES * (4 if LANES == 16 else 2), 4).vectorize(xi).unroll(yi).parallel(y, 8)
    total.compute_at(result, x).vectorize(x).unroll(y)
    total.update().reorder(x, y, k.x).vectorize(x).unroll(y)
    return result


@workload("jacobi", 2)
def jacobi(u: hl.ImageParam) -> hl.Func:
    e = hl.BoundaryConditions.repeat_edge(u)
    is_border = (x == 0) | (y == 0) | (x == 2047) | (y == 2047)
    mean = 0.25 * (e[x - 1, y] + e[x + 1, y] + e[x, y - 1] + e[x, y + 1])
    return func(hl.select(is_border, u[x, y], hl.likely(mean)), x, y).vectorize(x, 2 * LANES).parallel(y, 16)


@workload("convolve", 2, 2)
def convolve(image: hl.ImageParam, weights: hl.ImageParam) -> hl.Func:
    padded, r = func(hl.BoundaryConditions.repeat_edge(image)[x, y], x, y), hl.RDom([(0, 7), (0, 7)])
    total = func(hl.f32(0), x, y)
    total[x, y] += padded[x + r.x - 3, y + r.y - 3] * weights[r.x, r.y]
    result = func(total[x, y], x, y).split(y, yo, yi, 64).parallel(yo).vectorize(x, 8 * LANES)
    total.compute_at(result, x).vectorize(x).update().reorder(x, r.x, r.y).vectorize(x).unroll(r.x)
    padded.store_at(result, yo).compute_at(result, yi).vectorize(x, LANES)
    return result


@workload("blackScholes", 1, 1, 1, 0, 0)
def black_scholes(spot: hl.ImageParam, strike: hl.ImageParam, years: hl.ImageParam, rate: hl.Param, vol: hl.Param) -> hl.Func:
    def normal(d: hl.Expr) -> hl.Expr:
        k, poly = 1 / (1 + hl.f32(0.2316419) * hl.abs(d)), hl.f32(0)
        for coefficient in (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153):
            poly = k * (hl.f32(coefficient) + poly)
        tail = hl.f32(0.39894228) * hl.exp(-0.5 * d * d) * poly
        return hl.select(d > 0, 1 - tail, tail)

    spread = vol * hl.sqrt(years[x])
    d1 = (hl.log(spot[x] / strike[x]) + (rate + 0.5 * vol * vol) * years[x]) / spread
    return along_a_line(spot[x] * normal(d1) - strike[x] * hl.exp(0 - rate * years[x]) * normal(d1 - spread))


@workload("life", 2)
def life(cells: hl.ImageParam) -> hl.Func:
    wrapped = func(hl.BoundaryConditions.repeat_image(cells, [(0, 1024), (0, 1024)])[x, y], x, y)
    around = sum(wrapped[x + i, y + j] for j in (-1, 0, 1) for i in (-1, 0, 1) if i or j)
    result = func(hl.f32((around == 3) | ((around == 2) & (cells[x, y] == 1))), x, y)
    result.split(y, yo, yi, 64).parallel(yo).vectorize(x, LANES)
    wrapped.store_at(result, yo).compute_at(result, yi).vectorize(x, LANES)
    return result
