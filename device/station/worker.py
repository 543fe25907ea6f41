"""Slow work, off the screen's thread."""

import threading
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar

from colpo.hw.clock import Clock

_Result = TypeVar("_Result")
_Job = tuple[Callable[[], Any], Callable[[Any], object], Callable[[Exception], object]]


class Worker:
    """Runs jobs in order. `poll` reports back on the caller's thread, so no state needs a lock.

    With no thread, each `poll` runs one job, which makes a simulated exam repeatable.
    """

    def __init__(self, clock: Clock, *, threaded: bool) -> None:
        self._clock, self._threaded = clock, threaded
        self._waiting: SimpleQueue[_Job | None] = SimpleQueue()
        self._finished: deque[tuple[Callable[[Any], object], object]] = deque()
        self._unreported = 0
        self.progressed()
        # A daemon, since a job that hangs in the kernel must not keep the process alive.
        self._thread = threading.Thread(target=self._serve, daemon=True)
        if threaded:
            self._thread.start()

    @property
    def busy(self) -> bool:
        return self._unreported > 0

    @property
    def stalled_s(self) -> float:
        """How long it has had work, and shown no progress."""
        return self._clock.monotonic() - self._progress_s if self.busy else 0

    def progressed(self, words: str = "") -> None:
        """A job may call this. It is all that a job tells before it ends."""
        self._progress_s, self.progress = self._clock.monotonic(), words

    def submit(
        self,
        job: Callable[[], _Result],
        done: Callable[[_Result], object],
        failed: Callable[[Exception], object],
    ) -> None:
        if not self.busy:
            self.progressed()
        self._unreported += 1
        self._waiting.put((job, done, failed))

    def poll(self) -> None:
        if not self._threaded and not self._waiting.empty():
            self._run_next()
        while self._finished:
            report, value = self._finished.popleft()
            self._unreported -= 1
            report(value)

    def close(self) -> None:
        self._waiting.put(None)
        if self._threaded:
            self._thread.join(timeout=3)

    def _serve(self) -> None:
        while self._run_next():
            pass

    def _run_next(self) -> bool:
        if (entry := self._waiting.get()) is None:
            return False
        job, done, failed = entry
        try:
            self._finished.append((done, job()))
        except Exception as error:
            self._finished.append((failed, error))
        self.progressed()
        return True
