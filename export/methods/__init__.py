"""The classical methods. Each is fitted by scikit-learn, and leaves as ONNX."""

from collections.abc import Callable, Sequence
from functools import partial

from colpo.export.methods import pocket, radiomics, sectors, wenzhou, whitening_course
from colpo.export.methods.samples import Fitted, Sample

# In the order in which they run: `clinical` reads the score of `acetic_iodine`.
METHODS: dict[str, Callable[[Sequence[Sample], int], Fitted]] = {
    "sectors": partial(sectors.fit, "neighbours"),
    "sectors_svm": partial(sectors.fit, "svm"),
    "sectors_tree": partial(sectors.fit, "tree"),
    "acetic_iodine": wenzhou.fit_pictures,
    "clinical": wenzhou.fit_clinical,
    "radiomics": radiomics.fit,
    "pocket": pocket.fit,
    "whitening_course": whitening_course.fit,
}
