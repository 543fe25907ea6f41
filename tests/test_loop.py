"""The whole loop: exams, export, histology, report, manifest, train, sign, install, an exam."""

from pathlib import Path

from colpo.device.analysis.bundle import load_bundle
from colpo.device.app.settings import Settings
from colpo.device.clinic.protocol import Protocol
from support.clinic import MORNING
from support.programme import Page, colpo
from support.workbench import tiny, workbench

BRIEF = Settings(
    protocol=Protocol(before_acid="off", iodine="off", swede="off", pairs_at_s=(60,), burst=1)
)


def test_round_the_loop(tmp_path, monkeypatch, open_station, hire, capsys):
    monkeypatch.chdir(tmp_path)
    colpo("qa", "keys", "keys")
    (stick := tmp_path / "stick").mkdir()
    histology, date = ["Patient;Date;Histology"], MORNING.replace(2026)
    for seed, name in enumerate("ab"):
        station = open_station(
            Path(name), settings=BRIEF, grade=None, seed=seed, date=date, sticks=[stick]
        )
        colpo("qa", "enrol", "keys/programme.toml", "--data", name)
        for number in range(10):
            station.play(f"{name}{number}")
            histology.append(
                f"{name}{number};1 March 2026;{station.rig.camera.phantom.grade.value}"
            )
        colpo("qa", "export", stick, "--data", name)
    open_station(Path("a"), real=True, settings=BRIEF, date=date.replace(day=2)).play("real")
    colpo("qa", "export", stick, "--data", "a")
    Path("histology.csv").write_text("\n".join([*histology, "real;2026-03-02;CIN3"]))

    options = stick, "--key", "keys/programme.key", "--histology", "histology.csv"
    colpo("qa", "report", *options, "--out", "report.html")
    page = Page(Path("report.html"))
    for section, count in (("real", 1), ("simulated", 20)):
        assert page.row("2026-03", section)[0] == str(count)
        assert sum(map(int, page.row("Nurse and histology", section)[:4])) == count
    for out, flags, count in (("real-set", [], 1), ("set", ["--simulated"], 20)):
        colpo("qa", "manifest", *options, *flags, "--out", out)
        assert f"{count} visits" in capsys.readouterr().out
    assert "a0" not in [line.split(",")[0] for line in Path("set/manifest.csv").read_text().split()]

    workbench("train", "set/manifest.csv", "--out", "bundle", *tiny(tmp_path))
    colpo("qa", "sign", stick, "--key", "keys/signing.key", "--bundle", "bundle")
    nurse = hire(station)
    nurse.choose("Supervisor")
    nurse.type("1234")
    nurse.choose("Install from the stick", "Yes")
    result = station.play("after").shots[0].result
    assert result.bundle == load_bundle(Path("bundle")).identity
    assert (result.raw_score is not None, result.reasons) == (True, ("NOT_VALIDATED",))
