"""Fuzz stepline's parsers. This needs `pip install atheris`, and is not part of the tests.

python -m tests.fuzz SECONDS
"""

import logging
import os
import sys
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["stepline"]):
    from tests.support.parsers import PARSERS, parse

    for name, parser in PARSERS.items():
        with TemporaryDirectory() as scratch:
            parse(name, parser.valid, Path(scratch))

WORDS = ["9" * 30, "1e999", "NaN", "-1", "null", "[]", "{}", r"\\ud800", r"\\u0000", r"\xc2\xb2"]


def main():
    logging.disable()
    os.fsync = lambda _: None
    names, seen = list(PARSERS), set()
    with TemporaryDirectory() as scratch:
        (corpus := Path(scratch, "corpus")).mkdir()
        for index, name in enumerate(names):
            (corpus / name).write_bytes(bytes([index]) + PARSERS[name].valid)
        Path(scratch, "words").write_text("".join(f'"{word}"\n' for word in WORDS))

        def try_one(data):
            name = names[data[0] % len(names)] if data else names[0]
            try:
                parse(name, data[1:], Path(scratch))
            except Exception as error:
                frames = [
                    frame
                    for frame in traceback.extract_tb(error.__traceback__)
                    if "stepline" in frame.filename
                ]
                if (place := (type(error), *(frames[-1][:2] if frames else ()))) not in seen:
                    seen.add(place)
                    print("FAULT", name, place, repr(error)[:200], data[1:], flush=True)

        options = [f"-max_total_time={sys.argv[1]}", f"-dict={scratch}/words", "-timeout=10"]
        atheris.Setup([sys.argv[0], str(corpus), *options], try_one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
