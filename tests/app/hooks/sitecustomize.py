"""Python runs this at its start. It gives the app's workers encoders that know only colours.

Before it loads one, a worker writes its id into the file `STEPLINE_TEST_HOLD` if that exists, and
waits until it is gone.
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


if "stepline.app.worker" in sys.orig_argv:
    _use_colours()
