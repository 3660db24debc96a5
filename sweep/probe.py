"""A probe, and what became of it."""

import json
import re
from dataclasses import dataclass, field

from .api import Json

# Each probe of a batch has a number, which replaces the N in these names, so that no two share a host.
NAME = "probe-N"
SERVICE = "slot-N"
LABEL = "demarc-sweep"
# Only proxies carry the requests, so kube-proxy is spared the sweep's many Services.
UNPROXIED = {"service.kubernetes.io/service-proxy-name": "none"}

VERSIONS = {
    "VirtualService": "networking.istio.io/v1",
    "DestinationRule": "networking.istio.io/v1",
    "ServiceEntry": "networking.istio.io/v1",
    "AuthorizationPolicy": "security.istio.io/v1",
    "HTTPRoute": "gateway.networking.k8s.io/v1",
    "GRPCRoute": "gateway.networking.k8s.io/v1",
    "TCPRoute": "gateway.networking.k8s.io/v1",
    "TLSRoute": "gateway.networking.k8s.io/v1",
    "ReferenceGrant": "gateway.networking.k8s.io/v1",
    "Ingress": "networking.k8s.io/v1",
    "Service": "v1",
}


def manifest(kind: str, spec: Json, name: str = NAME, **metadata: Json) -> Json:
    return {"apiVersion": VERSIONS[kind], "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


@dataclass
class Probe:
    field_name: str
    value_name: str
    objects: list[Json]
    # It takes something of which there is only one, such as a gateway's port, so a batch holds one such probe.
    exclusive: bool = False
    # It is large, or likely to do harm, so it gets a push of its own.
    alone: bool = False

    refused_by: str | None = None
    message: str = ""
    # The rules that only warned.
    warned: list[str] = field(default_factory=list)
    reached: bool = False
    harms: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.field_name}: {self.value_name}"

    @property
    def content(self) -> str:
        return json.dumps(self.objects, sort_keys=True)

    def manifests(self, namespace: str, slot: int) -> list[Json]:
        text = re.sub(r"(?i)(probe|slot)-N", rf"\g<1>-{slot}", self.content)
        manifests = json.loads(text)
        for each in manifests:
            each["metadata"]["namespace"] = namespace
            each["metadata"].setdefault("labels", {}).update({LABEL: "probe", **UNPROXIED})
        return manifests


def distinct(probes: list[Probe]) -> list[Probe]:
    """Taking a field away, or giving it its plain value, often makes an object that is tried already."""
    first: dict[str, Probe] = {}
    for probe in probes:
        first.setdefault(probe.content, probe)
    return list(first.values())
