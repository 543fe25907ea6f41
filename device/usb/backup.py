"""All of a device's records, encrypted on a stick, and back onto a new device."""

import hashlib
import io
import re
import secrets
import shutil
import sqlite3
import tarfile
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from colpo.device.clinic.record import Exam
from colpo.device.errors import BadInput, blaming
from colpo.device.files.durable import sync_folder, write_file
from colpo.device.files.hashed_folder import FolderWriter, HashedFolder, decode
from colpo.device.records import logs, rebuilding
from colpo.device.records.films import pictures_in
from colpo.device.records.folders import private
from colpo.device.records.naming import NAME_FILE
from colpo.device.records.photos import exam_folder
from colpo.device.records.policy import POLICY
from colpo.device.records.recovery import is_unreadable, read_records
from colpo.device.records.salvage import DAMAGED, union
from colpo.device.records.store import DATABASE, MIRROR, HealthEntry, Records, mirror_line
from colpo.device.usb import keys
from colpo.device.usb.device_key import KEY_FILE, device_key
from colpo.device.usb.export import Progress
from colpo.device.usb.layout import BACKUP, EXPORTS, device_folder
from colpo.device.usb.signatures import Purpose, SignedFolder, seal

_DEVICE, _HEALTH = "device.tar.age", "health.json"
_DEVICE_FILES = ("*operators*.json", keys.PUBLIC, "installed/**/*")
_MEMBER = re.compile(r"(\w[\w.-]*/)*\w[\w.-]*", re.ASCII)


def back_up(data: Path, stick: Path, progress: Progress = lambda done, total: None) -> int:
    """One file for each exam or entry, so that none outgrows FAT32. Returns the number of exams.

    The stick's earlier backup stays whole until this one is; unchanged exams are not rewritten.
    """
    try:
        with closing(read_records(data)) as records:
            return _back_up(records, stick, progress)
    except (sqlite3.DatabaseError, ValueError) as error:
        if not is_unreadable(error):
            raise
    # On a full card a backup is the only way out, so it cannot wait for the rebuild.
    rebuilding.ask_for_rebuild(data)
    with closing(read_records(data)) as records:
        return _back_up(records, stick, progress)


def _back_up(records: Records, stick: Path, progress: Progress) -> int:
    if not (programme := keys.enrolled(data := records.folder)):
        raise BadInput(f"{data}: no key is enrolled, and a backup is never written in the clear")
    identities = sorted(records.identities() | logs.exams_with_files(data))
    folder, old, count = device_folder(stick, data) / BACKUP, None, 0
    with suppress(BadInput):
        old = SignedFolder(folder, Purpose.BACKUP)
    writer = FolderWriter(folder, stick, keep_hashes=True)
    for done, identity in enumerate(identities, 1):
        history = union(records.revisions(identity), logs.read_log(data, identity).revisions)
        log, home = b"".join(map(mirror_line, history)), exam_folder(data, identity)
        # By content, since a revision's number may be used again after a loss.
        version = hashlib.sha256(log + programme.encrypt_to.encode()).hexdigest()[:12]
        name = f"{identity[:2]}/{identity}-{version}.tar.age"
        if old and _is_whole(old, name):
            writer.hashes[name] = old.hashes[name]
        else:
            made = {(home / MIRROR).relative_to(private(data)).as_posix(): log}
            writer.add(name, programme.encrypt(_tar(private(data), pictures_in(home), made)))
        count += any(isinstance(revision.record, Exam) for revision in history)
        progress(done, len(identities))
    paths = (path for pattern in _DEVICE_FILES for path in data.glob(pattern))
    made = {_HEALTH: msgspec.json.encode(records.health()), NAME_FILE: folder.parent.name.encode()}
    made |= {path.name: path.read_bytes() for path in private(data).glob(f"*{POLICY}")}
    made[KEY_FILE] = device_key(data).as_kept.encode()
    rest = _tar(data, filter(Path.is_file, paths), made)
    writer.add(f"{secrets.token_hex(4)}-{_DEVICE}", programme.encrypt(rest))
    seal(writer, data, folder.parent.name, Purpose.BACKUP)
    for path in folder.rglob("*.tar.age*"):
        if path.relative_to(folder).as_posix() not in writer.hashes:
            path.unlink()
    return count


def find_backup(stick: Path) -> Path:
    found = sorted([*stick.glob(BACKUP), *stick.glob(f"{EXPORTS}/device-*/{BACKUP}")])
    if len(found) != 1:
        raise BadInput(f"{stick}: holds {len(found)} backups; give the folder of one device")
    return found[0]


def restore(stick: Path, key: keys.SecretKey, data: Path) -> int:
    """Onto a device with no exams. Its records change only once the whole backup has been read."""
    if (private(data) / "exams").exists():
        raise BadInput(f"{data}: already holds exams, which a restore would replace")
    backup, draft = SignedFolder(find_backup(stick), Purpose.BACKUP), data / "restoring"
    shutil.rmtree(draft, ignore_errors=True)  # of a restore that was cut short
    try:
        for name in backup.hashes:
            _untar(key.read(backup, name), draft, backup.folder / name)
        Records(draft, create=True).close()  # or the rebuild would report it lost
        rebuilding.rebuild(draft)
        shutil.rmtree(draft / DAMAGED)
        with closing(Records(draft)) as records:
            for entry in decode((draft / _HEALTH).read_bytes(), list[HealthEntry], backup.folder):
                records.simulated = entry.simulated
                records.note(entry.at, entry.kind, entry.detail)
            count = sum(1 for _ in records.all_exams())
        for leftover in (_HEALTH, f"{DATABASE}-journal"):
            (draft / leftover).unlink(missing_ok=True)
        shutil.rmtree(data / "installed", ignore_errors=True)
        for path in sorted(draft.iterdir(), key=lambda path: path.name == "exams"):
            path.replace(data / path.name)  # with the exams last, a cut lets it be run again
        sync_folder(data)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return count


def _is_whole(backup: HashedFolder, name: str) -> bool:
    with suppress(BadInput):
        return bool(backup.read(name))
    return False


def _tar(root: Path, paths: Iterable[Path], made: dict[str, bytes]) -> bytes:
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for path in paths:
            archive.add(path, path.relative_to(root).as_posix())
        for name, content in made.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def _untar(packed: bytes, root: Path, source: Path) -> None:
    with (
        blaming(source, tarfile.TarError, fault="damaged"),
        tarfile.open(fileobj=io.BytesIO(packed), mode="r:") as archive,
    ):
        for member in archive:
            plain = member.isfile() and not member.issparse() and _MEMBER.fullmatch(member.name)
            if not (plain and (file := archive.extractfile(member))):
                raise BadInput(f"{source}: the path {member.name!r} leaves its folder")
            write_file(root / member.name, file.read())
