"""`radiomics` against the packages that researchers use: whichever of them are installed."""

import importlib.util
import logging

import cv2
import numpy as np

from benchmarks.measuring import real_pictures, speed_up
from benchmarks.mucosa import truth
from colpo.device.analysis.preprocessing import to_grey
from colpo.kernels import radiomics
from support.shared import photographs

# One feature of each family, to show that the peers do the same work: ours, then theirs.
SAME = {
    "stat_var": ("firstorder_Variance", "stat_var"),
    "cm_contrast": ("glcm_Contrast", "cm_contrast_"),
    "rlm_sre": ("glrlm_ShortRunEmphasis", "rlm_sre_"),
    "szm_sze": ("glszm_SmallAreaEmphasis", "szm_sze_"),
    "ngl_lde": ("gldm_SmallDependenceEmphasis", "ngl_lde_"),
    "ngt_coarseness": ("ngtdm_Coarseness", "ngt_coarseness_"),
}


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
        "glcm_spatial_method": "2d_average",
        "glrlm_spatial_method": "2d_average",
    }
    logging.disable()
    return lambda grey, mask: extract_features(
        image=grey[None].astype(float), mask=mask[None], **settings
    )[0].iloc[0]


def run():
    found = {"pyradiomics": ("radiomics", pyradiomics), "MIRP": ("mirp", mirp)}
    peers = {
        name: make() for name, (module, make) in found.items() if importlib.util.find_spec(module)
    }
    if not peers:
        raise SystemExit("Install pyradiomics or mirp first.")
    cases = [
        (to_grey(rgb) // 8 + 1, cv2.resize(truth(path)[0].view(np.uint8), (256, 256)) > 0)
        for path, rgb in zip(photographs(), real_pictures(256, 256, 10), strict=False)
    ]
    own = radiomics(*cases[0])
    for name, peer in peers.items():
        theirs = {key.removeprefix("original_"): value for key, value in peer(*cases[0]).items()}
        for feature, spellings in SAME.items():
            value = next(theirs[key] for key in theirs if key.startswith(spellings))
            assert np.isclose(value, own[feature]), f"{name} differs in {feature}"
        yield speed_up(f"radiomics of a polyp, to {name}", radiomics, peer, cases, 5)
