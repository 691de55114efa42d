"""The token classifiers: fetching and compiling their weights, and running them on ONNX Runtime."""

import os

# Read when ONNX Runtime is imported. A process that handles personal data reports to nobody.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
