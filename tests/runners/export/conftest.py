import base64
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from redteam.runners.export.verified import verified
from redteam.runners.export.writing import write


@pytest.fixture(scope="session")
def exports(few, backend, tmp_path_factory):
    """Of those few, by the kind of their files. Tests that change one take a copy."""
    done = verified(few, backend, 1, lambda _: None)
    folders = {suffix: tmp_path_factory.mktemp(suffix) for suffix in ("parquet", "jsonl")}
    for suffix, folder in folders.items():
        write(folder, done, "1+few", suffix)
    return folders


class _Hub(BaseHTTPRequestHandler):
    """As much of a dataset hub as one upload needs. Parquet goes by way of LFS."""

    def do_GET(self):
        repository = self.server.repositories.get(self.path.removeprefix("/api/datasets/"))
        if not repository:
            return self._answer({}, 404)
        siblings = [{"rfilename": name} for name in repository["files"]]
        return self._answer({"id": "x/y", "private": repository["private"], "siblings": siblings})

    def do_PUT(self):
        self.server.large[self.path.rpartition("/")[2]] = self._body()
        self._answer({})

    def do_POST(self):
        body, token = self._body(), self.headers["Authorization"]
        if token != f"Bearer {self.server.token}":
            return self._answer({"error": f"{token} may not write"}, 401)
        if self.path.endswith("/commit/main"):
            return self._commit(map(json.loads, body.splitlines()))
        asked = json.loads(body)
        if self.path == "/api/repos/create":
            name = f"{asked['organization']}/{asked['name']}"
            status = 409 if name in self.server.repositories else 200
            private = asked.get("private") or asked.get("visibility") == "private"
            self.server.repositories.setdefault(name, {"private": private, "files": {}})
            return self._answer({"url": f"{self.server.url}/datasets/{name}"}, status)
        files = [
            {**each, "uploadMode": "lfs" if "parquet" in each["path"] else "regular"}
            for each in asked.get("files", ())
        ]
        objects = [
            {**each, "actions": {"upload": {"href": f"{self.server.url}/lfs/{each['oid']}"}}}
            for each in asked.get("objects", ())
        ]
        files = [{**each, "shouldIgnore": False} for each in files]
        return self._answer({"files": files, "objects": objects})

    def _commit(self, lines):
        name = "/".join(self.path.split("/")[3:5])
        files = self.server.repositories[name]["files"]
        for key, value in ((line["key"], line["value"]) for line in lines):
            if key == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif key == "lfsFile":
                files[value["path"]] = self.server.large[value["oid"]]
            elif key == "deletedFile":
                del files[value["path"]]
        self._answer({"commitUrl": f"{self.server.url}/datasets/{name}/commit/1", "commitOid": "1"})

    def _body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def _answer(self, value, status=200):
        self.server.requests.append(self.path)
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A stand-in on loopback, and the only hub that a process started by the test knows."""
    for name in list(os.environ):
        if name.startswith(("HF_", "HUGGING")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as server:
        server.url, server.token = f"http://127.0.0.1:{server.server_port}", "made-up-token"
        server.repositories, server.large, server.requests = {}, {}, []
        for name, value in {
            "HF_ENDPOINT": server.url,
            "HF_TOKEN": server.token,
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }.items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
