"""The mailbox is modelled on what `rpi-otp-private-key` sends and reads through `vcmailbox`."""

import fcntl
import struct

import pytest

from colpo.hw import board_secret, fscrypt

DONE = 0x80000000
ASKED = (64, 0, 0x00030081, 40, 40, 0, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0)


@pytest.fixture
def pi(tmp_path):
    (tree := tmp_path / "sys/firmware/devicetree/base").mkdir(parents=True)
    (tree / "compatible").write_bytes(b"raspberrypi,4-model-b\0brcm,bcm2711\0")
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev/vcio").touch()
    return tmp_path


def answer(monkeypatch, rows, status=DONE, tag=DONE | 40, first=0):
    def mailbox(descriptor, request, message):
        assert request == 0xC0086400 and struct.unpack("16I", message) == ASKED
        message[:] = struct.pack("16I", 64, status, ASKED[2], 40, tag, first, 8, *rows, 0)

    monkeypatch.setattr(fcntl, "ioctl", mailbox)


def test_a_written_secret_is_read_and_a_blank_one_is_none(pi, monkeypatch):
    answer(monkeypatch, range(1, 9))
    assert board_secret.read(pi) == struct.pack("8I", *range(1, 9))
    answer(monkeypatch, [0] * 8)
    assert board_secret.read(pi) is None


@pytest.mark.parametrize("fault", [{"status": DONE | 1}, {"tag": 40}, {"first": DONE}])
def test_a_refusal_is_not_taken_for_blank(pi, monkeypatch, fault):
    answer(monkeypatch, [0] * 8, **fault)
    with pytest.raises(OSError, match="did not give"):
        board_secret.read(pi)


def test_a_pi_without_its_mailbox_is_not_taken_for_blank(pi):
    (pi / "dev/vcio").unlink()
    with pytest.raises(FileNotFoundError):
        board_secret.read(pi)


def test_other_boards_have_none(pi):
    assert board_secret.read(pi / "dev") is None
    (pi / "sys/firmware/devicetree/base/compatible").write_bytes(b"nvidia,tegra234\0")
    assert board_secret.read(pi) is None


def test_adiantum_goes_first_where_the_processor_has_no_aes(tmp_path):
    (cpuinfo := tmp_path / "cpuinfo").write_text("Features\t: fp asimd evtstrm crc32 cpuid\n")
    assert fscrypt.ciphers(cpuinfo) == [fscrypt.Cipher.ADIANTUM, fscrypt.Cipher.AES_256_XTS]
    cpuinfo.write_text("Features\t: fp asimd evtstrm aes pmull sha1\n")
    assert fscrypt.ciphers(cpuinfo)[0] is fscrypt.Cipher.AES_256_XTS
