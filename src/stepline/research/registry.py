"""Every model that a configuration can name: stepline's, and those that others register."""

from collections.abc import Callable
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, TypeVar

from stepline.errors import InputError
from stepline.research.grounders import settings as grounders
from stepline.research.planners import settings as planners
from stepline.research.settings import ModelSettings

_Network = TypeVar("_Network", bound=type[Any])

_ENTRY_POINT_GROUP = "stepline.models"
# Given by their paths, so that a configuration can be read without importing PyTorch.
_BUILT_IN: dict[type[ModelSettings], str] = {
    grounders.BestSettings: "grounders.dense:DenseGrounder",
    grounders.CompositeSettings: "grounders.composite:CompositeDecoder",
    grounders.CompositeEatrSettings: "grounders.composite_eatr:CompositeEatr",
    grounders.EatrSettings: "grounders.eatr:Eatr",
    grounders.LvtrSettings: "grounders.lvtr:Lvtr",
    grounders.MomentDetrSettings: "grounders.moment_detr:MomentDetr",
    grounders.TanSettings: "grounders.tan:Tan",
    grounders.RandomSettings: "grounders.trivial:RandomSpans",
    grounders.EvenSplitSettings: "grounders.trivial:EvenSplit",
    planners.OsefSettings: "planners.osef:Osef",
    planners.TimelineSettings: "planners.timelines:TimelinePlanner",
    planners.ActionDiffusionSettings: "planners.published.action_diffusion:ActionDiffusion",
    planners.KeppSettings: "planners.published.kepp:Kepp",
    planners.MtidSettings: "planners.published.mtid:Mtid",
    planners.P3ivSettings: "planners.published.p3iv:P3iv",
    planners.PdppSettings: "planners.published.pdpp:Pdpp",
    planners.PlanLlmSettings: "planners.published.planllm:PlanLlm",
    planners.SchemaSettings: "planners.published.schema:Schema",
    planners.SkipPlanSettings: "planners.published.skip_plan:SkipPlan",
    planners.ViterbiPlanNetSettings: "planners.published.viterbiplannet:ViterbiPlanNet",
}
_BUILT_IN_BY_NAME = {settings.model_fields["name"].default: settings for settings in _BUILT_IN}
_registered: dict[str, type[Any]] = {}


def register_model(name: str) -> Callable[[_Network], _Network]:
    """Return a class decorator that lets a configuration choose the class with `model.name`.

    The class is a `GroundingNetwork` or a `PlanningNetwork`, and the fields of its `Settings` are
    the configuration's other `model.` keys. It replaces a class that was registered earlier under
    the same name, as when a notebook's cell is run again.

    Args:
        name: The model's name.

    Raises:
        InputError: One of stepline's models has that name, or the class is of neither kind.
    """
    from stepline.research.grounders.network import GroundingNetwork
    from stepline.research.planners.network import PlanningNetwork

    if not isinstance(name, str) or name in _BUILT_IN_BY_NAME:
        raise InputError(
            "name", f"expected a name that none of stepline's models has, got {name!r}"
        )

    def register(network: _Network) -> _Network:
        if not any(
            issubclass(network, kind) and issubclass(network.Settings, kind.Settings)
            for kind in (GroundingNetwork, PlanningNetwork)
        ):
            cause = "expected a GroundingNetwork or a PlanningNetwork"
            raise InputError(network.__name__, f"{cause}, whose Settings extend its base's")
        _registered[name] = network
        return network

    return register


def settings_by_name() -> dict[str, type[ModelSettings]]:
    """Each known model's class of settings."""
    return _BUILT_IN_BY_NAME | {name: network.Settings for name, network in _registered.items()}


def find_settings(name: str) -> type[ModelSettings] | None:
    """An unknown name is looked for among the entry points of the installed packages."""
    if name not in settings_by_name():
        for entry_point in entry_points(group=_ENTRY_POINT_GROUP, name=name):
            try:
                entry_point.load()
            except ImportError as error:
                cause = f'the model "{name}" could not be imported ({error})'
                raise InputError(entry_point.value, cause) from error
    return settings_by_name().get(name)


def build_network(settings: ModelSettings, *sizes: object) -> Any:
    """The untrained network, for the `sizes` that its kind takes."""
    if path := _BUILT_IN.get(type(settings)):
        return resolve_name(f"stepline.research.{path}")(settings, *sizes)
    return _registered[settings.name](settings, *sizes)
