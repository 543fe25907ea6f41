"""Settings, recipes and public keys, which are TOML."""

import re
from pathlib import Path
from typing import TypeVar

import msgspec

from colpo.device.errors import BadInput

MAX_BYTES = 100_000

_Table = TypeVar("_Table")


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error, not a default."""


def read_toml(path: Path, kind: type[_Table]) -> _Table:
    """Raises BadInput, naming the file and the key."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path}: the file is over the limit of {MAX_BYTES // 1000} kB")
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=kind)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except (msgspec.DecodeError, RecursionError) as error:
        cause = re.sub(r"(.*) - at `\$\.(.*)`", r"\2: \1", str(error))
        raise BadInput(f"{path}: {cause}") from error
