"""The program that runs on the device. It never imports torch."""

import os

# Otherwise ONNX Runtime stores an identifier, and reports its use to its maker. It reads this
# once, as it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.1.0"
