"""Marking text for translation where it is written, to be translated where it is shown."""


def N_(message: str) -> str:
    return message
