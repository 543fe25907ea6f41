"""What the analysis says: the four outcomes, their reasons, and advice on live view."""

from enum import Enum

from colpo.device.language import N_


class Outcome(Enum):
    LOW = "low"
    INDETERMINATE = "indeterminate"
    HIGH = "high"
    NOT_ASSESSED = "not_assessed"

    @property
    def words(self) -> str:
        return {
            Outcome.LOW: N_("Low"),
            Outcome.INDETERMINATE: N_("Indeterminate"),
            Outcome.HIGH: N_("High"),
            Outcome.NOT_ASSESSED: N_("Not assessed"),
        }[self]


class Reason(Enum):
    """Why there is no plain low or high, and what to do. Records keep the name."""

    NOT_WHITE = N_("The white picture was not taken in white light. Check the ring, and retake.")
    NOT_GREEN = N_("The green picture was not taken in green light. Check the ring, and retake.")
    IODINE = N_("The white light picture shows iodine. Use one taken before the iodine.")
    DARK = N_("Too dark. Move closer, and check that the light is on.")
    WASHED_OUT = N_("Washed out. Move back a little, and wipe the lens.")
    GLARE = N_("Too much glare. Dab the cervix dry, or tilt the probe a little.")
    BLURRED = N_("Out of focus. Adjust the distance, and hold still.")
    MOVED = N_("The probe moved between the white and green pictures. Hold still, and retake.")
    TOO_SMALL = N_("The picture has too few pixels. Move closer, or use the full-size picture.")
    NO_GREEN = N_("There is no green light picture. Take one.")
    NO_CERVIX = N_("No cervix is in view. Centre it, and retake.")
    CUT_OFF = N_("Part of the cervix is outside the picture. Move back, centre it, and retake.")
    COVERED = N_("Part of the cervix is hidden. Clear blood, mucus or anything else, and retake.")
    NO_ACID = N_("The acid has not acted enough. Apply fresh acid, wait a minute, and retake.")
    ACID_UNPROVEN = N_(
        "This model needs a matching picture from before the acid. Use your own judgement."
    )
    NO_INSPECTOR = N_("This model cannot rule disease out. Use your own judgement.")
    UNFAMILIAR = N_("The picture is unlike those the model learnt from. Use your own judgement.")
    NOT_VALIDATED = N_("The model is not validated for this camera. Use your own judgement.")
    NO_MODEL = N_("No model could be loaded. Use your own judgement.")
    OUTSIDE_WINDOW = N_("No picture is known to lie in the acid's time window. Apply acid again.")
    NO_PICTURES_WISHED = N_("She wished for no pictures. Use your own judgement.")
    NO_PICTURES_FAULT = N_("A fault prevented the pictures. Use your own judgement.")
    FAILED = N_("The analysis failed. Retake, or use your own judgement.")
    MISSING_VIEW = N_("This model needs a picture that is missing or poor. Use your own judgement.")
    NOT_REGISTERED = N_(
        "The pictures before and after acid do not match. Whitening is not measured."
    )
    CENTRE_CROPPED = N_("No cervix was found, so the centre of the picture was measured.")
    POOR_IODINE = N_("The iodine picture is too poor to measure.")
    INADEQUATE = N_("The exam is inadequate, so disease cannot be ruled out. Repeat it, or refer.")
    ZONE_NOT_SEEN = N_("The whole zone was not seen, so disease in the canal is not ruled out.")
    BORDERLINE = N_("The score lies between low and high. Use your own judgement.")
    DISAGREEMENT = N_("Views of this cervix give different results. Use your own judgement.")


class Advice(Enum):
    GOOD = N_("Good view")
    DARK = N_("Too dark")
    BRIGHT = N_("Too bright")
    GLARE = N_("Too much glare")
    CENTRE = N_("Centre the cervix")
    CLOSER = N_("Move closer")
    STILL = N_("Hold still")
    FOCUS = N_("Out of focus")
    LIGHT = N_("Check the light")
