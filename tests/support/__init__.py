"""Generated files and stand-in encoders that several tests share."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FORMATS = ROOT / "tests/formats"
