import json
from http.client import HTTPConnection

import pytest

from stepline import Timeline
from stepline.viewer import open_viewer
from tests.planted import true_timeline


def ask(server, path, body=None, **headers):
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


def test_other_hosts_origins_and_tokens_are_refused(server, aligned):
    before = aligned.read_bytes()
    edit = change(server, do="spans", step=1, spans=[])
    token = server.token
    for headers in [
        {"Host": "elsewhere.test"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site"},
    ]:
        assert ask(server, "/api/timeline", **headers)[0] == 403
        assert ask(server, "/api/timeline", edit, X_Stepline_Token=token, **headers)[0] == 403
    for headers in [{}, {"X_Stepline_Token": token[:-1]}, {"X_Stepline_Token": "é"}]:
        assert (
            ask(server, "/api/timeline", edit, **headers)[0]
            == ask(server, "/api/exports/csv", edit, **headers)[0]
            == 403
        )
    assert aligned.read_bytes() == before
    assert ask(server, "/api/timeline", edit, X_Stepline_Token=token)[0] == 200
    assert ask(server, "/api/timeline", edit, X_Stepline_Token=token)[0] == 409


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
        assert (
            ask(server, "/api/timeline", change(server, **edit), X_Stepline_Token=server.token)[0]
            == 400
        )
    assert aligned.read_bytes() == before
