"""What the supervisor is told before she frees the card."""

from datetime import date

from colpo.device.language import N_, _
from colpo.device.records.freeing import Offer, Stays

_STAYING = {
    Stays.CARE: N_("Kept, since her care is open: {count}"),
    Stays.CONSENT: N_("Kept, since she does not share her pictures: {count}"),
    Stays.NO_RECEIPT: N_("Kept, since the receipt does not cover them: {count}"),
    Stays.DOUBT: N_("Kept, for a damaged record or a wrong number: {count}"),
    Stays.ENOUGH: N_("Kept, since there is room enough: {count}"),
}


def in_words(offer: Offer, receipt_made: date) -> tuple[str, tuple[str, ...]]:
    """The question, if there is one, and the notes beneath it."""
    stays = offer.staying
    notes = [_(words).format(count=stays[why]) for why, words in _STAYING.items() if stays[why]]
    if not offer.exams:
        room = _("Room for about {count} more exams").format(count=offer.fit_now)
        if not (offer.fit_now or stays[Stays.NO_RECEIPT]):
            notes.append(_("Back up, and restore onto a larger card."))
        return f"{_('No pictures can be freed.')}\n{room}", tuple(notes)
    lines = (
        _("Free the pictures of the oldest exams ({count})?").format(count=len(offer.exams)),
        _("Room for exams: {now} now, about {then} after.").format(
            now=offer.fit_now, then=offer.fit_then
        ),
    )
    held = _("The programme held them on {day}. Small copies stay here.").format(day=receipt_made)
    return "\n".join(lines), (held, *notes)
