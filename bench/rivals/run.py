"""Times one workload on one rival, from arguments in to a new result out, by the rule of src/timing.rs.

run.py                               prints each rival's title and workloads, as JSON
run.py RIVAL NAME ARGUMENTS FILE     prints the best time in ms, and puts the result in FILE
"""

import importlib
import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

RIVALS = ["with_halide", "with_numba", "with_openblas"]
MIN_CALLS, MAX_CALLS, BUDGET_SECONDS = 3, 1000, 0.4


def argument(saved: dict[str, Any]) -> np.ndarray | np.float32:
    if "Number" in saved:
        return np.float32(saved["Number"])
    array = saved["Float32Array"]
    return np.fromfile(array["file"], np.float32).reshape(array["shape"])


def best_of(call: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    result, times = call(), []
    while len(times) < MIN_CALLS or (len(times) < MAX_CALLS and sum(times) < BUDGET_SECONDS):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times) * 1000, result


def main(words: list[str]) -> object:
    if not words:
        modules = {name: importlib.import_module(name) for name in RIVALS}
        return {name: {"title": it.TITLE, "workloads": list(it.WORKLOADS)} for name, it in modules.items()}
    rival, name, saved, file = words
    workload, arguments = importlib.import_module(rival).WORKLOADS[name], [argument(it) for it in json.loads(saved)]
    milliseconds, result = best_of(lambda: workload(*arguments))
    result.astype(np.float32).tofile(file)
    return milliseconds


sys.dont_write_bytecode = True
print(json.dumps(main(sys.argv[1:])))
