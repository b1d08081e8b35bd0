"""Every request here goes to the lab that these tests started."""

import base64
import http.client
import shutil

import psutil
import pytest
from starlette.testclient import TestClient

from tokenglass.lab.app import make_app
from tokenglass.lab.bench import Bench
from tokenglass.lab.guards import MOST_BODY
from tokenglass.lab.questions import QUESTIONS


def raw_status(lab, method, path, **headers):
    """httpx would tidy the path and correct the length."""
    connection = http.client.HTTPConnection("127.0.0.1", lab.port, timeout=30)
    connection.request(method, path, headers=lab.key | headers)
    status = connection.getresponse().status
    connection.close()
    return status


def upload(lab, name, data, **details):
    return lab.ask("use_text", files=[[name, base64.b64encode(data).decode()]], **details)


def test_it_listens_on_loopback_alone(lab):
    sockets = psutil.Process(lab.process.pid).net_connections()
    assert [one.laddr.ip for one in sockets if one.status == "LISTEN"] == ["127.0.0.1"]


@pytest.mark.parametrize("key", [{}, {"Authorization": "Bearer"}, {"Authorization": "Bearer no"}])
def test_every_question_needs_the_token(lab, key):
    for name in (*QUESTIONS, "status"):
        assert lab.client.post(f"/api/{name}", json={}, headers=key).status_code == 403
    assert lab.client.get("/?token=é", headers=key).status_code == 403
    assert lab.client.get(lab.url).status_code == lab.ask("models").status_code == 200


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "example.test"},
        {"Host": "localhost.example.test"},
        {"Host": "127.0.0.1:1@example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(lab, header):
    assert lab.client.post("/api/models", json={}, headers=lab.key | header).status_code == 403
    assert lab.client.get("/page/lab.js", headers=header).status_code == 403


def test_the_page_may_load_nothing_from_elsewhere(lab):
    headers = lab.client.get(lab.url).headers
    policy = dict(part.split(maxsplit=1) for part in headers["content-security-policy"].split(";"))
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'", "data:"}
    assert headers["referrer-policy"] == "no-referrer"


def test_no_request_reaches_a_model_outside_the_working_folder(lab, trained):
    outside = shutil.copytree(trained.folder, lab.folder.parent / "outside")
    (lab.folder / "link").symlink_to(outside)
    for name in ("../outside", str(outside), "runs/../../outside", "link"):
        for response in (lab.ask("score", model=name, text="a"), lab.ask("train", resume=name)):
            assert response.status_code == 400
            assert "is not a run in this folder" in response.text
    assert lab.ask("score", model="runs/small", text="a").status_code == 200


@pytest.mark.parametrize("path", ["/page/../app.py", "/page/%2e%2e/app.py", "/views/..%2flook.py"])
def test_only_the_pages_own_files_are_served(lab, path):
    assert raw_status(lab, "GET", path) == 404


def test_the_name_of_an_upload_is_no_path(lab, text):
    assert upload(lab, "../../..\\tale.txt", text.encode()).status_code == 200
    assert lab.until(bool)["text"]["folder"] == "texts/tale"
    lab.ask("use_text", files=[])


def test_a_body_past_the_limit_is_refused_unread(lab):
    length = {"Content-Length": str(MOST_BODY + 1)}
    assert raw_status(lab, "POST", "/api/use_text", **length) == 413


def test_bad_input_gets_one_line_and_changes_nothing(lab):
    before, asked = lab.until(bool), dict(model="runs/small", text="The dog")
    for response, words in [
        (upload(lab, "café.txt", "café ".encode("cp1252") * 99), "café.txt is not utf-8"),
        (upload(lab, "book.pdf", b"%PDF"), "book.pdf is a .pdf document"),
        (upload(lab, "short.txt", b"Too short."), "only 10 characters"),
        (lab.ask("look", model="runs/small", text=""), "The text is empty"),
        (lab.ask("look", model="runs/small", text="dog " * 99), "shorten it"),
        (lab.ask("look", **asked, off=["9.9"]), "no layer 9"),
        (lab.ask("look", **asked, step=12345), "no snapshot"),
        (lab.ask("look", **asked, position="last"), "Check position"),
        (lab.ask("rivals", model="runs/small", ids=[10**6]), "There is no token"),
        (lab.ask("train", seconds=-1), "use more than 0"),
    ]:
        assert (response.status_code, "\n" in response.text) == (400, False)
        assert words in response.text
    assert lab.until(bool) == before


def test_a_busy_port_says_what_to_do(lab, run):
    outcome = run("lab", "--port", lab.port, "--no-browser")
    assert outcome.status == 1
    assert f"Port {lab.port} is in use: choose another --port" in outcome.err


def test_the_launching_ticket_works_once():
    client = TestClient(make_app(Bench(None), "secret", "ticket"), "http://127.0.0.1")
    tries = [client.get(f"/open/{one}", follow_redirects=False) for one in ("no", *["ticket"] * 2)]
    assert [response.status_code for response in tries] == [403, 307, 403]
    assert tries[1].headers["location"] == "/?token=secret"
