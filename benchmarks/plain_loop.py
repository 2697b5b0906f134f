"""What `speed` compares with: decode everything, and encode a frame a second in full precision.

python -m benchmarks.plain_loop VIDEO
"""

import sys
from pathlib import Path

import numpy as np

from stepline._support.cache import Cache
from stepline.features.encoders.pretrained import DEFAULT_ENCODERS, PretrainedEncoder
from stepline.media.video import VideoReader

BATCH = 8


def main() -> None:
    encoders = [PretrainedEncoder(name, "cpu", Cache(None)) for name in DEFAULT_ENCODERS]
    with VideoReader(Path(sys.argv[1])) as reader:
        held, count = [], 0
        for start, _, frame in reader.frames():
            if start >= count - 1e-3:
                held.append(frame.to_image())
                count += 1
            if len(held) == BATCH:
                rows = np.hstack([encoder.encode_pictures(held) for encoder in encoders])
                held.clear()
    print(f"{count} frames of {rows.shape[1]} values")


if __name__ == "__main__":
    main()
