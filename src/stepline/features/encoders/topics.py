"""Vectors of about a hundred subjects, through which a drawing and a photo can be compared.

They are the default SigLIP's, and ship so that a manual of pictures needs no text tower.
`python -m tools.topics` makes them again.
"""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from stepline._support.arrays import Floats

TOPICS_FILE = Path(__file__).with_name("topics.safetensors")


@cache
def topic_rows() -> Floats:
    """[N, D]."""
    return load_file(TOPICS_FILE)["rows"].astype(np.float32)
