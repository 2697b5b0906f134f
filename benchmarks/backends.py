"""transformers' SigLIP 2 and DINOv2 as stepline runs them, and in other ways. Needs POSIX.

python -m benchmarks.backends PROCEDURE -o WORK

PROCEDURE holds video.mp4 and truth.json. Install torchao and onnx-ir first. The models are exported
to ONNX once and kept in WORK; that time is printed apart. Every measurement is a new process on the
CPU with an empty cache. The other backends get the advantages that stepline's has: a smaller
picture for DINOv2, a batch per core, loading during the scan, and the fast tokenizer.
"""

import argparse
import json
import logging
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from safetensors import safe_open
from sentencepiece import SentencePieceProcessor

import stepline
from benchmarks.tables import print_table
from stepline._support.arrays import Floats, unit_rows
from stepline._support.cache import Cache
from stepline.features.encoders.pretrained import DEFAULT_ENCODERS, PretrainedEncoder
from stepline.media.scan import scan_video
from stepline.timeline.metrics import Score, best_intervals, span_ious
from stepline.timeline.scoring import read_true_spans

BACKENDS = {
    "transformers": "32 bits",
    "stepline": "stepline: 8-bit products by ONNX Runtime",
    "torchao": "torchao, 8 bits",
    "onnx-dynamic": "Exported to ONNX, dynamic 8 bits",
    "onnx-mixed": "The same, with each block's last layer in 32 bits",
    "onnx-nbits": "Exported to ONNX, 8-bit MatMulNBits",
}
# The others are slower than stepline or too inexact, so a whole `align` would tell nothing new.
ALIGNED = ["transformers", "stepline", "onnx-mixed"]
# Each network's model, and the shape of the batch that a core works on.
NETWORKS = {
    "siglip": (DEFAULT_ENCODERS[0], (2, 3, 224, 224)),
    "dinov2": (DEFAULT_ENCODERS[1], (4, 3, 168, 168)),
    "text": (DEFAULT_ENCODERS[0], (9, 64, 768)),
}
FRAME_COUNT = 16
THREADS = int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)


def torch_network(name: str) -> Any:
    """transformers' model, from pixels or from token embeddings to the vectors of stepline."""
    import torch
    import transformers

    from stepline.features.encoders.loading import load_model

    class Network(torch.nn.Module):
        def __init__(self, model_class: Any) -> None:
            super().__init__()
            folder = PretrainedEncoder(NETWORKS[name][0], "cpu", Cache(None)).folder
            self.model = load_model(model_class, folder, "cpu").requires_grad_(False)

        def forward(self, inputs: torch.Tensor) -> torch.Tensor:
            if name == "siglip":
                return self.model(inputs).pooler_output
            if name == "text":
                tokens = self.model.encoder(self.model.embeddings(inputs_embeds=inputs))[0]
                return self.model.head(self.model.final_layer_norm(tokens[:, -1]))
            tokens = self.model(inputs).last_hidden_state
            halves = tokens[:, 0], tokens[:, 1:].mean(dim=1)
            return torch.cat([torch.nn.functional.normalize(half) for half in halves], dim=1)

    classes = {"siglip": "SiglipVisionModel", "dinov2": "Dinov2Model", "text": "SiglipTextModel"}
    return Network(getattr(transformers, classes[name])).eval()


def export(name: str, backend: str, work: Path) -> None:
    import onnx
    import torch
    from onnxruntime import quantization
    from onnxruntime.quantization import matmul_nbits_quantizer as nbits

    logging.disable(logging.WARNING)
    if not (exact := work / f"{name}.onnx").exists():
        options = {"input_names": ["inputs"], "dynamic_axes": {"inputs": {0: "batch"}}}
        example = (torch.zeros(NETWORKS[name][1]),)
        torch.onnx.export(torch_network(name), example, exact, dynamo=False, **options)
    model, target = onnx.load(exact), work / f"{name}.{backend}.onnx"
    if backend == "onnx-nbits":
        config = nbits.DefaultWeightOnlyQuantConfig(128, True, accuracy_level=4, bits=8)
        quantizer = nbits.MatMulNBitsQuantizer(model, algo_config=config)
        quantizer.process()
        onnx.save(quantizer.model.model, target)
        return
    # The inputs of these layers have outliers, and one range serves the whole batch.
    last_layers = [node.name for node in model.graph.node if "fc2" in node.name]
    quantization.quantize_dynamic(
        model,
        target,
        ["MatMul"],
        per_channel=True,
        reduce_range=True,
        nodes_to_exclude=last_layers if backend == "onnx-mixed" else [],
    )


def load_network(name: str, backend: str, work: Path) -> Callable[[Floats], Floats]:
    """A function that runs one batch on one core."""
    if backend.startswith("onnx"):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(work / f"{name}.{backend}.onnx", options)
        return lambda inputs: session.run(None, {"inputs": inputs})[0]
    import torch

    torch.set_num_threads(1)
    network = torch_network(name)
    if backend == "torchao":
        from torchao.quantization import Int8DynamicActivationInt8WeightConfig, quantize_

        config = Int8DynamicActivationInt8WeightConfig(reduce_range=True)
        quantize_(network.model.encoder, config)
    return lambda inputs: network(torch.from_numpy(inputs)).numpy()


class LibraryEncoder(PretrainedEncoder):
    """A default encoder on another backend. With ONNX Runtime it never imports transformers."""

    def __init__(self, source: str, backend: str, work: Path) -> None:
        super().__init__(source, "cpu", Cache(None), precision="reduced")
        self._backend, self._work = backend, work

    def _network(self, name: str) -> Callable[[Floats], Floats]:
        run, size = load_network(name, self._backend, self._work), NETWORKS[name][1][0]
        pool = ThreadPoolExecutor(THREADS)
        return lambda inputs: np.concatenate(
            list(pool.map(run, np.split(inputs, range(size, len(inputs), size))))
        )

    @cached_property
    def _picture_tower(self) -> Callable[[Sequence[Image.Image]], Floats]:
        network, size = self._network(self._family), NETWORKS[self._family][1][2:]
        settings = json.loads((self.folder / "preprocessor_config.json").read_bytes())
        mean, std = np.float32(settings["image_mean"]), np.float32(settings["image_std"])

        def encode(pictures: Sequence[Image.Image]) -> Floats:
            squares = [picture.resize(size, settings["resample"]) for picture in pictures]
            pixels = (np.array(squares, np.float32) / 255 - mean) / std
            return network(np.ascontiguousarray(pixels.transpose(0, 3, 1, 2)))

        return encode

    def encode_texts(self, texts: Sequence[str]) -> Floats:
        pieces = SentencePieceProcessor(str(self.folder / "tokenizer.model"))
        length = NETWORKS["text"][1][1]
        ending = [pieces.eos_id(), *[pieces.pad_id()] * length]
        ids = [[*pieces.encode(text.lower())[: length - 1], *ending][:length] for text in texts]
        with safe_open(self.folder / "model.safetensors", "np") as weights:
            table = weights.get_slice("text_model.embeddings.token_embedding.weight")
            embeddings = np.array([[table[at : at + 1][0] for at in row] for row in ids])
        return self._network("text")(embeddings)


def encoders(backend: str, work: Path) -> list[PretrainedEncoder]:
    if backend != "stepline":
        return [LibraryEncoder(source, backend, work) for source in DEFAULT_ENCODERS]
    return [
        PretrainedEncoder(source, "cpu", Cache(None), precision="reduced")
        for source in DEFAULT_ENCODERS
    ]


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, Floats]:
    """The result, and the wall and CPU seconds, which include those of child processes."""

    def clocks() -> Floats:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = time.process_time() + children.ru_utime + children.ru_stime
        return np.array([time.perf_counter(), cpu])

    started = clocks()
    return work(*arguments), clocks() - started


def time_frames(backend: str, procedure: Path, work: Path) -> None:
    frames = list(map(Image.fromarray, np.load(work / "frames.npy")))
    results = {"start": np.zeros(2)}
    for name, encoder in zip(NETWORKS, encoders(backend, work), strict=False):
        results["start"] += timed(encoder.warm_up)[1]
        results[name], results[f"{name} seconds"] = timed(encoder.encode_pictures, frames)
    np.savez(work / f"{backend}.npz", **results)


def align(backend: str, procedure: Path, work: Path) -> None:
    video, manual = procedure / "video.mp4", procedure / "truth.json"
    timeline = stepline.align(
        video, manual, encoders=encoders(backend, work), device="cpu", progress=False
    )
    score = Score.from_ious(span_ious(best_intervals(timeline), read_true_spans(manual)))
    (work / f"{backend}.miou").write_text(str(score.miou))


def prepare(backend: str, procedure: Path, work: Path) -> None:
    """Export and quantise whatever WORK still lacks."""
    for name in NETWORKS if backend in ALIGNED else ("siglip", "dinov2"):
        if not (work / f"{name}.{backend}.onnx").exists():
            export(name, backend, work)


JOBS = {job.__name__: job for job in (prepare, time_frames, align)}


def in_new_process(job: str, backend: str, procedure: Path, work: Path) -> Floats:
    """Its wall and CPU seconds."""
    command = [sys.executable, "-m", "benchmarks.backends", procedure, "-o", work]
    command += ["--job", job, "--backends", backend]
    with tempfile.TemporaryDirectory() as cache:
        settings = os.environ | {"STEPLINE_CACHE": cache, "ORT_DISABLE_TELEMETRY": "1"}
        _, seconds = timed(lambda: subprocess.run(command, env=settings, check=True))
    print(f"{backend}, {job}: {wall_and_cpu(seconds)} s", file=sys.stderr)
    return seconds


def wall_and_cpu(seconds: Floats, decimals: int = 1) -> str:
    return f"{seconds[0]:.{decimals}f} ({seconds[1]:.{decimals}f})"


def centred(rows: Floats) -> Floats:
    """A video's frames are much alike, so what they share would hide any error."""
    return unit_rows(unit_rows(rows) - unit_rows(rows).mean(axis=0))


def measure(backend: str, procedure: Path, work: Path) -> list[object]:
    """A row of the table."""
    if backend.startswith("onnx"):
        in_new_process("prepare", backend, procedure, work)
    in_new_process("time_frames", backend, procedure, work)
    results, exact = (np.load(work / f"{name}.npz") for name in (backend, "transformers"))
    row: list[object] = [BACKENDS[backend], wall_and_cpu(results["start"])]
    for name in ("siglip", "dinov2"):
        cosine = (centred(results[name]) * centred(exact[name])).sum(axis=1).mean()
        row += [wall_and_cpu(1000 * results[f"{name} seconds"] / FRAME_COUNT, 0), f"{cosine:.3f}"]
    if backend not in ALIGNED:
        return [*row, "", ""]
    seconds = in_new_process("align", backend, procedure, work)
    return [*row, wall_and_cpu(seconds), float((work / f"{backend}.miou").read_text())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("procedure", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="WORK")
    parser.add_argument("--backends", nargs="+", choices=BACKENDS, default=list(BACKENDS))
    parser.add_argument("--job", choices=JOBS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    procedure, work, backends = arguments.procedure, arguments.output, arguments.backends
    if arguments.job:
        if backends != ["torchao"]:
            # transformers imports torchao if it is installed, which would slow its start.
            sys.modules["torchao"] = None
        JOBS[arguments.job](backends[0], procedure, work)
        return
    work.mkdir(parents=True, exist_ok=True)
    if not (work / "frames.npy").exists():
        video = scan_video(procedure / "video.mp4", Cache.open())
        times = (np.arange(FRAME_COUNT) + 0.5) / FRAME_COUNT * video.changes.duration_seconds
        np.save(work / "frames.npy", np.array(list(video.contents_at(times.tolist(), 768))))
    if backends[0] != "transformers" and not (work / "transformers.npz").exists():
        in_new_process("time_frames", "transformers", procedure, work)
    rows = [measure(backend, procedure, work) for backend in backends]
    print("Times are wall time, with CPU time in brackets.\n")
    header = ["Backend", "Start (s)", "SigLIP (ms)", "Cosine", "DINOv2 (ms)", "Cosine"]
    print_table([*header, "`align` (s)", "mIoU"], rows)


if __name__ == "__main__":
    main()
