"""Speed, measured against what a user would pick instead."""

import cisan.runtime  # noqa: F401  (before the peers import ONNX Runtime, to turn its telemetry off)
