"""What the app takes in, where that goes, and whom it answers."""

import json
import socket
from contextlib import closing
from http.client import HTTPConnection
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from stepline import InputError, read_manual
from stepline.app import ModelChoice, open_app
from stepline.app.home_routes import HomeRoutes
from stepline.app.job_queue import JobQueue
from stepline.app.jobs import JOB_FILE_NAME, Job
from stepline.app.names import safe_name, safe_path
from stepline.app.uploads import Announcement, plan_upload, write_pasted_steps
from stepline.viewer.serving import HOST, Server
from tests.app.running import wait_for
from tests.viewer.test_server import ask

NAMES = st.text(st.sampled_from("./\\: a橋\0\n~") | st.characters(), max_size=300)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "work").mkdir()
    return folder


@pytest.fixture
def server(folder, serve):
    """Its jobs wait for ever."""
    return serve(Server("home.html", HomeRoutes(JobQueue(folder, ModelChoice())).routes()))


def announce(server, name, size_bytes, **more):
    told = {"video": {"name": name, "size_bytes": size_bytes}, **more}
    status, content = ask(server, "/api/uploads", told)
    assert status == 200, content
    return f"/{server.token}/api/uploads/{json.loads(content)['id']}"


def put(server, path, content, **headers):
    with closing(HTTPConnection(HOST, server.port)) as connection:
        connection.request("PUT", path, content, headers)
        return connection.getresponse().status


def planned(folder, *names):
    files = [{"name": name, "size_bytes": 1} for name in ("a.mp4", *names)]
    job, expected = plan_upload(Announcement(video=files[0], manual=files[1:]), None, folder)
    return job.manual, [str(file.place) for file in expected[:-1]]


@given(NAMES)
@example("..")
@example("C:evil.mp4")
@example("CON.mp4")
@example("橋" * 200 + ".mp4")
@example("a\ud800.mp4")
def test_any_name_becomes_one_visible_file(name):
    for part in (safe_name(name), *safe_path(name).parts):
        assert PurePosixPath(part).parts == PureWindowsPath(part).parts == (part,)
        assert not part.startswith(".")
        assert not PureWindowsPath(part).is_reserved()
        assert len(part.encode()) <= 200


@pytest.mark.parametrize("name", ["Take 1 (left).MOV", "組み立て.mp4", "v1.2 #3 & more.mkv"])
def test_an_ordinary_name_stays(name):
    assert safe_name(name) == name


def test_names_cannot_leave_the_folder(server, folder, video):
    content = video.read_bytes()
    manual = [{"name": name, "size_bytes": 1} for name in ("../../../a.md", "/tmp/../b/1.png")]
    path = announce(server, "../../../v.webm", len(content), manual=manual)
    before = set(folder.parent.iterdir())
    statuses = [put(server, f"{path}/{at}", part) for at, part in enumerate([b"x", b"y", content])]
    assert statuses == [204] * 3
    [job_folder] = folder.iterdir()
    stored = {file.read_bytes() for file in job_folder.glob("*/**/*") if file.is_file()}
    assert (stored, set(folder.parent.iterdir())) == ({b"x", b"y", content}, before)
    assert Job.load(job_folder).state == "waiting"


@pytest.mark.parametrize("name", ["../x.mp4", "/x.mp4", "C:x.mp4", "a\\..\\..\\x.mp4"])
def test_nor_can_those_in_a_stored_job(folder, name):
    job = {"format": "stepline.job/1", "task": "draft", "name": "x", "created": 0, "video": name}
    (folder / JOB_FILE_NAME).write_text(json.dumps(job))
    with pytest.raises(InputError, match="inside the folder"):
        Job.load(folder)


@pytest.mark.parametrize(
    ("names", "manual", "places"),
    [
        (["a.pdf"], "manual/a.pdf", ["manual/a.pdf"]),
        (["1.png", "1.txt"], "manual", ["manual/1.png", "manual/1.txt"]),
        (["p/1.png", "p/2.png"], "manual/p", ["manual/p/1.png", "manual/p/2.png"]),
        (["a.md", "1.png"], "manual/a.md", ["manual/a.md", "manual/a_files/1.png"]),
        (["a.csv", "1.png"], "manual/a.csv", ["manual/a.csv", "manual/1.png"]),
        (["d/i/1.png", "d/a.html"], "manual/d/a.html", ["manual/d/i/1.png", "manual/d/a.html"]),
    ],
)
def test_the_manual_is_found_among_its_files(folder, names, manual, places):
    assert planned(folder, *names) == (manual, places)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["a.pdf", "b.docx"], "not both a.pdf and b.docx"),
        (["p/notes.txt", "p/1.png"], "either p/notes.txt or the pictures"),
        (["a.zip", "b.zip"], "none of these"),
        (["a.png", "A.png"], "the same name"),
    ],
)
def test_files_that_make_no_manual_are_refused(folder, names, cause):
    with pytest.raises(InputError, match=cause):
        planned(folder, *names)


@pytest.mark.parametrize(
    "pasted",
    [
        "No\tStep\tTime\n1\t{}\t10\n2\t{}\t20\n3\t{}\t5\n",
        "1\t{}\t10\n2\t{}\t20\n3\t{}\t5",
        "{}\t10\n{}\t20\n{}\t5",
        "1.\t{}\n2.\t{}\n3.\t{}",
        "Step 1:\t{}\nStep 2:\t{}\nStep 3:\t{}",
        "\t\t{}\n\t\t{}\n\t\t{}",
    ],
)
def test_steps_can_be_pasted_from_a_sheet_or_a_list(folder, pasted):
    texts = ["Fit the dowels.", "Glue the sign on.", "Wait for it to dry."]
    told = Announcement(video={"name": "a.mp4", "size_bytes": 1}, pasted=pasted.format(*texts))
    job, _ = plan_upload(told, None, folder)
    write_pasted_steps(told, job, folder)
    assert [step.text for step in read_manual(folder / job.manual)] == texts


def test_a_video_that_does_not_fit_on_the_disk_is_refused_before_it_is_sent(server, folder):
    status, message = ask(
        server, "/api/uploads", {"video": {"name": "a.mp4", "size_bytes": 10**18}}
    )
    assert (status, list(folder.iterdir())) == (400, [])
    assert message.startswith(b"a.mp4: its copy and its result need")


@pytest.mark.parametrize("size_bytes", [5, 50])
def test_a_file_of_another_size_leaves_nothing(server, folder, size_bytes):
    assert put(server, announce(server, "a.mp4", size_bytes) + "/0", b"x" * 10) == 400
    assert list(folder.iterdir()) == []


def test_an_upload_that_breaks_off_leaves_nothing(server, folder):
    path = announce(server, "a.mp4", 10**6)
    head = f"PUT {path}/0 HTTP/1.1\r\nHost: {HOST}:{server.port}\r\nContent-Length: 1000000\r\n\r\n"
    with socket.create_connection((HOST, server.port)) as connection:
        connection.sendall(head.encode() + b"x" * 300_000)
        # It is on the disk before the rest has come.
        wait_for(lambda: any(file.stat().st_size for file in folder.glob(".*/video/a.mp4")))
    wait_for(lambda: not any(folder.iterdir()))
    assert json.loads(ask(server, "/api/jobs")[1]) == []


def test_only_its_own_page_is_answered(server, folder):
    path = announce(server, "a.mp4", 1) + "/0"
    told = {"video": {"name": "a.mp4", "size_bytes": 1}}
    for headers in ({"Host": "elsewhere.test"}, {"Origin": "http://elsewhere.test"}):
        assert put(server, path, b"x", **headers) == 403
        assert ask(server, "/api/uploads", told, **headers)[0] == 403
    assert put(server, path.replace(server.token, "guess"), b"x") == 403
    assert ask(server, "/api/contents", prefix="")[0] == 403
    assert [file.name for file in folder.glob("*/*")] == [JOB_FILE_NAME]


def test_one_app_at_a_time_opens_a_folder(app):
    with pytest.raises(InputError, match="open on this folder already"):
        open_app(app.folder, 0, ModelChoice()).__enter__()
