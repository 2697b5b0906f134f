"""Where the processor's time goes in one alignment with no cache.

python -m benchmarks.stages VIDEO MANUAL

Stages overlap, so each is timed on the threads that run it. Threads that FFmpeg, PyTorch or ONNX
Runtime start by themselves count towards "the rest".
"""

import argparse
import importlib
import time
from collections import Counter
from collections.abc import Callable
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.tables import print_table
from stepline._support.process import speed_up

IMPORTS = ["stepline.alignment.aligner", "transformers.models.siglip.modeling_siglip"]
# None of these calls another, except on other threads.
STAGES = {
    "Scanning: packets and key frames": ["media.scan:_skim"],
    "Decoding between key frames": ["media.close_reading:CloseReading._read"],
    "Loading the encoders and rounding them": [
        "features.encoders.towers:load_model",
        "features.encoders.arithmetic:round_block",
    ],
    "Encoding pictures": ["features.encoders.towers:PictureTower._encode"],
    "Encoding the steps' texts": ["features.encoders.towers:SiglipTexts._encode"],
    "Reading text on screen": ["features.screen_text:read_frame"],
    "Placing the steps": ["alignment.reading:Reading.__init__"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    parser.add_argument("manual")
    arguments = parser.parse_args()
    speed_up()
    for module in IMPORTS:
        importlib.import_module(module)
    times = [("Importing", time.process_time())]

    def timed(stage: str, work: Callable[..., Any]) -> Callable[..., Any]:
        def run(*given: Any, **options: Any) -> Any:
            started, result = time.thread_time(), work(*given, **options)
            is_siglip = getattr(given[0], "_is_siglip", None)
            model = {None: "", True: " with SigLIP", False: " with DINOv2"}[is_siglip]
            times.append((stage + model, time.thread_time() - started))
            return result

        return run

    for stage, names in STAGES.items():
        for name in names:
            module, _, path = name.partition(":")
            owner, _, attribute = path.rpartition(".")
            holder = resolve_name(f"stepline.{module}:{owner}")
            setattr(holder, attribute, timed(stage, getattr(holder, attribute)))
    with TemporaryDirectory() as folder:
        resolve_name("stepline:align")(
            arguments.video, arguments.manual, output=folder, cache=False
        )
    totals: dict[str, float] = Counter()
    for stage, seconds in times:
        totals[stage] += seconds
    totals["The rest"] = (whole := time.process_time()) - sum(totals.values())
    print_table(
        ["stage", "CPU seconds", "%"], [[*pair, 100 * pair[1] / whole] for pair in totals.items()]
    )


if __name__ == "__main__":
    main()
