"""Python runs this at its start. It gives the app's workers encoders that know only colours.

Before it loads one, a worker writes its id into the file `STEPLINE_TEST_HOLD` if that exists, and
waits until it is gone. A video named `long.mp4` is skimmed, and waits after its first timeline
for as long as `hold-late` lies beside that file.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path


def _use_colours():
    from stepline.features.extractor import Extractor
    from tests.support.making import ColourWords, SharpColours

    load, hold = Extractor.load, Path(os.environ["STEPLINE_TEST_HOLD"])

    def load_colours(source, like, reads, *arguments, **options):
        with suppress(FileNotFoundError), hold.open("r+") as file:
            file.write(str(os.getpid()))
        while hold.exists():
            time.sleep(0.02)
        if isinstance(source, str):
            source = SharpColours() if reads == "pictures" else ColourWords()
        return load(source, like, reads, *arguments, **options)

    Extractor.load = load_colours


def _skim_long_videos():
    from stepline._support.quality import EFFORTS
    from stepline.media.close_reading import CloseReading

    # Only `long.mp4` has this many.
    EFFORTS["balanced"] = EFFORTS["balanced"]._replace(decoded_pixels=64 * 48 * 500)
    wait, hold = CloseReading.cut_strengths, Path(os.environ["STEPLINE_TEST_HOLD"] + "-late")

    def wait_longer(reading):
        while hold.exists():
            time.sleep(0.02)
        return wait(reading)

    CloseReading.cut_strengths = wait_longer


if "stepline.app.worker" in sys.orig_argv:
    _use_colours()
    _skim_long_videos()
