"""The folder that `stepline evaluate -o` writes."""

import json
from collections.abc import Sequence
from pathlib import Path

from stepline._support.documents import to_json
from stepline._support.outputs import write_output
from stepline.research.figures import grounding
from stepline.research.figures.planning import draw_case
from stepline.research.grounders.composite import CompositeDecoder
from stepline.research.moments import moment_files
from stepline.research.training.grounding.evaluation import Trial
from stepline.research.training.planning.evaluation import PlanTrial
from stepline.timeline.core import timeline_json


def write_evaluation(
    trial: Trial, others: Sequence[Trial], video_id: str | None, folder: Path
) -> list[str]:
    """Write a grounder's metrics, timelines and plots, and return the file names.

    `others` are added to the plot of overlap and tau. One video, the first unless `video_id` names
    another, is plotted against its ground truth, with its attention for the composite decoder.
    """
    ids = [example.video.id for example in trial.examples]
    index = ids.index(video_id or ids[0])
    example = trial.examples[index]

    write_output(folder / "scores.json", to_json(trial.evaluation.as_dict()))
    for evaluated in trial.examples:
        timeline = trial.evaluation.timelines[evaluated.video.id]
        timeline_folder = folder / "timelines" / evaluated.video.file_stem
        write_output(timeline_folder / "timeline.json", timeline_json(timeline, timeline_folder))
    for name, text in zip(("predictions", "truth"), moment_files(trial.moments), strict=True):
        write_output(folder / "moment-detr" / f"{name}.jsonl", text)
    named = [
        (compared.run.folder.resolve().name, compared.evaluation) for compared in (trial, *others)
    ]
    grounding.draw_factors(named, folder / "overlap-and-order.png")
    grounding.draw_timelines(example.video, trial.predictions[index], folder / "spans.png")
    names = ["scores.json", "timelines", "moment-detr", "overlap-and-order.png", "spans.png"]
    if isinstance(network := trial.grounder.network, CompositeDecoder):
        inputs = trial.grounder.inputs(example.video_rows, example.step_rows)
        weights, spans = (tensor.cpu().numpy() for tensor in network.attention_maps(inputs))
        seconds = len(example.video_rows) * trial.run.record.features.seconds_per_row
        grounding.draw_attention(example.video, weights, spans, seconds, folder / "attention.png")
        names.append("attention.png")
    return names


def write_plan_evaluation(trial: PlanTrial, shown: str | None, folder: Path) -> list[str]:
    """Write a planner's metrics and answers, and plot the first episode that `shown` names."""
    write_output(folder / "scores.json", to_json(trial.evaluation.as_dict()))
    lines = []
    for episode, response in zip(trial.episodes, trial.answers.responses, strict=True):
        ranking = [episode.candidates[index] for index in response.ranking]
        line = {
            "episode": episode.id,
            "ranking": [
                {"video": candidate.clip.video, "role": candidate.role} for candidate in ranking
            ],
            "window": response.window,
            "plan": response.plan,
            "true_window": episode.window,
            "true_plan": episode.plan,
            "diagnostic": trial.evaluation.diagnostic,
        }
        lines.append(json.dumps(line) + "\n")
    write_output(folder / "answers.jsonl", "".join(lines))
    index = next(
        index for index, episode in enumerate(trial.episodes) if shown in (None, *episode.names)
    )
    draw_case(trial, index, folder / "case.png")
    return ["scores.json", "answers.jsonl", "case.png"]
