"""The workloads as plain loops, which Numba compiles with threads and fast math."""

import numba
import numpy as np
from numba import prange
from numpy import float32, ndarray

TITLE = f"Numba {numba.__version__}"
compiled = numba.njit(parallel=True, fastmath=True, error_model="numpy")


@compiled
def saxpy(k: float32, a: ndarray, b: ndarray) -> ndarray:
    result = np.empty_like(a)
    for i in prange(a.size):
        result[i] = k * a[i] + b[i]
    return result


@compiled
def jacobi(u: ndarray) -> ndarray:
    result, last = np.empty_like(u), len(u) - 1
    result[0], result[last] = u[0], u[last]
    for y in prange(1, last):
        result[y, 0], result[y, last] = u[y, 0], u[y, last]
        for x in range(last - 1):
            result[y, x + 1] = float32(0.25) * (u[y, x] + u[y, x + 2] + u[y - 1, x + 1] + u[y + 1, x + 1])
    return result


@compiled
def nbody(px: ndarray, py: ndarray, pz: ndarray, mass: ndarray) -> ndarray:
    result = np.empty((px.size, 3), float32)
    for me in prange(px.size):
        ax = ay = az = float32(0)
        for j in range(px.size):
            dx, dy, dz = px[j] - px[me], py[j] - py[me], pz[j] - pz[me]
            r2 = dx * dx + dy * dy + dz * dz + float32(0.01)
            pull = mass[j] / (r2 * np.sqrt(r2))
            ax, ay, az = ax + pull * dx, ay + pull * dy, az + pull * dz
        result[me, 0], result[me, 1], result[me, 2] = ax, ay, az
    return result


@compiled
def dense_layer(weights: ndarray, inputs: ndarray, biases: ndarray) -> ndarray:
    result = np.empty_like(biases)
    for row in prange(biases.size):
        total = biases[row]
        for i in range(inputs.size):
            total += weights[row, i] * inputs[i]
        result[row] = 1 / (1 + np.exp(-total))
    return result


WORKLOADS = {"saxpy": saxpy, "jacobi": jacobi, "nbody": nbody, "denseLayer": dense_layer}
