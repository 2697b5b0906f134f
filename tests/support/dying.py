"""Work for Ray's workers that kills them."""

import os
import signal
import time

from tests.support.making import ColourEncoder


class DyingEncoder(ColourEncoder):
    """Each process leaves its id in a `folder`. Once two are at work, one of them is killed."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def encode_pictures(self, pictures):
        (self.folder / f"{os.getpid()}.worker").touch()
        deadline = time.monotonic() + 120
        while len(list(self.folder.glob("*.worker"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        try:
            (self.folder / "killed").touch(exist_ok=False)
        except FileExistsError:
            return super().encode_pictures(pictures)
        (self.folder / "killed").write_text(str(len(list(self.folder.glob("*.worker")))))
        return os.kill(os.getpid(), signal.SIGKILL)


def double_or_die(number):
    return 2 * number if number else os.kill(os.getpid(), signal.SIGKILL)
