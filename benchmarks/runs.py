"""Training many runs side by side, each on one core."""

import argparse
import logging
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import torch

from stepline._support.progress import progress_bar

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the arguments `folder`, `output` and `jobs`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="where the runs go")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at the same time")
    return parser


def run_all(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], at_once: int
) -> dict[_Job, _Result]:
    """The result of `work` for each job."""
    results = {}
    with (
        ProcessPoolExecutor(at_once, get_context("spawn"), _quietly_on_one_core) as pool,
        progress_bar(f"Working through {len(jobs)} runs", len(jobs)) as report,
    ):
        for job, result in zip(jobs, pool.map(work, jobs), strict=True):
            results[job] = result
            report(len(results))
    return results


def folder_name(label: str) -> str:
    """A label as the name of a run's folder."""
    return re.sub(r"\W+", "-", label.lower())


def _quietly_on_one_core() -> None:
    torch.set_num_threads(1)
    logging.getLogger("stepline").setLevel(logging.ERROR)
