"""Running checks in a process of their own, since a native library may abort or hang."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from colpo.device.app.doctor.findings import Finding, State, Subject

Job = Callable[[], Iterable[Finding]]

_KERNELS = Path("/var/cache/colpo/kernels")  # as in colpo.service
_CLOSING_S = 5


def apart(parts: Sequence[Subject], job: Job, patience_s: float) -> Iterator[Finding]:
    """`job` must pickle, and find one thing for each part in turn. Paths in it must be absolute."""
    waiting = list(parts)
    try:
        for finding in _findings(job, patience_s):
            waiting.remove(finding.part)
            yield finding
    except OSError as error:
        if waiting:
            yield Finding(first := waiting.pop(0), State.FAULT, f"its check {error}")
        for part in waiting:
            yield Finding(part, State.SKIPPED, f"not checked, after the {first.value}'s fault")


def _findings(job: Job, patience_s: float) -> Iterator[Finding]:
    with ExitStack() as stack:
        folder = None
        with suppress(OSError):  # lgpio makes its pipes in the working directory
            folder = stack.enter_context(tempfile.TemporaryDirectory())
        ours, theirs = multiprocessing.Pipe()
        with ours:
            with theirs:
                child = subprocess.Popen(
                    [sys.executable, "-m", __name__, str(theirs.fileno())],
                    pass_fds=[theirs.fileno()],
                    cwd=folder,
                    env=_environment(),
                    stdout=2,  # a library's chatter must not pass for a finding
                )
            stack.callback(_end, child)
            with suppress(EOFError, ConnectionError):
                ours.send(job)
                while ours.poll(patience_s):
                    yield ours.recv()
                child.kill()
                raise TimeoutError(f"hung, and was stopped after {patience_s:.0f} s.")
    status = child.returncode or 0
    how = signal.strsignal(-status) if status < 0 else f"status {status}"
    raise ChildProcessError(f"crashed ({how}).")


def _environment() -> dict[str, str]:
    """The service's user borrows the service's kernels, which take minutes to compile."""
    with suppress(OSError):
        if _KERNELS.stat().st_uid == os.geteuid():
            return {"NUMBA_CACHE_DIR": str(_KERNELS), **os.environ}
    return dict(os.environ)


def _end(child: "subprocess.Popen[bytes]") -> None:
    """It gets time to switch the ring off."""
    try:
        child.wait(_CLOSING_S)
    except subprocess.TimeoutExpired:
        child.kill()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, ConnectionError), Connection(int(sys.argv[1])) as parent:
        for found in parent.recv()():
            parent.send(found)
