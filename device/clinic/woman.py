"""Who a woman is: her site and her number, unless the programme's sites share their numbers."""

from unicodedata import normalize

from colpo.device.errors import BadInput
from colpo.device.language import N_

MAX_NUMBER_LENGTH = 32

Woman = tuple[str, str]


def patient_number(typed: str) -> str:
    number = typed.strip()
    if not (0 < len(number) <= MAX_NUMBER_LENGTH and number.isprintable()):
        raise BadInput(N_("Enter the patient number."))
    return number


def folded(name: str) -> str:
    """A number or a site, however its letters were typed. `007` is still not `7`."""
    return " ".join(normalize("NFC", name).upper().split())


def woman(site: str, patient: str, *, shared_numbers: bool) -> Woman:
    return "" if shared_numbers else folded(site), folded(patient)
