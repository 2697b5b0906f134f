"""Python runs this at its start. It gives the app's processes encoders that know only colours.

Before it loads one, a worker writes its id into the file `STEPLINE_TEST_HOLD` if that exists, and
waits until it is gone.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from stepline.features.extractor import Extractor
from tests.support.libraries import ColourWords, SharpColours

_load, _hold = Extractor.load, Path(os.environ["STEPLINE_TEST_HOLD"])


def _load_colours(source, like, reads, *arguments, **options):
    with suppress(FileNotFoundError), _hold.open("r+") as file:
        file.write(f"{os.getpid():<20}")
    while _hold.exists():
        time.sleep(0.02)
    if isinstance(source, str):
        source = SharpColours() if reads == "pictures" else ColourWords()
    return _load(source, like, reads, *arguments, **options)


Extractor.load = _load_colours
