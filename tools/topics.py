"""Make the topic vectors that ship with stepline again, from the subjects in topics.txt.

python -m tools.topics
"""

from pathlib import Path

import numpy as np
from safetensors.numpy import save

from stepline._support.cache import Cache
from stepline._support.files import write_bytes
from stepline.features.encoders.pretrained import DEFAULT_ENCODERS, PretrainedEncoder
from stepline.features.encoders.topics import TOPICS_FILE


def main() -> None:
    listed = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
    subjects = [" ".join(subject.split()) for subject in listed.split(",")]
    rows = PretrainedEncoder(DEFAULT_ENCODERS[0], "cpu", Cache(None)).encode_texts(subjects)
    write_bytes(TOPICS_FILE, save({"rows": rows.astype(np.float16)}))


if __name__ == "__main__":
    main()
