import json
from http.client import HTTPConnection

import pytest

from stepline import Timeline
from stepline.viewer import open_viewer
from stepline.viewer.library_routes import LibraryRoutes
from stepline.viewer.serving import Server
from tests.support import libraries
from tests.support.planted import true_timeline


def ask(server, path, body=None, prefix=None, **headers):
    """Below the server's token, unless another `prefix` is given."""
    path = (f"/{server.token}" if prefix is None else prefix) + path
    connection = HTTPConnection("127.0.0.1", server.port)
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET" if body is None else "POST", path, body and json.dumps(body), named)
    with connection.getresponse() as response:
        answer = response.status, response.read()
    connection.close()
    return answer


@pytest.fixture
def server(aligned, serve):
    return serve(open_viewer(aligned.parent))


def change(server, **edit):
    return {"revision": json.loads(ask(server, "/api/timeline")[1])["revision"], "edit": edit}


def test_byte_ranges(server, aligned):
    assert ask(server, "/videos/own", Range="bytes=10-19") == (
        206,
        Timeline.load(aligned).video.path.read_bytes()[10:20],
    )


def test_no_other_path_is_served(server):
    paths = [
        "/timeline.json",
        "/steps/01.png",
        "/steps/0/small",
        "/steps/9/small",
        "/videos/other",
        "/exports/csv",
    ]
    paths += [
        "/static/__init__.py",
        "/static/../_files.py",
        "/static/..%2f_files.py",
        "/videos/own/..",
        "/videos/..%2fown",
    ]
    assert {path: ask(server, path)[0] for path in paths} == dict.fromkeys(paths, 404)


def test_a_timeline_cannot_name_a_private_file(tmp_path, serve):
    (secret := tmp_path / "secret.txt").write_text("password")
    timeline = true_timeline([[(0, 1)]], 2, secret)
    timeline.steps[0] = timeline.steps[0].model_copy(update={"image": secret, "page": 1})
    timeline.model_copy(update={"manual": secret}).save(tmp_path / "timeline.json")
    server = serve(open_viewer(tmp_path))
    for status, content in (
        ask(server, path) for path in ["/videos/own", "/steps/1/large", "/pages/1"]
    ):
        assert (status, b"password" in content) == (400, False)


def test_other_hosts_and_origins_are_refused(server, aligned):
    before = aligned.read_bytes()
    edit = change(server, do="spans", step=1, spans=[])
    for headers in [
        {"Host": "elsewhere.test"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site"},
    ]:
        assert ask(server, "/api/timeline", **headers)[0] == 403
        assert ask(server, "/api/timeline", edit, **headers)[0] == 403
    assert aligned.read_bytes() == before
    assert ask(server, "/", Sec_Fetch_Site="cross-site")[0] == 200
    assert ask(server, "")[0] == 307
    assert ask(server, "/api/timeline", edit)[0] == 200
    assert ask(server, "/api/timeline", edit)[0] == 409


def require_token(server, other, requests):
    """Each of the `requests` works with the server's token, and with nothing else."""
    message = b"Open the address that stepline printed. It is a new one at every start."
    for path, body in {"/": None, "/static/api.js": None, **requests}.items():
        for prefix in ["", f"/{server.token[:-1]}", f"/{other.token}", "/%C3%A9"]:
            assert ask(server, path, body, prefix) == (403, message), path
        assert ask(server, path, body)[0] == 200, path


def test_every_request_needs_the_token_of_its_own_server(server, serve, aligned, tmp_path):
    library = libraries.library(tmp_path / "library")
    timeline = libraries.film(tmp_path / "a.mp4", ["red", "lime"])
    library.add(timeline.video.path, timeline=timeline)
    [video] = library.videos()
    shop = serve(Server("library.html", LibraryRoutes(library).routes()))
    paths = [
        "/api/library",
        f"/api/library/{video.id}",
        f"/covers/{video.id}",
        f"/videos/{video.id}",
    ]
    question = {"start": {"text": "It is red"}, "goal": {"text": "It is lime"}}
    require_token(shop, server, {**dict.fromkeys(paths), "/api/plan": question})

    paths = ["/api/timeline", "/api/evidence", "/videos/own", "/steps/1/large", "/exports/csv"]
    require_token(server, shop, {"/api/exports/csv": {"": ""}, **dict.fromkeys(paths)})
    require_token(server, shop, {"/api/timeline": change(server, do="spans", step=1, spans=[])})


def test_a_download_is_of_the_timeline_as_it_is_now(server, aligned):
    ask(server, "/api/exports/vtt", {"": ""})
    ask(server, "/api/timeline", change(server, do="rename", step=1, text="Edited here"))
    assert b"Edited here" in ask(server, "/exports/vtt")[1]
    aligned.write_bytes(aligned.read_bytes().replace(b"Edited here", b"Written by align"))
    assert b"Written by align" in ask(server, "/exports/vtt")[1]


def test_only_the_tab_that_made_an_edit_undoes_and_redoes_it(server, aligned):
    def send(tab, **edit):
        return ask(server, "/api/timeline", change(server, **edit) | {"tab": tab})[0]

    send("one", do="spans", step=1, spans=[])
    for command, status in [("undo", "found"), ("redo", "absent")]:
        assert (send("other", do=command), send("one", do=command)) == (409, 200)
        assert Timeline.load(aligned).steps[0].status == status


def test_a_wrong_edit_changes_nothing(server, aligned):
    before = aligned.read_bytes()
    for edit in [
        {"do": "spans", "step": 1, "spans": [[3, 2]]},
        {"do": "spans", "step": 1, "spans": [[50, 60]]},
        {"do": "pin", "step": 0, "seconds": 1},
        {"do": "pin", "step": 1, "seconds": float("nan")},
        {"do": "rename", "step": 1, "text": "\ud800"},
        {"do": "merge", "step": 5},
        {"do": "box", "step": 1, "page": 1, "box": [0, 0, 1, 1]},
        {"do": "explode"},
    ]:
        assert ask(server, "/api/timeline", change(server, **edit))[0] == 400
    assert aligned.read_bytes() == before


def test_judging_every_step_absent_overrules_the_mismatch_warning(server, aligned):
    Timeline.load(aligned).model_copy(update={"mismatch": True}).save(aligned)
    warnings = []
    for number in range(1, 6):
        ask(server, "/api/timeline", change(server, do="spans", step=number, spans=[]))
        warnings.append(Timeline.load(aligned).mismatch)
    assert warnings == [True, True, True, True, False]
