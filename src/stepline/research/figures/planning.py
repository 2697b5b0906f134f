"""The planning paper's figure 4: one episode's lattice, window and plan, against the truth."""

import textwrap
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from stepline.research.cvspp.cells import Cells
from stepline.research.figures.grounding import save_figure
from stepline.research.training.planning.evaluation import PlanTrial
from stepline.timeline.metrics import Interval

_LINE_LETTERS = 130
_TRUE_COLOUR, _FOUND_COLOUR = "#e8590c", "#0b7285"


def draw_case(trial: PlanTrial, index: int, path: Path) -> None:
    """A row for each candidate: each cell's probability, and the adapter's attention if any."""
    episode, answers = trial.episodes[index], trial.answers
    response = answers.responses[index]
    cells = [trial.features.cells[candidate.clip] for candidate in episode.candidates]
    probabilities = np.exp(answers.cell_scores[index] - answers.cell_scores[index].max())
    maps = {"evidence: share of each cell": probabilities / probabilities.sum()}
    if answers.attention:
        maps["attention of the endpoint queries"] = answers.attention[index]

    lines = [f"Start: {episode.query.start}", f"Goal: {episode.query.goal}", ""]
    if trial.evaluation.diagnostic:
        lines.insert(0, "Diagnostic only: queries that failed the leakage gate were used.")
    for number, (predicted, true) in enumerate(zip(response.plan, episode.plan, strict=True), 1):
        lines.append(
            f"{number}. {predicted}" + (" (right)" if predicted == true else f" (truly: {true})")
        )
    text = [part for line in lines for part in textwrap.wrap(line, _LINE_LETTERS) or [""]]
    heights = [0.2 * len(text), 1.3 + 0.4 * len(cells)]
    figure = Figure(figsize=(12, sum(heights) + 0.4), layout="constrained")
    above, below = figure.subfigures(2, height_ratios=heights, squeeze=False)[:, 0]
    above.text(0.01, 0.95, "\n".join(text), va="top", parse_math=False)

    panels = below.subplots(1, len(maps), sharey=True, squeeze=False)[0]
    is_missing = (
        np.arange(probabilities.shape[1])
        >= np.array([len(candidate_cells.rows) for candidate_cells in cells])[:, None]
    )
    for axes, (title, values) in zip(panels, maps.items(), strict=True):
        extent = (0, values.shape[1], len(cells) - 0.5, -0.5)
        shown = np.ma.array(values, mask=is_missing)
        below.colorbar(axes.imshow(shown, cmap="Greys", vmin=0, aspect="auto", extent=extent))
        axes.set(title=title, xlabel="cell")
        marks = [
            _mark(axes, episode.right, cells, episode.window, _TRUE_COLOUR, 0.9),
            _mark(axes, response.ranking[0], cells, response.window, _FOUND_COLOUR, 0.6),
        ]
    names = [
        f"{candidate.clip.video[:24]} ({candidate.role}), rank {response.ranking.index(row) + 1}"
        for row, candidate in enumerate(episode.candidates)
    ]
    panels[0].set_yticks(range(len(cells)), names, parse_math=False)
    below.legend(marks, ["true window", "found window"], loc="outside lower center", ncols=2)
    save_figure(figure, path)


def _mark(
    axes: Axes, row: int, cells: list[Cells], window: Interval, colour: str, height: float
) -> Rectangle:
    edges = cells[row].edges_seconds
    left, right = np.interp(window, edges, np.arange(len(edges)))
    box = Rectangle((left, row - height / 2), right - left, height, fill=False, ec=colour, lw=2.5)
    axes.add_patch(box)
    return box
