"""The one error that is the user's to fix, and how a command reports it."""

import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class BadInput(Exception):
    """The message names the file or value, and the cause."""


@contextmanager
def blaming(source: object, *kinds: type[Exception], fault: str = "") -> Iterator[None]:
    """Errors of these kinds become BadInput: "source: error", or "source: fault (error)"."""
    try:
        yield
    except kinds as error:
        raise BadInput(f"{source}: {fault} ({error})" if fault else f"{source}: {error}") from error


@contextmanager
def advising(remedy: str) -> Iterator[None]:
    """Adds what to do about it to any BadInput."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{str(error).rstrip('.')}. {remedy}") from error


def exit_status(program: str, command: Callable[[], int | None]) -> int:
    """Run a command. Bad input gives a message and status 2, not a traceback."""
    try:
        return command() or 0
    except BadInput as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except sqlite3.DatabaseError as error:
        message = f"records.sqlite: {error}"
    except KeyboardInterrupt:
        return 130
    print(f"{program}: {message}", file=sys.stderr)
    return 2
