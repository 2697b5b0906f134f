"""Checking that an optional dependency is installed."""

from importlib.util import find_spec

from stepline.errors import SteplineError


def require_extra(extra: str, *modules: str) -> None:
    """Raise `SteplineError`, naming the extra, unless all `modules` are installed."""
    for module in modules:
        if find_spec(module) is None:
            raise SteplineError(
                f'this needs {module}: install stepline with its "{extra}" extra, '
                f"as in pip install '.[{extra}]'"
            )
