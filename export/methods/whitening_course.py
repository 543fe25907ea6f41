"""How strongly, how fast and how lastingly the cervix whitened, by ridge logistic regression."""

from collections.abc import Sequence

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from colpo.device.analysis.film.film import PREFIX
from colpo.export.methods.samples import Fitted, Sample, named, table

# A film that ends while a dense lesion still whitens has no peak. Those must not lose their score.
_SOMETIMES_UNSEEN = f"{PREFIX}peak_s"


def fit(samples: Sequence[Sample], seed: int) -> Fitted:
    names = [name for name in named(samples, PREFIX) if name != _SOMETIMES_UNSEEN]
    rows, labels, _ = table(samples, names)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    return Fitted(pipeline.fit(rows, labels), tuple(names), rows)
