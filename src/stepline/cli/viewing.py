"""The `view` and `export` commands."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import stepline
from stepline.cli.options import DeviceOption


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
    port: Annotated[
        int, typer.Option(metavar="N", help="On 127.0.0.1.", show_default="a free one")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Whether to open the page in a browser.")] = True,
    device: DeviceOption = "auto",
) -> None:
    """Correct a timeline in the browser, review many, or put questions to a library."""
    import threading
    import webbrowser

    from stepline.viewer import open_viewer

    server = open_viewer(path, port, device, review)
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
            help="vtt, youtube, ffmetadata, mp4, mkv, csv, elan, label-studio, clips, html, "
            "markdown, docx, stills or json.",
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="The file, or for clips and stills the folder.",
            show_default="beside the timeline",
        ),
    ] = None,
) -> None:
    """Write chapters, clips, a guide, or a file for an annotation tool."""
    paths, notes = stepline.export_timeline(timeline, to, output)
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
    written = (
        " and ".join(map(str, paths))
        if len(paths) < 3
        else f"{len(paths)} files in {paths[0].parent}"
    )
    print(f"Wrote {written or 'nothing'}", file=sys.stderr)
