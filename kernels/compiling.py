"""Compiling kernels, and running them side by side."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's own first loads the whole compiler, which is a third of the device's start."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def kernel(function: _Function) -> _Function:
    """Compile with Numba: cached on disk, and releasing the GIL.

    Within one, use Python's `sum` and `max`. Loading NumPy's would import SciPy's linear algebra.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = _QuickCache(function)
    return cast(_Function, compiled)


def in_parallel(job: Callable[[Any], _Result], parts: Iterable[Any], threads: int) -> list[_Result]:
    """The caller is one of the threads. It takes on what no other has begun, so calls may nest."""
    if threads == 1:
        return [job(part) for part in parts]
    queued = [(_pool(threads - 1, os.getpid()).submit(job, part), part) for part in parts]
    own = {future: job(part) for future, part in reversed(queued) if future.cancel()}
    return [own[future] if future in own else future.result() for future, _ in queued]


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Kept, since new threads take a while to reach idle cores. A forked process needs its own."""
    return ThreadPoolExecutor(threads)


def spare_cores() -> int:
    """Of three cores or more, one is left to live view."""
    cores = os.cpu_count() or 1
    return min(cores - 1, 4) if cores > 2 else cores
