"""Translation, from the gettext catalogues in `locale`."""

from pathlib import Path

import polib

FOLDER = Path(__file__).with_name("locale")
NAMES = {
    "en": "English",
    "fr": "Français (traduit par un modèle)",
    "es": "Español (traducido por un modelo)",
}

_catalogue: dict[str, str] = {}


def speak(language: str) -> None:
    _catalogue.clear()
    if language != "en":
        entries = polib.pofile(str(FOLDER / f"{language}.po")).translated_entries()
        _catalogue.update({entry.msgid: entry.msgstr for entry in entries})


def _(message: str) -> str:
    return _catalogue.get(message, message)


def N_(message: str) -> str:
    """Marks text where it is written, to be translated where it is shown."""
    return message
