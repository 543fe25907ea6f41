"""A Raspberry Pi camera, through picamera2."""

from colpo.hw.picamera.camera import PiCamera

__all__ = ["PiCamera"]
