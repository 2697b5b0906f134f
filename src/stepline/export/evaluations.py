"""The folder that `stepline evaluate -o` writes."""

from collections.abc import Sequence
from pathlib import Path

from stepline._documents import to_json
from stepline._files import write_text
from stepline.export import figures
from stepline.grounding.models.composite import CompositeDecoder
from stepline.training.evaluation import Trial


def write_evaluation(
    trial: Trial, others: Sequence[Trial], video_id: str | None, folder: Path
) -> list[str]:
    """Write the figures, the timelines and the pictures. Returns their names.

    `others` join the picture of overlap and tau. One video, the first unless `video_id` names
    another, is drawn against its truth, with its attention if the model is the composite decoder.
    """
    ids = [example.video.id for example in trial.examples]
    index = ids.index(video_id or ids[0])
    example = trial.examples[index]

    write_text(folder / "scores.json", to_json(trial.evaluation.as_dict()))
    for own in trial.examples:
        timeline = trial.evaluation.timelines[own.video.id]
        timeline.save(folder / "timelines" / own.video.file_stem / "timeline.json")
    named = [(own.run.folder.resolve().name, own.evaluation) for own in (trial, *others)]
    figures.draw_factors(named, folder / "overlap-and-order.png")
    figures.draw_timelines(example.video, trial.guesses[index], folder / "spans.png")
    names = ["scores.json", "timelines", "overlap-and-order.png", "spans.png"]
    if isinstance(network := trial.grounder.network, CompositeDecoder):
        inputs = trial.grounder.inputs(example.video_rows, example.step_rows)
        weights, spans = (own.cpu().numpy() for own in network.attention_maps(inputs))
        seconds = len(example.video_rows) * trial.run.record.features.seconds_per_row
        figures.draw_attention(example.video, weights, spans, seconds, folder / "attention.png")
        names.append("attention.png")
    return names
