"""A step's standard: its own fields, or else what its words say."""

from stepline.manual.core import Step
from stepline.manual.wording import Standard, worded_standard


def standard_of(step: Step) -> Standard:
    """A step that has any time of its own takes none from its words."""
    worded = worded_standard(step.text or "")
    times = (step.min_seconds, step.target_seconds, step.max_seconds)
    return Standard(
        step.optional or worded.optional,
        step.any_order or worded.any_order,
        *(times if any(times) else worded[2:]),
    )


def contradiction(standard: Standard) -> str | None:
    """Why no step could meet it, if so."""
    least, most = standard.min_seconds, standard.max_seconds
    if least and most and least > most:
        return f"its least time, {least:g} s, is above its greatest, {most:g} s"
    return None


def described(standard: Standard) -> str:
    """Such as `optional, 20 to 30 s`."""
    optional, any_order, least, target, most = standard
    parts = ["optional"] * optional + ["any order"] * any_order
    if least and most:
        parts.append(f"{least:g} to {most:g} s")
    elif least or most:
        parts.append(f"at least {least:g} s" if least else f"at most {most:g} s")
    return ", ".join([*parts, f"about {target:g} s"] if target else parts)
