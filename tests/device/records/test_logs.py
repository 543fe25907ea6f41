"""`verify` reads the logs. What a cut leaves in one is no damage, and heals."""

from contextlib import closing

import pytest

from colpo.device.records.recovery import open_records
from colpo.device.records.store import DATABASE, MIRROR
from colpo.device.records.verify import verify
from support.damage import LOG_HARMS, by_eye, log_of, rewrite, stored, without_last_line
from support.programme import NOW, colpo


@pytest.mark.parametrize("harm", LOG_HARMS)
def test_verify_names_a_damaged_log_and_its_remedy_works(data, capsys, harm):
    LOG_HARMS[harm](path := log_of(data, b"004"))
    colpo("records", "verify", "--data", data, status=1)
    (line,) = capsys.readouterr().out.splitlines()
    assert line.startswith(str(path))
    assert "colpo records rebuild" in line
    colpo("records", "rebuild", "--data", data)
    colpo("records", "verify", "--data", data)


@pytest.mark.parametrize(
    "change",
    [lambda content: content[:-9] + b"#" + content[-8:], lambda content: content + b"\nnoise"],
    ids=["changed", "noise"],
)
def test_a_last_line_that_no_cut_explains_is_damage(data, change):
    rewrite(path := log_of(data, b"014"), change)
    assert [problem.split(": ")[0] for problem in verify(data)] == [str(path)]


@pytest.mark.parametrize("zeros", [0, 500])
def test_a_line_cut_anywhere_is_no_damage_and_heals_at_the_start(tmp_path, zeros):
    exam = by_eye('é"}\\')
    with closing(open_records(tmp_path, simulated=False)) as records:
        for change in ("began", "summary"):
            records.save(exam, NOW, "AB", change)
    whole = (path := next(tmp_path.rglob(MIRROR))).read_bytes()
    for length in range(whole.rindex(b"\n") + bool(zeros), len(whole), 31 if zeros else 3):
        path.write_bytes(whole[:length] + bytes(zeros))
        assert verify(tmp_path) == [], length
        open_records(tmp_path, simulated=False).close()
        assert path.read_bytes() == whole
    assert not (tmp_path / "damaged").exists()


def test_a_revision_kept_from_its_log_is_added_by_the_next_save(data):
    with closing(open_records(data, simulated=False)) as records:
        rewrite(log_of(data, b"014"), without_last_line)
        assert verify(data) == []
        records.save(by_eye("next"), NOW, "AB", "summary")
    before = stored(data)
    (data / DATABASE).unlink()
    open_records(data, simulated=False).close()
    assert stored(data)[0] == before[0]


def test_one_unwritable_log_does_not_stop_later_exams(data):
    (path := log_of(data, b"014")).unlink()
    path.mkdir()
    with closing(open_records(data, simulated=False)) as records:
        records.save(exam := by_eye("next"), NOW, "AB", "summary")
        assert records.visits("next") == [exam]
    assert verify(data)[0].startswith(f"{path}: damaged")
