"""The `app`, `view` and `export` commands."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import stepline
from stepline.cli.options import DeviceOption, PictureEncoderOption

if TYPE_CHECKING:
    from stepline.viewer.serving import Server

_PortOption = Annotated[
    int, typer.Option(metavar="N", help="On 127.0.0.1.", show_default="a free one")
]
_BrowserOption = Annotated[bool, typer.Option(help="Whether to open the page in a browser.")]


def app(
    folder: Annotated[
        Path,
        typer.Argument(
            help="Where results and libraries are listed, and new ones are kept.",
            metavar="FOLDER",
            readable=False,
            show_default="the current one",
        ),
    ] = Path(),
    port: _PortOption = 0,
    browser: _BrowserOption = True,
    device: DeviceOption = "auto",
    encoder: PictureEncoderOption = None,
) -> None:
    """Align, correct, audit and publish in the browser."""
    from stepline.app import ModelChoice, open_app

    with open_app(folder, port, ModelChoice(device=device, encoders=encoder or None)) as server:
        _serve(server, browser)


def view(
    path: Annotated[
        Path,
        typer.Argument(
            help="A timeline, its folder, a folder of results, or a library.",
            metavar="TIMELINE|FOLDER|LIBRARY",
            readable=False,
        ),
    ],
    review: Annotated[
        bool,
        typer.Option("--review", help="Go through the unsure steps, as for a folder of results."),
    ] = False,
    port: _PortOption = 0,
    browser: _BrowserOption = True,
    device: DeviceOption = "auto",
) -> None:
    """Correct a timeline in the browser, review many, or put questions to a library."""
    from stepline.viewer import open_viewer

    _serve(open_viewer(path, port, device, review), browser)


def _serve(server: "Server", browser: bool) -> None:
    import threading
    import webbrowser

    print(server.url, flush=True)
    print("Press Ctrl-C to stop.", file=sys.stderr)
    if browser:
        # Some browsers keep their caller waiting until they are closed.
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()


def export(
    timeline: Annotated[
        Path, typer.Argument(help="A timeline, or its folder.", metavar="TIMELINE", readable=False)
    ],
    to: Annotated[
        str,
        typer.Option(
            metavar="FORMAT",
            help="vtt, youtube, ffmetadata, mp4, mkv, csv, elan, label-studio, clips, site, "
            "pdf, html, markdown, docx, stills or json.",
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="The file, or for clips, site and stills the folder.",
            show_default="beside the timeline",
        ),
    ] = None,
) -> None:
    """Write chapters, clips, a guide, a website, or a file for an annotation tool."""
    paths, notes = stepline.export_timeline(timeline, to, output)
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
    written = (
        " and ".join(map(str, paths))
        if len(paths) < 3
        else f"{len(paths)} files in {paths[0].parent}"
    )
    print(f"Wrote {written or 'nothing'}", file=sys.stderr)
