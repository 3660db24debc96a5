"""The ztunnel of the neighbour's node, seen through its admin port and its log."""

import json
from collections.abc import Iterator

from .api import Api, Json
from .pod import UNREACHABLE, Pod, Watched


class Ztunnel(Watched):
    def __init__(self, api: Api, namespace: str, neighbour: Pod) -> None:
        self.neighbour = neighbour.namespace
        super().__init__(api, "ztunnel", namespace, "app=ztunnel", neighbour.found["spec"]["nodeName"])

    def read(self, line: str) -> None:
        if "type=Nack" in line:
            self.complaints.append(f"rejects an update: {line.rpartition('error=')[2]}")
        elif "panicked at" in line:
            self.complaints.append(f"crashes: {line}")

    def has_mark(self, mark: str) -> bool:
        """Services and policies come in two streams, and each has a marker."""
        try:
            dump = json.loads(self.admin("/config_dump"))
        except UNREACHABLE:
            return False
        return all(mark in json.dumps(dump[part]) for part in ("services", "policies"))

    def heap(self) -> int:
        """ztunnel reports no heap, so the size of all that it holds stands in."""
        return len(self.admin("/config_dump"))

    def configuration(self) -> list[str]:
        dump = json.loads(self.admin("/config_dump"))
        return [json.dumps(dump[part]) for part in ("services", "workloads", "policies")]

    def holdings(self, configuration: list[str]) -> dict[str, str]:
        return dict(holdings(configuration, self.neighbour))


def holdings(configuration: list[str], namespace: str) -> Iterator[tuple[str, str]]:
    """One namespace's services, workloads and policies, but for the markers."""
    for kind, key, text in zip(
        ["service", "workload", "policy"], ["hostname", "uid", "name"], configuration, strict=True
    ):
        for each in json.loads(text):
            if each["namespace"] == namespace and "sweep-marker" not in each[key]:
                yield f"{kind} {each[key]}", json.dumps(unordered(each), sort_keys=True)


def unordered(value: Json) -> Json:
    """ztunnel keeps its lists as sets, in an order that changes."""
    if isinstance(value, dict):
        return {key: unordered(each) for key, each in value.items()}
    return sorted(map(unordered, value), key=json.dumps) if isinstance(value, list) else value
