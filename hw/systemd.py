"""Telling systemd how the service is doing."""

import os
import re
import socket


def notify(*states: str) -> None:
    """Such as READY=1. Does nothing outside a service."""
    if address := os.getenv("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto("\n".join(states).encode(), re.sub("^@", "\0", address))
