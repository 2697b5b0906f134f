"""A job as it is stored, so that it outlasts the app.

Each job has a hidden folder in the app's. A new result is made there, beside its uploaded files,
and the folder gets its visible name only when the result is whole.
"""

from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from stepline._support import documents
from stepline._support.files import write_text
from stepline._support.quality import Quality

JOB_FORMAT = "stepline.job/1"
JOB_FILE_NAME = ".stepline-job.json"
JOB_FOLDER_PREFIX = ".stepline-job-"


def _leads_inwards(name: str) -> str:
    # Windows reads more names as absolute, or as going up, than other systems do.
    if (path := PureWindowsPath(name)).root or path.drive or ".." in path.parts:
        raise ValueError("expected a name inside the folder")
    return name


_InnerName = Annotated[str, AfterValidator(_leads_inwards)]


class ModelChoice(BaseModel):
    """The models that all of an app's jobs use, as `align` takes them."""

    device: str = "auto"
    encoders: list[str] | None = None


class Options(BaseModel):
    """As `align` takes them. The password is never stored."""

    quality: Quality = "balanced"
    pages: str | None = Field(default=None, max_length=1000)
    section: str | None = Field(default=None, max_length=1000)
    password: str | None = Field(default=None, max_length=1000, exclude=True)


class Job(BaseModel):
    """One piece of work on one video.

    Attributes:
        task: To `align` or `draft` an uploaded video, or to `realign` or `index` a result.
        name: The video's, for display.
        created: In seconds since 1970. Jobs run in this order.
        state: A job stays `waiting` on disk while it runs, and so it starts again after a kill.
        video: The uploaded file, relative to the job's folder.
        manual: Likewise.
        result: The folder of the result to work on, relative to the app's folder.
        example: Likewise, that of the result to take as the example.
        library: Likewise, that of the library to add to.
        batch: The same for the videos that were given together with one manual.
        error: Why it failed.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    task: Literal["align", "draft", "realign", "index"]
    name: str
    created: float
    state: Literal["uploading", "waiting", "cancelled", "failed", "done"] = "waiting"
    video: _InnerName | None = None
    manual: _InnerName | None = None
    result: _InnerName | None = None
    example: _InnerName | None = None
    library: _InnerName | None = None
    batch: str | None = None
    options: Options = Options()
    error: str | None = None

    @model_validator(mode="after")
    def _has_its_inputs(self) -> Self:
        needed = {
            "align": [self.video, self.manual or self.example],
            "draft": [self.video],
            "realign": [self.result],
            "index": [self.result, self.library],
        }
        if not all(needed[self.task]):
            raise ValueError(f"a job to {self.task} lacks one of its files")
        return self

    @classmethod
    def load(cls, folder: Path) -> Self:
        return documents.read_versioned(cls, folder / JOB_FILE_NAME, JOB_FORMAT)

    def save(self, folder: Path) -> None:
        document = {"format": JOB_FORMAT, **self.model_dump(mode="json", exclude_none=True)}
        write_text(folder / JOB_FILE_NAME, documents.to_json(document))


class Order(BaseModel):
    """What the worker process is told. The password reaches it only this way."""

    folder: Path
    models: ModelChoice
    password: str | None = None


class Report(BaseModel):
    """What the worker process tells of its job, whenever any of it changes.

    Attributes:
        activity: What it is doing, in plain words.
        done_share: How much of the whole job is done, from 0 to 1.
        left_seconds: An estimate, or None if there is none yet.
        notes: The warnings so far.
        preview: The length and the steps of a first timeline, as the page draws its lanes.
    """

    activity: str = "Starting"
    done_share: float = 0.0
    left_seconds: float | None = None
    notes: list[str] = Field(default_factory=list)
    preview: dict[str, Any] | None = None
    error: str | None = None
