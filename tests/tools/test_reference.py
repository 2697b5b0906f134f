import dataclasses
import inspect

import pytest

import stepline
from tools import reference


@pytest.mark.parametrize("name", ["commands.md", "api.md"])
def test_the_generated_pages_are_current(name):
    stored = (reference.DOCS / name).read_text(encoding="utf-8")
    assert stored == reference.pages()[name], "run `python -m tools.reference`"


@pytest.mark.parametrize("name", stepline.__all__)
def test_every_public_field_is_described(name):
    public = getattr(stepline, name)
    fields = {*getattr(public, "model_fields", ()), *getattr(public, "_fields", ())}
    if dataclasses.is_dataclass(public):
        fields |= {field.name for field in dataclasses.fields(public)}
    documented = "".join(base.__doc__ or "" for base in getattr(public, "__mro__", ()))
    assert inspect.getdoc(public)
    assert {field for field in fields if f" {field}: " not in documented} == set()
