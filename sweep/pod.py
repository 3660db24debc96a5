"""A pod that the sweep watches, through its log and its ports."""

import contextlib
import http.client
import threading
import time

from .api import Answer, Api, Json, SweepError, Tunnel, wait_until

UNREACHABLE = (OSError, http.client.HTTPException)


def is_ready(pod: Json) -> bool:
    conditions = pod["status"].get("conditions", [])
    return any(each["type"] == "Ready" and each["status"] == "True" for each in conditions)


def containers(pod: Json) -> list[Json]:
    return pod["status"].get("containerStatuses", [])


def restart_count(pod: Json) -> int:
    return sum(each["restartCount"] for each in containers(pod))


class Pod:
    def __init__(self, api: Api, name: str, namespace: str, label: str, node: str | None = None) -> None:
        self.api, self.name, self.namespace, self.label, self.node = api, name, namespace, label, node
        self.tunnels: dict[int, Tunnel] = {}
        self.attach()

    def ready_pods(self) -> list[Json]:
        pods = filter(is_ready, self.api.pods(self.namespace, self.label))
        return [pod for pod in pods if self.node in (None, pod["spec"]["nodeName"])]

    def attach(self) -> None:
        if not wait_until(self.ready_pods, 600, pause=1):
            raise SweepError(f"No pod with the label {self.label} became ready in {self.namespace}.")
        self.found = self.ready_pods()[0]
        self.pod = self.found["metadata"]["name"]

    @property
    def path(self) -> str:
        return f"/api/v1/namespaces/{self.namespace}/pods/{self.pod}"

    def get(self, port: int, path: str, headers: dict[str, str] | None = None) -> Answer:
        if port not in self.tunnels:
            self.tunnels[port] = Tunnel("port-forward", "-n", self.namespace, self.pod, f":{port}")
        tunnel = self.tunnels[port]
        try:
            return tunnel.send("GET", path, headers=headers)
        except UNREACHABLE:
            self.tunnels.pop(port, tunnel).close()
            raise

    def close(self) -> None:
        while self.tunnels:
            self.tunnels.popitem()[1].close()


class Watched(Pod):
    """A pod with a proxy. A subclass says how to read that proxy's log and its configuration."""

    def __init__(self, api: Api, name: str, namespace: str, label: str, node: str | None = None) -> None:
        super().__init__(api, name, namespace, label, node)
        # Istio's proxies keep no count of rejected route tables, so the log is the only witness.
        self.complaints: list[str] = []
        self.last_line = 0.0
        threading.Thread(target=self.follow_log, daemon=True).start()

    def follow_log(self) -> None:
        """A pod's replacement is read from its start, since it may have had a probe before its log is followed."""
        followed = self.path
        while True:
            tail = "&tailLines=0" if followed == self.path else ""
            followed = self.path
            with contextlib.suppress(*UNREACHABLE):
                connection = http.client.HTTPConnection("127.0.0.1", self.api.port)
                connection.request("GET", f"{followed}/log?container=istio-proxy&follow=true{tail}")
                for line in connection.getresponse():
                    self.last_line = time.monotonic()
                    self.read(line.decode(errors="replace").partition("\tthread=")[0].strip())
            time.sleep(1)

    def is_quiet(self) -> bool:
        return time.monotonic() - self.last_line > 0.3

    def complaint(self) -> str:
        return self.complaints[0]

    def has_crashed(self) -> bool:
        if any(each.startswith("crashes") for each in self.complaints):
            return True
        pod = self.api.get(self.path)
        has_ended = any("running" not in each["state"] for each in containers(pod))
        return has_ended or restart_count(pod) > restart_count(self.found)

    def replace(self, user: str | None) -> None:
        """The kubelet waits up to five minutes to restart a container that keeps crashing."""
        self.api.write("DELETE", f"{self.path}?gracePeriodSeconds=1", None, user).json()
        self.close()
        self.attach()

    def admin(self, path: str) -> str:
        return self.get(15000, path).text

    def read(self, line: str) -> None:
        """Adds to `complaints` what a line of the log says."""
        raise NotImplementedError

    def has_mark(self, mark: str) -> bool:
        raise NotImplementedError

    def heap(self) -> int:
        raise NotImplementedError

    def is_warming(self) -> bool:
        return False

    def configuration(self) -> list[str]:
        raise NotImplementedError

    def holdings(self, configuration: list[str]) -> dict[str, str]:
        """The name and content of each part that a probe must leave alone, unless it is the tenant's."""
        raise NotImplementedError
