"""Running an ONNX model on one core."""

import os
from typing import Any

from numpy.typing import NDArray


def open_session(model: str | bytes, **external_weights: NDArray[Any]) -> Any:
    """ONNX Runtime's session for a model's file or for its bytes. The weights are copied."""
    # ONNX Runtime reports usage unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Each session would keep the memory that it once needed, and an encoder has dozens.
    options.enable_cpu_mem_arena = False
    values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, external_weights.values()))
    options.add_external_initializers(list(external_weights), values)
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
