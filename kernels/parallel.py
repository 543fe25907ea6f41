"""Running jobs side by side. Kernels release the GIL, so threads suffice."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

_Result = TypeVar("_Result")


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
