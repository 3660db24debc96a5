"""Puts the workloads and an estate's objects on the cluster, and waits until the proxies have them."""

import json
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from estate import Estate
from workloads import (
    CERTIFICATE,
    GATEWAY_API,
    INGRESS_NAMESPACE,
    INGRESS_PORTS,
    SERVICES,
    WORKLOADS,
    Json,
    deployment_manifest,
    manifest,
    namespace_manifests,
    service_manifest,
)

REPLACED_KINDS = [
    *(f"{kind}.networking.istio.io" for kind in ["gateways", "virtualservices", "destinationrules", "sidecars"]),
    *(f"{kind}.security.istio.io" for kind in ["authorizationpolicies", "peerauthentications"]),
    *(f"{kind}.{GATEWAY_API}" for kind in ["httproutes", "referencegrants"]),
]
DATED_KINDS = ["Gateway", "VirtualService", "DestinationRule", "Sidecar", "HTTPRoute", "PeerAuthentication"]


class ClusterError(Exception):
    pass


def identity(item: Json) -> tuple[str, str, str]:
    return item["kind"], item["metadata"]["namespace"], item["metadata"]["name"]


def tie_break(item: Json) -> tuple[str, str]:
    """Returns the key by which Istio orders objects that were created in the same second."""
    _, namespace, name = identity(item)
    return (namespace, name) if item["apiVersion"].startswith(GATEWAY_API) else (name, namespace)


def is_deployed_gateway(item: Json) -> bool:
    return item["kind"] == "Gateway" and item["apiVersion"].startswith(GATEWAY_API)


def waves(objects: list[Json]) -> list[list[Json]]:
    """Splits the objects so that no two that can compete by age are in one wave."""
    counts: Counter[str] = Counter()
    result: dict[int, list[Json]] = {}
    for item in objects:
        kind, namespace, _ = identity(item)
        group = f"{kind} {namespace}" if kind == "PeerAuthentication" else kind
        is_delegate = kind == "VirtualService" and "hosts" not in item["spec"]
        result.setdefault(counts[group], []).append(item)
        if kind in DATED_KINDS and not is_delegate:
            counts[group] += 1
    return list(result.values())


class Cluster:
    def __init__(self, command: list[str]) -> None:
        self.command = command

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        result = subprocess.run([*self.command, *arguments], input=stdin, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise ClusterError(f"kubectl {' '.join(arguments)}: {result.stderr.strip()}")
        return result.stdout

    def apply(self, objects: list[Json]) -> list[Json]:
        """Applies the objects in order, and returns them as stored."""
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        arguments = ["apply", "--server-side", "--force-conflicts", "--output=json", "--filename=-"]
        stored = json.loads(self.kubectl(*arguments, stdin=listed))
        return stored.get("items", [stored])

    def install_workloads(self, image: str) -> list[Json]:
        """Returns the manifests that every estate starts with."""
        program = {"pod.py": Path(__file__).with_name("pod.py").read_text()}
        support = []
        for workload in WORKLOADS:
            metadata = {"namespace": workload.namespace, "name": workload.app}
            support.append({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
            metadata = {"namespace": workload.namespace, "name": "program"}
            support.append({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": program})
        metadata = {"namespace": INGRESS_NAMESPACE, "name": CERTIFICATE}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": "kubernetes.io/tls"}
        workloads = [deployment_manifest(workload, image) for workload in WORKLOADS]
        workloads += map(service_manifest, SERVICES)
        self.apply([*namespace_manifests(), *support, secret | {"stringData": self_signed()}, *workloads])
        ingress = self.adopt_ingress()
        self.kubectl("wait", "deployments", "--all", "--all-namespaces", "--for=condition=Available", "--timeout=300s")
        return [*namespace_manifests(), *ingress, secret, *workloads]

    def adopt_ingress(self) -> list[Json]:
        """Sets the ports of the chart's gateway, and returns what bears on routing of its Deployment and Service."""
        where = ["ingress", f"--namespace={INGRESS_NAMESPACE}", "--output=json"]
        patch = json.dumps({"spec": {"ports": INGRESS_PORTS}})
        service = json.loads(self.kubectl("patch", "service", *where, "--type=merge", f"--patch={patch}"))["spec"]
        deployment = json.loads(self.kubectl("get", "deployment", *where))["spec"]
        pod = deployment["template"]["spec"]
        containers = [{key: container[key] for key in ["name", "image", "ports"]} for container in pod["containers"]]
        deployment["template"]["spec"] = {"serviceAccountName": pod["serviceAccountName"], "containers": containers}
        return [
            manifest(version, kind, INGRESS_NAMESPACE, "ingress", {key: spec[key] for key in keys})
            for version, kind, spec, keys in [
                ("apps/v1", "Deployment", deployment, ["selector", "template"]),
                ("v1", "Service", service, ["selector", "ports"]),
            ]
        ]

    def install_estate(self, estate: Estate, dated: bool) -> None:
        """Replaces the previous estate. With `dated`, the estate's objects get their creation times.

        Without it, they are created in the order of Istio's tie-break, as if all in the same second.
        """
        # A Gateway API Gateway is updated in place, which keeps its pod.
        keeps_gateway = any(map(is_deployed_gateway, estate.objects))
        kinds = REPLACED_KINDS if keeps_gateway else [*REPLACED_KINDS, f"gateways.{GATEWAY_API}"]
        self.kubectl("delete", ",".join(kinds), "--all", "--all-namespaces", "--wait=false")
        if dated:
            for wave in waves(estate.dice.sample(estate.objects, len(estate.objects))):
                times = {identity(item): item["metadata"]["creationTimestamp"] for item in self.apply(wave)}
                for item in wave:
                    if item["kind"] in DATED_KINDS:
                        item["metadata"]["creationTimestamp"] = times[identity(item)]
                time.sleep(1)
        else:
            self.apply(sorted(estate.objects, key=tie_break))
        gateway = ["wait", f"deployment/{estate.gateway_name}", f"--namespace={INGRESS_NAMESPACE}", "--timeout=180s"]
        self.kubectl(*gateway, "--for=create")
        self.kubectl(*gateway, "--for=condition=Available")

    def pushes(self) -> dict[str, Json]:
        """Returns, for each proxy and type of resource, what istiod last sent and what the proxy acknowledged."""
        request = ["pilot-discovery", "request", "GET", "/debug/syncz"]
        proxies = json.loads(self.kubectl("exec", "deployment/istiod", "--namespace=istio-system", "--", *request))
        return {f"{proxy['proxy']} {kind}": push for proxy in proxies for kind, push in proxy["resources"].items()}

    def await_proxies(self) -> dict[str, Json]:
        """Waits until istiod has stopped pushing and every push is acknowledged, and returns the pushes."""
        before = None
        for _ in range(40):
            time.sleep(2)
            pushes = self.pushes()
            if pushes == before:
                for name, push in pushes.items():
                    if push.get("lastError"):
                        raise ClusterError(f"{name} was rejected: {push['lastError']}")
                if all(push.get("sent") == push.get("acked") for push in pushes.values()):
                    return pushes
            before = pushes
        raise ClusterError("the proxies did not take their configuration")


def self_signed() -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=example.com"
        files = ["-keyout", "tls.key", "-out", "tls.crt"]
        subprocess.run([*request.split(), *files], cwd=folder, check=True, capture_output=True)
        return {path.name: path.read_text() for path in Path(folder).iterdir()}
