"""The workloads that are products of matrices, through the OpenBLAS in NumPy."""

import numpy as np

TITLE = f"OpenBLAS (NumPy {np.__version__})"


def dense_layer(weights: np.ndarray, inputs: np.ndarray, biases: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-(weights @ inputs + biases)))


WORKLOADS = {"matmul": np.matmul, "denseLayer": dense_layer}
