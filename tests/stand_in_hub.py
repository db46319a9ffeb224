"""A stand-in for the Hub, on loopback and in memory. It knows only the calls that publishing and loading make."""

import hashlib
import json
import os
import re
import subprocess
import sys
from base64 import b64decode
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants

OWNER = "owner"
WRITER, READER = "stand-in-writer", "stand-in-reader"
REPOSITORY = r"(?P<name>[^/]+/[^/]+)"
API = rf"/api/(?P<type>model|space)s/{REPOSITORY}"


def _hash(data):
    return hashlib.sha1(data).hexdigest()


@dataclass
class Repository:
    private: bool
    sdk: str | None = None
    files: dict[str, bytes] = field(default_factory=dict)

    @property
    def commit(self):
        return _hash(repr([(name, _hash(data)) for name, data in sorted(self.files.items())]).encode())

    @property
    def card(self):
        return self.files["README.md"].decode()


class Refusal(Exception):
    """Its arguments are the status, the error's code and the message."""


class Handler(BaseHTTPRequestHandler):
    def whoami(self):
        if self.token not in (WRITER, READER):
            raise Refusal(401, "", "Invalid user token.")
        return {"name": OWNER, "auth": {"accessToken": {"role": "write" if self.token == WRITER else "read"}}}

    def validate(self):
        return {}

    def create(self):
        asked = json.loads(self.body)
        type, name = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
        if self.token != WRITER or asked["organization"] != OWNER:
            raise Refusal(403, "", "You don't have the rights to create a model under this namespace")
        if type == "space" and not self.server.hosts_spaces:
            raise Refusal(402, "", "Payment required")
        self.server.repositories.setdefault(
            (type, name), Repository(asked["visibility"] == "private", asked.get("sdk"))
        )
        return {"url": f"{self.server.url}/{'spaces/' * (type == 'space')}{name}"}

    def find(self, name, type="model"):
        found = self.server.repositories.get((type, name))
        if found is None or (found.private and self.token not in (WRITER, READER)):
            raise Refusal(404, "RepoNotFound", "Repository not found")
        return found

    def info(self, type, name):
        found = self.find(name, type)
        siblings = [{"rfilename": file} for file in found.files]
        return {"id": name, "private": found.private, "sha": found.commit, "siblings": siblings}

    def tree(self, type, name):
        files = self.find(name, type).files.items()
        return [{"type": "file", "path": file, "size": len(data), "oid": _hash(data)} for file, data in files]

    def preupload(self, type, name):
        files = json.loads(self.body)["files"]
        return {"files": [{"path": file["path"], "uploadMode": "regular", "shouldIgnore": False} for file in files]}

    def commit(self, type, name):
        found = self.find(name, type)
        for line in map(json.loads, self.body.splitlines()):
            if line["key"] == "file":
                found.files[line["value"]["path"]] = b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del found.files[line["value"]["path"]]
        url = f"{self.server.url}/{'spaces/' * (type == 'space')}{name}/commit/{found.commit}"
        return {"commitUrl": url, "commitOid": found.commit}

    def resolve(self, name, file):
        found = self.find(name)
        self.extra["X-Repo-Commit"] = found.commit
        if file not in found.files:
            raise Refusal(404, "EntryNotFound", "Entry not found")
        self.extra["ETag"] = f'"{_hash(found.files[file])}"'
        return found.files[file]

    ROUTES = {
        "/api/whoami-v2": whoami,
        "/api/validate-yaml": validate,
        "/api/repos/create": create,
        rf"{API}(?:/revision/\w+)?": info,
        rf"{API}/tree/\w+": tree,
        f"{API}/preupload/main": preupload,
        f"{API}/commit/main": commit,
        rf"/{REPOSITORY}/resolve/\w+/(?P<file>.+)": resolve,
    }

    def answer(self):
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.body, self.extra = self.rfile.read(int(self.headers.get("Content-Length", 0))), {}
        self.server.requests.append(path := unquote(urlsplit(self.path).path))
        try:
            for pattern, route in self.ROUTES.items():
                if match := re.fullmatch(pattern, path):
                    return self.send(200, route(self, **match.groupdict()))
            raise Refusal(404, "EntryNotFound", "Entry not found")
        except Refusal as refusal:
            status, self.extra["X-Error-Code"], message = refusal.args
            return self.send(status, {"error": message})

    def send(self, status, content):
        if not isinstance(content, bytes):
            content, self.extra["Content-Type"] = json.dumps(content).encode(), "application/json"
        self.send_response(status)
        for header in (self.extra | {"Content-Length": str(len(content))}).items():
            self.send_header(*header)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = answer

    def log_message(self, *_):
        """Tests count the lines on standard error."""


class StandInHub(ThreadingHTTPServer):
    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), Handler)
        self.home, self.url = home, f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.requests, self.hosts_spaces = {}, [], True

    def __getitem__(self, name):
        return self.repositories["model", name]

    def run(self, *snippets, hides_cisan=True):
        """What each snippet prints in a process that knows only this Hub. Its failure fails the test."""
        script = "import sys\n" + "sys.modules['cisan'] = None\n" * hides_cisan
        script += "".join(f"exec({snippet!r}, {{}})\nprint(end='\\0')\n" for snippet in snippets)
        names = ("HF_ENDPOINT", "HF_TOKEN", "HF_HUB_DISABLE_XET", "HF_HUB_OFFLINE", "HF_HOME", "HF_HUB_CACHE")
        values = (self.url, WRITER, "1", "0", str(self.home), str(self.home / "hub"))
        environment = os.environ | dict(zip(names, values, strict=True)) | {"PYTHONUTF8": "1"}
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=self.home, env=environment, input=b"", capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().split("\0")[:-1]


@contextmanager
def standing_in(home: Path):
    """While it lasts, this process knows no other Hub, no other token and no other cache of downloads."""
    with StandInHub(home) as hub, pytest.MonkeyPatch.context() as patch:
        Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        patch.setenv("HF_TOKEN", WRITER)
        patch.delenv("HUGGING_FACE_HUB_TOKEN", raising=False)
        for name, value in {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_TOKEN_PATH": str(home / "token"),
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_OFFLINE": False,
        }.items():
            patch.setattr(constants, name, value)
        try:
            yield hub
        finally:
            hub.shutdown()


def snippets_of(card):
    """Each block of Python in a card, and the output that the card shows for it, if any."""
    return re.findall(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", card, re.MULTILINE | re.DOTALL)
