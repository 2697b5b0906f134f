"""Each export, read back by someone else's reader."""

import base64
import csv
import json
from xml.etree import ElementTree

import av
import docx
import numpy as np
import pympi
import pytest
from markdown_it import MarkdownIt
from PIL import Image

import stepline
from stepline.export.formats import FORMATS
from stepline.media.video import VideoReader
from tests.support.making import (
    HOSTILE,
    colour_pictures,
    colour_video,
    flat,
    with_tracks,
    write_video,
)
from tests.support.planted import true_timeline

TEXTS = [
    f"=SUM(A1) {HOSTILE}",
    "a --> b;#c\nשלום [x](y) *z* $fps \\",
    "never shown",
    "../../up\x01",
]
TITLES = [f"1. {TEXTS[0]}", "2. a --> b;#c שלום [x](y) *z* $fps \\", "4. ../../up"]
TIMES = [(0, 12.3), (12.3, 23.4), (23.4, 36)]
CHAPTERS = ['1. =SUM(A1) </script><img src=x onerror="window.attacked=1"> {{…', *TITLES[1:]]
EXPECTED = [(*times, title) for times, title in zip(TIMES, CHAPTERS, strict=True)]


@pytest.fixture
def export(tmp_path):
    plain = colour_video(tmp_path / "plain.mp4", [("red", 12.3), ("lime", 11.1), ("blue", 12.6)])
    video = with_tracks(tmp_path / "my film é.mp4", plain)
    timeline = true_timeline([[TIMES[0]], [TIMES[1]], [], [TIMES[2]]], 36, video, TEXTS)
    picture = colour_pictures(tmp_path / "pictures", ["white"]) / "1.png"
    timeline.steps[0] = timeline.steps[0].model_copy(update={"image": picture, "still": 30.0})
    timeline.save(tmp_path / "out/timeline.json")
    return lambda to, path=None: stepline.export_timeline(tmp_path / "out", to, path).paths


def chapters(path, **options):
    with av.open(path, **options) as file:
        return [
            (
                *(float(chapter[key] * chapter["time_base"]) for key in ("start", "end")),
                chapter["metadata"]["title"].strip(),
            )
            for chapter in file.chapters()
        ]


def packets(path):
    with av.open(path) as file:
        kept = [stream for stream in file.streams if stream.type != "data"]
        found = {stream.index: (stream.type, stream.language, []) for stream in kept}
        for packet in (packet for packet in file.demux(*kept) if packet.size):
            found[packet.stream.index][2].append(bytes(packet))
        return sorted(
            (kind, language if language != "und" else None, data)
            for kind, language, data in found.values()
        )


def test_ffmetadata(export):
    assert chapters(*export("ffmetadata"), format="ffmetadata") == EXPECTED


@pytest.mark.parametrize("to", ["mp4", "mkv"])
def test_chapters_are_added_to_untouched_streams(export, tmp_path, to):
    [path] = export(to)
    assert chapters(path) == EXPECTED
    assert packets(path) == packets(tmp_path / "my film é.mp4")
    again = stepline.export_timeline(
        true_timeline([[(0, 36)]], 36, path, ["All"]), to, tmp_path / f"again.{to}"
    )
    assert (chapters(*again.paths), again.notes) == (
        [(0, 36, "1. All")],
        ["The video's own chapters are replaced."],
    )


@pytest.mark.browser
def test_vtt_in_the_browsers_own_parser(export, browser):
    page = browser.new_page()
    track = base64.b64encode(export("vtt")[0].read_bytes()).decode()
    page.set_content(f'<video><track kind="chapters" default src="data:text/vtt;base64,{track}">')
    page.wait_for_function("document.querySelector('track').readyState === 2")
    cues = "[...document.querySelector('track').track.cues]"
    cues += ".map(c => [c.startTime, c.endTime, c.getCueAsHTML().textContent])"
    assert list(map(tuple, page.evaluate(cues))) == EXPECTED


def test_youtube(export, tmp_path):
    titles = [title.replace("<", "‹").replace(">", "›") for title in CHAPTERS]
    lines = export("youtube")[0].read_text(encoding="utf-8").splitlines()
    assert lines == [
        f"00:{at} {title}" for at, title in zip(["00", "12", "23"], titles, strict=True)
    ]
    with pytest.raises(stepline.InputError, match="needs three chapters of 10 s"):
        stepline.export_timeline(
            true_timeline([[(0, 5)], [(5, 30)]], 30), "youtube", tmp_path / "a.txt"
        )


def test_elan_in_pympi(export, tmp_path):
    read = pympi.Elan.Eaf(str(export("elan")[0]))
    assert [
        (a / 1000, b / 1000, text) for a, b, text in read.get_annotation_data_for_tier("steps")
    ] == [(*times, title) for times, title in zip(TIMES, TITLES, strict=True)]
    [path] = stepline.export_timeline(
        true_timeline([[(0, 5)], [(4, 9)]], 9), "elan", tmp_path / "a.eaf"
    ).paths
    assert pympi.Elan.Eaf(str(path)).get_annotation_data_for_tier("steps 2")[0][:2] == (4000, 9000)


def test_label_studio_counts_frames_from_one_and_includes_the_last(export):
    tasks, config = export("label-studio")
    [task] = json.loads(tasks.read_bytes())
    values = [region["value"] for region in task["predictions"][0]["result"]]
    assert task["data"]["fps"] == 10
    assert [tuple(value["ranges"][0].values()) for value in values] == [
        (1, 123),
        (124, 234),
        (235, 360),
    ]
    declared = [label.get("value") for label in ElementTree.parse(config).iter("Label")]
    assert [value["timelinelabels"][0] for value in values] == [*declared[:2], declared[3]]
    assert "$" not in "".join(declared)


def test_csv_holds_no_formula(export):
    with export("csv")[0].open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == [f"'{TEXTS[0]}", *TEXTS[1:]]
    assert [row["start"] for row in rows] == ["0.0", "12.3", "", "23.4"]


def test_clips_hold_exactly_their_frames_and_sound(export, tmp_path):
    paths = export("clips")
    assert [path.relative_to(tmp_path / "out").parts[1][:6] for path in paths] == [
        "01-sum",
        "02-a-b",
        "04-up.",
    ]
    for channel, (path, (start, end)) in enumerate(zip(paths, TIMES, strict=True)):
        with av.open(path) as file:
            frames = [
                frame.to_ndarray(format="rgb24")[0, 0].argmax() for frame in file.decode(video=0)
            ]
            assert frames == [channel] * round(10 * (end - start))
            assert file.duration / 1e6 == pytest.approx(end - start, abs=0.03)
    timeline = true_timeline([[(1.55, 4)]], 36, tmp_path / "my film é.mp4")
    with av.open(*stepline.export_timeline(timeline, "clips", tmp_path / "more").paths) as file:
        loud = (
            np.abs(np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)])) > 0.2
        )
    assert np.flatnonzero(loud)[[0, -1]] / 48_000 == pytest.approx([0.45, 1.45], abs=0.01)


@pytest.mark.parametrize("to", ["clips", "mp4", "mkv"])
def test_a_phones_video_stays_upright(tmp_path, to):
    picture = flat("red").copy()
    picture[:, :32] = (0, 0, 255)
    video = write_video(tmp_path / "a.mp4", [picture] * 20, rotation=90)
    [path] = stepline.export_timeline(
        true_timeline([[(0.5, 2)]], 2, video), to, tmp_path / f"b.{to}"
    ).paths
    with VideoReader(video) as original, VideoReader(path) as copy:
        [first], [second] = (reader.pictures_at([0], 64) for reader in (original, copy))
    assert np.abs(np.asarray(first, int) - second).mean() < 6


def test_stills_are_full_size_and_follow_a_persons_pick(export):
    stills = [np.asarray(Image.open(path)) for path in sorted(export("stills"))]
    assert [(still.shape, still[0, 0].argmax()) for still in stills] == [
        ((48, 64, 3), channel) for channel in (2, 1, 2)
    ]


def test_markdown_and_docx_keep_text_as_text(export):
    texts = [TEXTS[0], f"Step 2: {TITLES[1][3:]}", "Step 3: never shown", "Step 4: ../../up"]
    path, *pictures = export("markdown")
    tokens = [
        block.children
        for block in MarkdownIt().parse(path.read_text(encoding="utf-8"))
        if block.children
    ]
    assert set(texts) <= {
        "".join(part.content for part in inline)
        for inline in tokens
        if {part.type for part in inline} == {"text"}
    }
    assert sum(inline[0].type == "image" for inline in tokens) == len(pictures) == 4
    document = docx.Document(*export("docx"))
    assert set(texts) <= {paragraph.text for paragraph in document.paragraphs}
    assert len(document.inline_shapes) == 4


@pytest.mark.browser
def test_the_html_guide_is_one_file(export, browser, tmp_path):
    page = browser.new_page()
    page.goto(export("html")[0].rename(tmp_path / "alone.html").as_uri())
    assert page.locator("section p").first.text_content() == TEXTS[0]
    assert page.evaluate(
        "[[...document.images].map(image => image.naturalWidth), window.attacked]"
    ) == [[64] * 4, None]


@pytest.mark.parametrize("to", FORMATS)
def test_no_format_overwrites_the_video_under_any_name(export, tmp_path, to):
    video = tmp_path / "my film é.mp4"
    before = video.read_bytes()
    (tmp_path / "alias").hardlink_to(video)
    for path in (video, tmp_path / "alias", tmp_path / "out/timeline.json"):
        with pytest.raises(stepline.InputError, match=r"inputs|needs a folder|does not fit"):
            export(to, path)
    assert video.read_bytes() == before


def test_the_command_says_what_it_left_out(export, run):
    assert run("export", "out/timeline.json", "--to", "vtt", "-o", "a.vtt") == (
        0,
        "",
        "note: Step 3 is not checked, and may be wrong.\n"
        "note: Step 3 is absent, and left out.\nWrote a.vtt\n",
    )
    assert run("export", "out", "--to", "avi")[0] == 2


def test_spans_past_the_end_and_leftover_files_are_noted(export, tmp_path):
    folder = export("stills")[0].parent
    timeline = true_timeline([[(30, 40)], [(50, 60)]], 36, tmp_path / "my film é.mp4", ["a", "b"])
    paths, notes = stepline.export_timeline(timeline, "stills", folder)
    assert [path.name for path in paths] == ["01-a.png"]
    assert "Step 2 reaches past" in notes[1] and "04-up.png" in notes[-1]
