"""Find when each step of a manual happens in a how-to video.

The names below are the public interface; the modules behind them may move. Each is imported on
first use, so importing stepline is quick and does not import PyTorch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stepline.alignment.aligner import Aligner, align
    from stepline.alignment.arrays import align_features
    from stepline.alignment.batches import AlignedFolder
    from stepline.auditing.auditor import audit
    from stepline.auditing.results import (
        Audit,
        AuditedCycle,
        AuditedStep,
        Doubt,
        Mark,
        Result,
        Verdict,
    )
    from stepline.drafting.drafter import draft
    from stepline.errors import InputError, ModelError, SteplineError
    from stepline.export.formats import Exported, export_timeline
    from stepline.export.results import write_report, write_summary
    from stepline.export.steps_folder import write_steps
    from stepline.export.time_study import write_audit
    from stepline.features.encoders.protocol import Encoder
    from stepline.library.adding import AddResult
    from stepline.library.library import Library
    from stepline.library.plan_page import write_plan
    from stepline.library.results import (
        Answer,
        Answers,
        LibraryVideo,
        MissingStep,
        Moment,
        Part,
        PlannedStep,
    )
    from stepline.manual import Manual, Selection, Step
    from stepline.manual.readers import read_manual
    from stepline.research.grounders.network import GroundingNetwork
    from stepline.research.planners.network import PlanningNetwork
    from stepline.research.registry import register_model
    from stepline.research.training.evaluation import evaluate
    from stepline.research.training.grounding.evaluation import Evaluation
    from stepline.research.training.planning.evaluation import PlanEvaluation
    from stepline.research.training.start import train
    from stepline.timeline import AlignedStep, Cue, Cycle, Span, Status, Timeline, Video
    from stepline.timeline.formats import read_timeline
    from stepline.timeline.metrics import Score
    from stepline.timeline.scoring import score

__version__ = "0.1.0"

__all__ = [
    "AddResult",
    "AlignedFolder",
    "AlignedStep",
    "Aligner",
    "Answer",
    "Answers",
    "Audit",
    "AuditedCycle",
    "AuditedStep",
    "Cue",
    "Cycle",
    "Doubt",
    "Encoder",
    "Evaluation",
    "Exported",
    "GroundingNetwork",
    "InputError",
    "Library",
    "LibraryVideo",
    "Manual",
    "Mark",
    "MissingStep",
    "ModelError",
    "Moment",
    "Part",
    "PlanEvaluation",
    "PlannedStep",
    "PlanningNetwork",
    "Result",
    "Score",
    "Selection",
    "Span",
    "Status",
    "Step",
    "SteplineError",
    "Timeline",
    "Verdict",
    "Video",
    "align",
    "align_features",
    "audit",
    "draft",
    "evaluate",
    "export_timeline",
    "read_manual",
    "read_timeline",
    "register_model",
    "score",
    "train",
    "write_audit",
    "write_plan",
    "write_report",
    "write_steps",
    "write_summary",
]

_NAMES_BY_MODULE = {
    "alignment.aligner": ["Aligner", "align"],
    "alignment.arrays": ["align_features"],
    "alignment.batches": ["AlignedFolder"],
    "auditing.auditor": ["audit"],
    "auditing.results": [
        "Audit",
        "AuditedCycle",
        "AuditedStep",
        "Doubt",
        "Mark",
        "Result",
        "Verdict",
    ],
    "drafting.drafter": ["draft"],
    "export.time_study": ["write_audit"],
    "export.results": ["write_report", "write_summary"],
    "export.steps_folder": ["write_steps"],
    "library.plan_page": ["write_plan"],
    "features.encoders.protocol": ["Encoder"],
    "errors": ["InputError", "ModelError", "SteplineError"],
    "export.formats": ["Exported", "export_timeline"],
    "timeline.metrics": ["Score"],
    "timeline.scoring": ["score"],
    "library.adding": ["AddResult"],
    "library.library": ["Library"],
    "library.results": [
        "Answer",
        "Answers",
        "LibraryVideo",
        "MissingStep",
        "Moment",
        "Part",
        "PlannedStep",
    ],
    "manual": ["Manual", "Selection", "Step"],
    "manual.readers": ["read_manual"],
    "timeline": ["AlignedStep", "Cue", "Cycle", "Span", "Status", "Timeline", "Video"],
    "timeline.formats": ["read_timeline"],
    "research.grounders.network": ["GroundingNetwork"],
    "research.planners.network": ["PlanningNetwork"],
    "research.registry": ["register_model"],
    "research.training.evaluation": ["evaluate"],
    "research.training.grounding.evaluation": ["Evaluation"],
    "research.training.planning.evaluation": ["PlanEvaluation"],
    "research.training.start": ["train"],
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"stepline.{module}"), name)
    raise AttributeError(f"module 'stepline' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
