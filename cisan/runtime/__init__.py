"""Finds a model by its name, and runs it."""

import os

# ONNX Runtime reports to its makers from the moment that it is imported, unless it is told not to.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
