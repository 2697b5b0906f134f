"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

import stepline
from stepline._support.files import require_output_folder
from stepline.cli import caching, data, library, training, viewing
from stepline.cli.aligning import align
from stepline.cli.auditing import audit
from stepline.cli.drafting import draft
from stepline.cli.options import (
    DeviceOption,
    JsonOption,
    ManualArgument,
    NoCacheOption,
    PagesOption,
    PasswordOption,
    SectionOption,
    output_option,
)

app = typer.Typer(
    help="Find when each step of a manual happens in a how-to video.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"stepline {stepline.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


app.command()(viewing.app)
app.command()(align)
app.command()(draft)
app.command()(audit)
app.command()(viewing.view)
app.command()(viewing.export)


@app.command()
def steps(
    manual: ManualArgument,
    output: Annotated[Path | None, output_option("MANUAL-steps")] = None,
    as_json: JsonOption = False,
    no_cache: NoCacheOption = False,
    pages: PagesOption = None,
    section: SectionOption = None,
    password: PasswordOption = None,
) -> None:
    """Cut a manual into steps, and write them as a JSON manual that you can edit."""
    from stepline.cli import output as show

    folder = output or Path(f"{manual.resolve().stem}-steps")
    require_output_folder(folder)
    read = stepline.read_manual(
        manual, pages=pages, section=section, password=password, cache=not no_cache
    )
    paths = stepline.write_steps(read, folder)
    if as_json:
        show.json_text(paths[0].read_text(encoding="utf-8"))
    else:
        show.manual_table(read)
    show.what_was_taken(read)
    show.written(folder, *(path.name for path in paths))


@app.command()
def score(
    timeline: Annotated[
        Path, typer.Argument(help="The timeline to judge.", metavar="TIMELINE", readable=False)
    ],
    truth: Annotated[
        Path,
        typer.Argument(help="A true timeline or a truth.json.", metavar="TRUTH", readable=False),
    ],
    as_json: JsonOption = False,
) -> None:
    """Compare a timeline with true times: R@1 at IoU 0.3, 0.5 and 0.7, mIoU, and absent steps."""
    from stepline._support.documents import to_json
    from stepline.cli import output as show

    result = stepline.score(timeline, truth)
    if as_json:
        show.json_text(to_json(result.as_dict()))
    else:
        show.score_table(result)


@app.command()
def demo(
    output: Annotated[Path, output_option("stepline-demo")] = Path("stepline-demo"),
    device: DeviceOption = "auto",
) -> None:
    """Generate an assembly and its PDF manual, align them, ask a library, and audit a shift."""
    from stepline.demo import QUESTION, generate_demo
    from stepline.demo.shift import generate_shift

    require_output_folder(output)
    files = generate_demo(output)
    align(files.video, files.manual, output, device=device)
    score(output, files.truth)
    shelf = stepline.Library(output / "library", device=device)
    shelf.add(files.video, manual=files.manual)
    shelf.add(files.other_video, timeline=files.other_timeline)
    print('From "{}" to "{}":'.format(*QUESTION))
    library.show_plan(shelf.plan(*QUESTION), QUESTION, output, as_json=False)
    print("A shift of four builds, with one corrected example:")
    video, manual, example = generate_shift(folder := output / "shift")
    stepline.align(video, manual, examples=[example], quality="fast", device=device, output=folder)
    audit([folder], folder)
    # `make demo` runs a stepline that is not on the PATH.
    program = "stepline" if shutil.which("stepline") else os.path.relpath(sys.argv[0])
    program = "python -m stepline" if program.endswith(".py") else shlex.quote(program)
    print(f"To open these results in the browser: {program} app {shlex.quote(str(output))}")


app.command()(library.plan)
app.command()(library.search)
app.add_typer(library.app, name="library")
app.command()(training.train)
app.command()(training.evaluate)
app.add_typer(data.app, name="data")
app.command()(caching.cache)
