"""Run the television and lights with single spoken words."""

import os

# Otherwise ONNX Runtime gives the box an identifier and reports to its maker, from its import on.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
