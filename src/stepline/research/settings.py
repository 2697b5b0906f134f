"""The base of every section of a configuration."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Immutable settings. An unknown key or a value of the wrong type is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class ModelSettings(Settings):
    """The section `model`, whose other keys depend on the model that `name` chooses."""

    name: str
