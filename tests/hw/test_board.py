"""Finding the display, in a made-up /sys."""

from pathlib import Path

from colpo.hw import board


def test_a_pi_5s_panel_is_found_behind_a_card_that_only_writes_back(tmp_path):
    for name, status in {
        "card1-HDMI-A-1": "disconnected",
        "card1-Writeback-1": "connected",
        "card2-DSI-2": "connected",
    }.items():
        (connector := tmp_path / "drm" / name).mkdir(parents=True)
        (connector / "status").write_text(f"{status}\n")
    assert board.display(tmp_path) == Path("/dev/dri/card2")
