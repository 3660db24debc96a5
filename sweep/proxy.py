"""A pod's Envoy, seen through its admin port and its log."""

import json
import re
from collections.abc import Iterator

from .pod import UNREACHABLE, Watched
from .stage import MARKER_PORT


class Proxy(Watched):
    """A sidecar or a gateway."""

    marked = f"dynamic_route_configs&name_regex=.*{MARKER_PORT}"
    rejected, resource = "", ""

    def read(self, line: str) -> None:
        """Where a constraint fails, Envoy logs the whole resource between the rejection and its reason."""
        if found := re.search(r"config for \S+\.(\w+) rejected: (.*)", line):
            self.rejected, self.resource = found[1], ""
            self.complaints.append(f"rejects a {self.rejected}: {found[2]}")
        elif "lds: listener" in line and "rejected" in line:
            self.rejected, self.resource = "Listener", line.split("'")[1]
        elif line.startswith("name: ") and not self.resource:
            self.resource = line.removeprefix("name: ")
        elif line.startswith(": Proto constraint validation failed"):
            self.complaints.append(f"rejects the {self.rejected} {self.resource}: {line.rpartition('caused by ')[2]}")
        elif "Envoy exited" in line or "Caught " in line:
            self.complaints.append(f"crashes: {line}")

    def complaint(self) -> str:
        """The first one that gives a reason."""
        reasoned = (each for each in self.complaints if not re.search(r": goo\.gle/\w+$", each))
        return next(reasoned, self.complaints[0])

    def has_mark(self, mark: str) -> bool:
        try:
            return mark in self.admin(f"/config_dump?resource={self.marked}")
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

    def holdings(self, configuration: list[str]) -> dict[str, str]:
        return dict(holdings(configuration))


class Waypoint(Proxy):
    """Its routes are inside its listener, so the mark shows that it has taken that too."""

    marked = f"static_route_configs&name_regex=.*{MARKER_PORT}.*"


class OwnWaypoint(Proxy):
    """The tenant may break the listener of its own waypoint, so the mark is in a cluster."""

    marked = f"dynamic_active_clusters&mask=cluster.name&name_regex=.*{MARKER_PORT}.*"


def holdings(configuration: list[str]) -> Iterator[tuple[str, str]]:
    """The name and content of each filter chain, virtual host and cluster."""
    listeners, tables, clusters = (json.loads(text).get("configs", []) for text in configuration)
    for entry in listeners:
        listener = entry.get("active_state", {}).get("listener", {})
        for chain in [*listener.get("filter_chains", []), listener.get("default_filter_chain", {})]:
            # A waypoint has a chain for each port of a service, with its routes and its policies.
            name = chain.get("name", "")
            if name.startswith("inbound-vip|") and f"|{MARKER_PORT}|" not in name:
                yield f"chain {name}", json.dumps(chain, sort_keys=True)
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
        if f"|{MARKER_PORT}|" not in cluster["name"]:
            yield f"cluster {cluster['name']}", json.dumps(cluster, sort_keys=True)
