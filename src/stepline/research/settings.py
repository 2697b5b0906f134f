"""The base of every section of a configuration."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Frozen values. An unknown key or a value of the wrong type is refused, never guessed at."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)
