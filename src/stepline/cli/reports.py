"""What the commands for data sets and trained models print."""

from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from stepline._support.progress import counted
from stepline.cli.output import new_table, printable

if TYPE_CHECKING:
    from stepline.research.cvspp.building import Summary
    from stepline.research.datasets.check import Report
    from stepline.research.training.grounding.evaluation import Evaluation
    from stepline.research.training.planning.evaluation import PlanEvaluation

_MAX_FINDINGS_SHOWN = 5
_METRIC_NAMES = {
    "miou": "mIoU",
    "overlap_seconds": "Mean overlap (s)",
    "kendall_tau": "Kendall's tau",
    "absent_recall": "Absent steps called absent",
    "absent_precision": "Right when calling a step absent",
    "moment_r1@0.5": "By step: R@1 IoU 0.5",
    "moment_r1@0.7": "By step: R@1 IoU 0.7",
    "moment_map": "By step: mAP",
    "moment_map@0.5": "By step: mAP IoU 0.5",
    "moment_map@0.75": "By step: mAP IoU 0.75",
}
_PLAN_METRIC_NAMES = {
    "mrr": "MRR",
    "span_iou": "Span IoU in the right video",
    "macc": "MAcc",
    "plan_sr": "PLAN-SR",
    "full_sr": "FULL-SR",
    "full@0.3": "FULL at IoU 0.3",
    "full@0.5": "FULL at IoU 0.5",
}
_DIAGNOSTIC = Text("Diagnostic only: queries that failed the leakage gate are used.", "yellow")


def evaluation_table(evaluation: "Evaluation") -> None:
    """Print a grounder's metrics, one a row."""
    table = new_table("Figure", "Value", "95% interval", left=("Figure",))
    table.caption = (
        f"{evaluation.split}: {counted(len(evaluation.timelines), 'video')}, "
        f"{counted(evaluation.true_span_count, 'true span')}"
    )
    for key, score in evaluation.figures.items():
        name = _METRIC_NAMES.get(key) or f"R@{key[1:].replace('@', ' IoU ')}"
        digits, ends = 2 if key == "kendall_tau" else 1, evaluation.intervals.get(key, ())
        table.add_row(name, f"{score:.{digits}f}", " to ".join(f"{end:.{digits}f}" for end in ends))
    Console().print(table)


def data_report(report: "Report") -> None:
    """Print the counts of each split, then each kind of problem with its first few cases."""
    table = new_table(
        "Split", "Videos", "With features", "Spans", "Absent steps", "Repeated", left=("Split",)
    )
    for split, counts in report.splits.items():
        table.add_row(split, *map(str, counts))
    console = Console(highlight=False, soft_wrap=True)
    console.print(table)
    for split, ids in report.video_ids.items():
        if ids:
            more = ", ..." if len(ids) > _MAX_FINDINGS_SHOWN else ""
            console.print(Text(printable(f"{split}: {', '.join(ids[:_MAX_FINDINGS_SHOWN])}{more}")))
    for problem, findings in report.findings.items():
        console.print(Text(problem.heading(len(findings)), "yellow" if findings else "green"))
        for finding in findings[:_MAX_FINDINGS_SHOWN]:
            console.print(Text(printable(f"  {finding.video}: {finding.detail}")))
        if len(findings) > _MAX_FINDINGS_SHOWN:
            console.print(f"  and {len(findings) - _MAX_FINDINGS_SHOWN} more, which --json lists")


def plan_evaluation_table(evaluation: "PlanEvaluation") -> None:
    """Print a planner's metrics, one a row, beside those of the two baselines."""
    table = new_table("Figure", "Value", "95% interval", "Majority", "Query only", left=("Figure",))
    for key, score in evaluation.figures.items():
        table.add_row(
            _PLAN_METRIC_NAMES.get(key) or f"R@{key[1:]}",
            f"{score:.1f}",
            " to ".join(f"{end:.1f}" for end in evaluation.intervals.get(key, ())),
            *(f"{floor[key]:.1f}" if key in floor else "" for floor in evaluation.floors.values()),
        )
    console = Console(highlight=False, soft_wrap=True, markup=False)
    console.print(table)
    console.print(
        f"{evaluation.split}: {counted(evaluation.episodes, 'episode')} of "
        f"{counted(evaluation.videos, 'video')}, {counted(evaluation.candidates, 'candidate')} each"
        f"; {evaluation.dropped} dropped for want of candidates"
    )
    console.print(
        "The cells allow a span IoU of {any_span:.1f}, and one cell {one_cell:.1f}".format(
            **evaluation.span_ceilings
        )
    )
    seen = f"{evaluation.seen_in_training:.0f}% of the queries were trained on with the same plan"
    console.print(f"Standing: {evaluation.standing} ({seen})")
    if not evaluation.beats_query_only:
        console.print("Its plans are not clearly better than those from the query alone")
    if evaluation.probes:
        console.print(
            "Probes:", *(f"{name}={setting}" for name, setting in evaluation.probes.items())
        )
    if evaluation.diagnostic:
        console.print(_DIAGNOSTIC)


def episode_summary(summary: "Summary") -> None:
    """Print the counts of each split, then those of the leakage gate and the negatives."""
    headers = ("Split", "Videos", "Windows", "Quarantined", "Dropped", "Episodes", "Candidates")
    table = new_table(*headers, left=("Split",))
    for split, counts in summary.splits.items():
        table.add_row(split, *(str(count) for _, count in counts))
    gate = summary.gate
    found = ", ".join(f"{count} {kind}" for kind, count in gate.found.items())
    negatives = ", ".join(f"{count} {role}" for role, count in summary.negatives.items() if count)
    lines = [
        f"Splits: {summary.split_method}",
        f"Gate: {gate.passed} of {gate.queries} queries pass ({gate.passed_percent:.1f}%), "
        f"{gate.cleared} of them cleared by a person. Found: {found}",
        f"Negatives: {negatives or 'none'}",
        f"Majority plan: {summary.majority:.2f}% of the {summary.eval_windows} test windows",
        f"Without features: {counted(summary.videos_without_features, 'video')}",
    ]
    if summary.unavailable_roles:
        roles = " or ".join(summary.unavailable_roles)
        lines.append(f"This source names no tasks, so no negative can be typed {roles}")
    if summary.videos_in_two_splits:
        lines.append(
            f"Left out, as also in a later split: {counted(summary.videos_in_two_splits, 'video')}"
        )
    console = Console(highlight=False, soft_wrap=True, markup=False)
    console.print(table, *lines, sep="\n")
    if summary.diagnostic:
        console.print(_DIAGNOSTIC)
