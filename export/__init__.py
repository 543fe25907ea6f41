"""The workbench: from labelled pictures to a bundle."""

import colpo.device  # noqa: F401 - it must come before ONNX Runtime
