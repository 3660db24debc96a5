"""Kept-alive HTTP connections to the API server and to pods, through kubectl on loopback."""

import http.client
import json
import re
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

Json = Any


class SweepError(Exception):
    """The sweep cannot go on."""


@dataclass(frozen=True)
class Answer:
    status: int
    text: str
    warnings: list[str]

    @property
    def ok(self) -> bool:
        return self.status < 300

    def json(self) -> Json:
        if not self.ok:
            raise SweepError(f"HTTP {self.status}: {self.text[:1000]}")
        return json.loads(self.text)


class Tunnel:
    """A kubectl command that listens on a loopback port of its choice, with one connection to it for each thread."""

    def __init__(self, *arguments: str) -> None:
        command = ["kubectl", *arguments, "--address=127.0.0.1"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        output = self.process.stdout
        listening = re.search(r"127\.0\.0\.1:(\d+)", output.readline()) if output else None
        if not output or not listening:
            self.close()
            raise ConnectionError(f"`{' '.join(command)}` did not start")
        threading.Thread(target=output.read, daemon=True).start()
        self.port = int(listening[1])
        self.local = threading.local()

    def send(self, method: str, path: str, body: str | None = None, headers: dict[str, str] | None = None) -> Answer:
        try:
            return self.send_once(method, path, body, headers or {})
        except (OSError, http.client.HTTPException):
            # The other end closes a connection that has been idle.
            self.local.connection = None
            return self.send_once(method, path, body, headers or {})

    def send_once(self, method: str, path: str, body: str | None, headers: dict[str, str]) -> Answer:
        if not getattr(self.local, "connection", None):
            self.local.connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        self.local.connection.request(method, path, body and body.encode(), headers)
        response = self.local.connection.getresponse()
        text = response.read().decode(errors="replace")
        return Answer(response.status, text, response.headers.get_all("Warning") or [])

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()


class Api(Tunnel):
    def __init__(self) -> None:
        super().__init__("proxy", "--port=0")

    def get(self, path: str) -> Json:
        return self.send("GET", path).json()

    def pods(self, namespace: str, label: str) -> list[Json]:
        pods = self.get(f"/api/v1/namespaces/{namespace}/pods?labelSelector={quote(label)}")["items"]
        return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]

    def write(self, method: str, path: str, body: Json, user: str | None) -> Answer:
        headers = {"Content-Type": "application/apply-patch+yaml" if method == "PATCH" else "application/json"}
        if user:
            headers["Impersonate-User"] = user
        return self.send(method, path, None if body is None else json.dumps(body), headers)

    def apply(self, manifest: Json, user: str | None) -> Answer:
        return self.write("PATCH", f"{location(manifest)}?fieldManager=sweep&force=true", manifest, user)


def collection(manifest: Json) -> str:
    version, kind = manifest["apiVersion"], manifest["kind"].lower()
    plural = re.sub(r"(?<!a)y$", "ie", kind) + ("es" if kind.endswith("s") else "s")
    root = f"/apis/{version}" if "/" in version else f"/api/{version}"
    namespace = manifest["metadata"].get("namespace")
    return f"{root}/namespaces/{namespace}/{plural}" if namespace else f"{root}/{plural}"


def location(manifest: Json) -> str:
    return f"{collection(manifest)}/{manifest['metadata']['name']}"


def wait_until(condition: Callable[[], object], seconds: float, pause: float = 0.1) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True
