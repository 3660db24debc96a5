"""A pod's Envoy, seen through its admin port and its log."""

import contextlib
import http.client
import json
import re
import threading
import time
from collections.abc import Iterator

from .api import Answer, Api, Json, SweepError, Tunnel, wait_until
from .stage import MARKER_PORT

UNREACHABLE = (OSError, http.client.HTTPException)


def is_ready(pod: Json) -> bool:
    conditions = pod["status"].get("conditions", [])
    return any(each["type"] == "Ready" and each["status"] == "True" for each in conditions)


class Proxy:
    def __init__(self, api: Api, name: str, namespace: str, label: str) -> None:
        if not wait_until(lambda: any(map(is_ready, api.pods(namespace, label))), 600, pause=2):
            raise SweepError(f"No pod with the label {label} became ready in {namespace}.")
        self.api, self.name, self.namespace = api, name, namespace
        self.pod = next(filter(is_ready, api.pods(namespace, label)))["metadata"]["name"]
        self.tunnels: dict[int, Tunnel] = {}
        # Istio's proxies keep no count of rejected route tables, so the log is the only witness.
        self.complaints: list[str] = []
        self.rejected, self.resource, self.last_line = "", "", 0.0
        threading.Thread(target=self.follow_log, daemon=True).start()

    def follow_log(self) -> None:
        path = f"/api/v1/namespaces/{self.namespace}/pods/{self.pod}/log?container=istio-proxy&follow=true&tailLines=0"
        while True:
            with contextlib.suppress(*UNREACHABLE):
                connection = http.client.HTTPConnection("127.0.0.1", self.api.port)
                connection.request("GET", path)
                for line in connection.getresponse():
                    self.read(line.decode(errors="replace").partition("\tthread=")[0].strip())
            time.sleep(1)

    def read(self, line: str) -> None:
        """Where a constraint fails, Envoy logs the whole resource between the rejection and its reason."""
        self.last_line = time.monotonic()
        if found := re.search(r"config for \S+\.(\w+) rejected: (.*)", line):
            self.rejected, self.resource = found[1], ""
            self.complaints.append(f"rejects a {self.rejected}: {found[2]}")
        elif line.startswith("name: ") and not self.resource:
            self.resource = line.removeprefix("name: ")
        elif line.startswith(": Proto constraint validation failed"):
            self.complaints.append(f"rejects the {self.rejected} {self.resource}: {line.rpartition('caused by ')[2]}")
        elif "Envoy exited" in line or "Caught " in line:
            self.complaints.append(f"crashes: {line}")

    def is_quiet(self) -> bool:
        return time.monotonic() - self.last_line > 0.3

    def complaint(self) -> str:
        """The first one that gives a reason."""
        reasoned = (each for each in self.complaints if not re.fullmatch(r"rejects a \w+: goo\.gle/\w+", each))
        return next(reasoned, self.complaints[0])

    def get(self, port: int, path: str, headers: dict[str, str] | None = None) -> Answer:
        if port not in self.tunnels:
            self.tunnels[port] = Tunnel("port-forward", "-n", self.namespace, self.pod, f":{port}")
        try:
            return self.tunnels[port].send("GET", path, headers=headers)
        except UNREACHABLE:
            self.tunnels.pop(port).close()
            raise

    def admin(self, path: str) -> str:
        return self.get(15000, path).text

    def has_mark(self, mark: str) -> bool:
        try:
            return mark in self.admin(f"/config_dump?resource=dynamic_route_configs&name_regex=.*{MARKER_PORT}")
        except UNREACHABLE:
            return False

    def heap(self) -> int:
        return int(json.loads(self.admin("/memory"))["allocated"])

    def is_warming(self) -> bool:
        """A cluster that waits for something holds back every later update of clusters."""
        return "cluster" in self.admin("/config_dump?resource=dynamic_warming_clusters&mask=cluster.name")

    def configuration(self) -> list[str]:
        """Its listeners but for the two virtual ones, its route tables, and the name and origin of each cluster."""
        resources = [
            "dynamic_listeners&mask=active_state&name_regex=[^v].*",
            "dynamic_route_configs",
            "dynamic_active_clusters&mask=cluster.name,cluster.metadata",
        ]
        return [self.admin(f"/config_dump?resource={resource}") for resource in resources]

    def close(self) -> None:
        while self.tunnels:
            self.tunnels.popitem()[1].close()


def holdings(configuration: list[str]) -> Iterator[tuple[str, str]]:
    """The name and content of each filter chain, virtual host and cluster."""
    listeners, tables, clusters = (json.loads(text).get("configs", []) for text in configuration)
    for entry in listeners:
        listener = entry.get("active_state", {}).get("listener", {})
        for chain in [*listener.get("filter_chains", []), listener.get("default_filter_chain", {})]:
            names = chain.get("filter_chain_match", {}).get("server_names", "")
            for each in chain.get("filters", []):
                settings = each.get("typed_config", {})
                if target := settings.get("cluster") or settings.get("rds", {}).get("route_config_name"):
                    yield f"listener {listener['name']} {names} to {target}", ""
    for table in (entry["route_config"] for entry in tables):
        if not table["name"].endswith(str(MARKER_PORT)):
            for host in table.get("virtual_hosts", []):
                # A gateway's table has a black hole only while it has nothing else.
                if not host["name"].startswith("blackhole:"):
                    yield f"host {host['name']} of table {table['name']}", json.dumps(host, sort_keys=True)
    for cluster in (entry["cluster"] for entry in clusters):
        yield f"cluster {cluster['name']}", json.dumps(cluster, sort_keys=True)
