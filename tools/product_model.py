"""Write the ONNX model that multiplies the encoders' 8-bit matrices.

python -m tools.product_model

It is kept as a file, since importing onnx to build it would add a second to every alignment.
"""

from onnx.parser import parse_model

from stepline.features.encoders.eight_bits import PRODUCT_MODEL_PATH

_TEXT = """
<ir_version: 10, opset_import: ["com.microsoft": 1]>
product (uint8[T, K] codes, int8[K, N] weight, float[N] scales) => (float[T, N] products)
<float one = {1}>
{ products = com.microsoft.MatMulIntegerToFloat(codes, weight, one, scales) }
"""


def main() -> None:
    """Replace the file in the package."""
    PRODUCT_MODEL_PATH.write_bytes(parse_model(_TEXT).SerializeToString())


if __name__ == "__main__":
    main()
