"""Running an ONNX model on the calling thread."""

import os
from functools import cache
from pathlib import Path
from typing import Any


@cache
def session_of(model: Path) -> Any:
    """ONNX Runtime's session for a model's file. Several threads can use it at once."""
    # ONNX Runtime reports usage unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
