"""Vectors of about a hundred subjects, through which a drawing and a photo can be compared.

They are the default SigLIP's, and ship so that a manual of pictures needs no text tower.
`python -m stepline.encoders.topics` makes them again from topics.txt.
"""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline._support.files import write_bytes
from stepline.features.encoders.pretrained import DEFAULT_ENCODERS, PretrainedEncoder

_VECTORS = Path(__file__).with_name("topics.safetensors")


@cache
def topic_rows() -> Floats:
    """[N, D]."""
    return load_file(_VECTORS)["rows"].astype(np.float32)


if __name__ == "__main__":
    subjects = (
        _VECTORS.with_suffix(".txt").read_text(encoding="utf-8").replace("\n", " ").split(",")
    )
    encoder = PretrainedEncoder(DEFAULT_ENCODERS[0], "cpu", Cache(None))
    rows = encoder.encode_texts([subject.strip() for subject in subjects])
    write_bytes(_VECTORS, save({"rows": rows.astype(np.float16)}))
