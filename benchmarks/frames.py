"""Which of a manual's drawings a single camera frame shows.

python -m benchmarks.frames FOLDER

FOLDER holds PDFs and frames.json ([{frame, manual, step}]). With no video around a frame, all the
frames stand in for one when they are centred. Every second manual was used to compare the methods.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from statistics import mean

import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from transformers import Dinov2Model

import stepline
from benchmarks.tables import print_table
from stepline._support.arrays import Floats, unit_rows
from stepline._support.cache import Cache
from stepline.alignment.cues.similarity import standard_similarities
from stepline.features.cached import encode_pictures
from stepline.features.encoders.pretrained import DEFAULT_ENCODERS, PretrainedEncoder
from stepline.media.pictures import load_picture

SIDE_PX, GRID = 224, 16


def as_lines(picture: Image.Image) -> Image.Image:
    """Dark edges on white, like a drawing."""
    grey = np.asarray(picture.convert("L").resize((2 * SIDE_PX,) * 2)) / 255
    edges = ndimage.gaussian_gradient_magnitude(grey, 1.2)
    ink = np.interp(edges / (np.quantile(edges, 0.97) + 1e-6), [0.3, 1], [255, 0])
    return Image.fromarray(ink.astype(np.uint8)).convert("RGB")


def patch_matcher(frames: list[Image.Image]) -> Callable[[list[Path]], Floats]:
    """For drawings: [M, F] the mean over their inked patches of the best patch in each frame."""
    model = Dinov2Model.from_pretrained(DEFAULT_ENCODERS[1])

    @torch.inference_mode()
    def patches(picture: Image.Image) -> Floats:
        pixels = (np.array(picture.resize((SIDE_PX,) * 2), np.float32) / 255 - 0.45) / 0.226
        tokens = model(torch.from_numpy(pixels).permute(2, 0, 1)[None]).last_hidden_state
        return unit_rows(tokens[0, 1:].numpy())

    def centred(sets: list[Floats]) -> list[Floats]:
        mean_patch = np.concatenate(sets).mean(axis=0)
        return [unit_rows(rows - mean_patch) for rows in sets]

    frame_patches = centred([patches(frame) for frame in frames])

    def match(paths: list[Path]) -> Floats:
        inked = []
        for drawing in map(load_picture, paths):
            paper = np.asarray(drawing.convert("L").resize((GRID, GRID), Image.Resampling.BOX))
            inked.append(patches(drawing)[paper.ravel() < 250])
        scores = np.array(
            [
                [(drawing @ frame.T).max(axis=1).mean() for frame in frame_patches]
                for drawing in centred(inked)
            ]
        )
        return (scores - scores.mean(axis=1, keepdims=True)) / scores.std()

    return match


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, cache = parser.parse_args().folder, Cache.open()
    cases = json.loads((folder / "frames.json").read_bytes())
    paths = [folder / case["frame"] for case in cases]
    siglip, dino = (PretrainedEncoder(name, "auto", cache) for name in DEFAULT_ENCODERS)
    pictures = [load_picture(path) for path in paths]
    frames = [encode_pictures(paths, encoder, cache) for encoder in (siglip, dino)]
    lines, by_patches = dino.encode_pictures(list(map(as_lines, pictures))), patch_matcher(pictures)

    names, hits = sorted({case["manual"] for case in cases}), {}
    for name in names:
        drawings = [step.image for step in stepline.read_manual(folder / name).steps]
        rows = [encode_pictures(drawings, encoder, cache) for encoder in (siglip, dino)]
        first, second = (standard_similarities(*pair) for pair in zip(rows, frames, strict=True))
        patched = by_patches(drawings)
        scores = {
            "SigLIP 2": first,
            "DINOv2": second,
            "Both, as in `align`": first + second,
            "DINOv2 on frames reduced to lines": standard_similarities(rows[1], lines),
            "DINOv2 patch by patch": patched,
            "Both, and patches": first + second + patched,
        }
        for at, case in enumerate(cases):
            if case["manual"] == name:
                right = {
                    key: score[:, at].argmax() + 1 == case["step"] for key, score in scores.items()
                }
                for key, value in ({"Chance": 1 / len(drawings)} | right).items():
                    hits.setdefault(key, []).append((100.0 * value, name in names[1::2]))
    print_table(
        ["Top 1", f"all {len(cases)} frames", "held out"],
        [
            [
                key,
                float(mean(hit for hit, _ in outcomes)),
                float(mean(hit for hit, is_tuning in outcomes if not is_tuning)),
            ]
            for key, outcomes in hits.items()
        ],
    )


if __name__ == "__main__":
    main()
