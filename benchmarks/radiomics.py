"""`radiomics` against the packages that researchers use. Install pyradiomics or mirp first."""

import importlib.util
import logging

import cv2
import numpy as np

from benchmarks.measuring import Result, race, real_pictures
from benchmarks.mucosa import truth
from colpo.device.analysis.preprocessing import to_grey
from colpo.kernels import radiomics
from support.shared import photographs


def pyradiomics():
    import SimpleITK
    from radiomics import featureextractor

    logging.getLogger("radiomics").setLevel(logging.ERROR)
    extractor = featureextractor.RadiomicsFeatureExtractor(
        binWidth=1, force2D=True, additionalInfo=False
    )
    extractor.disableAllFeatures()
    for family in ("firstorder", "glrlm", "glszm", "gldm", "ngtdm"):
        extractor.enableFeatureClassByName(family)
    names = featureextractor.getFeatureClasses()["glcm"].getFeatureNames()
    extractor.enableFeaturesByName(
        glcm=[name for name, old in names.items() if not old and name != "MCC"]
    )
    image = SimpleITK.GetImageFromArray
    return lambda grey, mask: extractor.execute(image(grey[None]), image(mask[None].view(np.uint8)))


def mirp():
    from mirp import extract_features

    families = ["statistics", "intensity_histogram", "glcm", "glrlm", "glszm", "ngtdm", "ngldm"]
    settings = {
        "base_feature_families": families,
        "base_discretisation_method": "none",
        "by_slice": True,
    }
    logging.disable()
    return lambda grey, mask: extract_features(
        image=grey[None].astype(float), mask=mask[None], **settings
    )


def run():
    found = {"pyradiomics": ("radiomics", pyradiomics), "MIRP": ("mirp", mirp)}
    peers = {
        name: make() for name, (module, make) in found.items() if importlib.util.find_spec(module)
    }
    if not peers:
        raise SystemExit(__doc__)
    cases = [
        (to_grey(rgb) // 8 + 1, cv2.resize(truth(path)[0].view(np.uint8), (256, 256)) > 0)
        for path, rgb in zip(photographs(), real_pictures(256, 256, 10), strict=False)
    ]
    ours, *theirs = race([radiomics, *peers.values()], cases, repeats=2)
    for name, ms in zip(peers, theirs, strict=True):
        yield Result(
            f"radiomics of a polyp, to {name}", ms / ours, "×", f"{ours:.2f} ms, {ms:.1f} ms", 5
        )
