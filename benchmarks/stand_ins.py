"""Train every configuration for IAW and YouCook2 briefly, on noise.

python -m benchmarks.stand_ins FOLDER

FOLDER holds the real annotations in iaw/ and youcook2/. This shows that the pipeline runs from
annotations to chosen weights, and says nothing of accuracy. Models have their full size, except
2D-TAN, which at that size takes a CPU seconds for each step of each video.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import stepline
from benchmarks.tables import print_table
from stepline.research.training.runs import Run
from stepline.research.training.settings import GroundingConfig

CONFIGS = Path(__file__).parents[1] / "configs"
BRIEFLY = {
    "data.stand_in": True,
    "data.max_videos": 8,
    "alignment.epochs": 1,
    "alignment.samples_per_epoch": 256,
    "training.epochs": 1,
    "training.samples_per_epoch": 32,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="*/*", help="a pattern such as iaw/composite*")
    arguments = parser.parse_args()
    rows = []
    for config in sorted(CONFIGS.glob(f"{arguments.only}.toml")):
        source = config.parent.name
        if source not in ("iaw", "youcook2") or config.stem.startswith(("base", "osef")):
            continue
        with TemporaryDirectory() as folder:
            started = time.monotonic()
            narrow = {"model.width": 32} if "2d-tan" in config.stem else {}
            stepline.train(config, arguments.folder / source, folder, overrides=BRIEFLY | narrow)
            seconds = time.monotonic() - started
            weights = (
                Run.open(Path(folder), GroundingConfig).load_grounder("cpu").network.parameters()
            )
        millions = sum(weight.numel() for weight in weights) / 1e6
        rows.append([f"{source}/{config.stem}", millions, f"{seconds:.0f}"])
    print_table(["configuration", "million weights", "seconds"], rows)


if __name__ == "__main__":
    main()
