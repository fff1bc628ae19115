"""The action's last step, against a loopback stand-in for GitHub's API."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from tests.support.plan_json import document, encoded, lost_scope_map
from tests.support.workspace import TRUEPLAN

STEP = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())["runs"]["steps"][-1]


class GitHub(BaseHTTPRequestHandler):
    def answer(self):
        url, comments = urlsplit(self.path), self.server.comments
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, body = 200, {}
        if url.path == "/user" or self.headers["Authorization"] != "Bearer may-write":
            status = 403
        elif (self.command, url.path) == ("GET", "/repos/o/r/issues/7/comments"):
            body = comments[(int(parse_qs(url.query)["page"][0]) - 1) * 100 :][:100]
        elif (self.command, url.path) == ("POST", "/repos/o/r/issues/7/comments"):
            comments.append({"id": len(comments), "user": {"type": "Bot"}, **sent})
        else:
            comments[int(url.path.removeprefix("/repos/o/r/issues/comments/"))].update(sent)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = do_PATCH = answer


@pytest.fixture
def github():
    with HTTPServer(("127.0.0.1", 0), GitHub) as server:
        quoted = {"user": {"type": "User"}, "body": "<!-- trueplan report: trueplan -->"}
        server.comments = [{"id": number, **quoted} for number in range(100)]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_one_comment_is_posted_and_then_updated(github, tmp_path):
    (tmp_path / "event").write_text('{"pull_request": {"number": 7}}')
    (tmp_path / "my plans").mkdir()

    def step(plan, token="may-write"):
        (tmp_path / "my plans/plan.json").write_bytes(encoded(plan))
        environment = {
            "PATH": f"{TRUEPLAN.parent}:{os.defpath}",
            "CHECK": "my plans\n--fail-on=warning\n",
            "GITHUB_TOKEN": token,
            "GITHUB_API_URL": f"http://127.0.0.1:{github.server_port}",
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_EVENT_PATH": "event",
        }
        command = ["bash", "-eo", "pipefail", "-c", STEP["run"]]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    assert step(lost_scope_map()).returncode == 2
    assert "**Error** `lost-child`" in github.comments[100]["body"]
    assert step(document()).returncode == 0
    assert [number for number, each in enumerate(github.comments) if "clean" in each["body"]] == [100]
    assert len(github.comments) == 101
    refused = step(document(), token="read-only")
    assert (refused.returncode, "pull-requests: write" in refused.stderr) == (1, True)
