"""The namespaces, workloads and Services that every estate shares."""

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

GATEWAY_API = "gateway.networking.k8s.io"
NETWORKING = "networking.istio.io/v1"
SECURITY = "security.istio.io/v1"

INGRESS_NAMESPACE = "istio-ingress"
INGRESS_PORTS = [
    {"name": "status-port", "port": 15021, "targetPort": 15021},
    {"name": "http2", "port": 80, "targetPort": 8080},
    {"name": "https", "port": 443, "targetPort": 8443},
    {"name": "http-partners", "port": 8000, "targetPort": 8000},
]
CERTIFICATE = "example-tls"

NAMESPACES = {
    "istio-system": {},
    INGRESS_NAMESPACE: {},
    "shop": {"istio-injection": "enabled", "team": "shop", "exposure": "public"},
    "payments": {"istio-injection": "enabled", "team": "payments", "exposure": "public"},
    "catalog": {"istio-injection": "enabled", "team": "catalog"},
    "legacy": {"team": "shop"},
}
TEAMS = ["shop", "payments", "catalog"]


@dataclass(frozen=True)
class Workload:
    namespace: str
    name: str
    app: str
    version: str = "v1"
    opts_out: bool = False

    @property
    def title(self) -> str:
        return f"Deployment {self.namespace}/{self.name}"

    @property
    def has_sidecar(self) -> bool:
        return "istio-injection" in NAMESPACES[self.namespace] and not self.opts_out


@dataclass(frozen=True)
class Service:
    namespace: str
    name: str
    app: str
    # Each port with its target port.
    ports: tuple[tuple[int, int | str], ...]
    version: str | None = None

    @property
    def host(self) -> str:
        return f"{self.name}.{self.namespace}.svc.cluster.local"

    @property
    def numbers(self) -> list[int]:
        return [port for port, _ in self.ports]


OUTSIDER = Workload("legacy", "batch", "batch")
WORKLOADS = [
    Workload("shop", "web-v1", "web"),
    Workload("shop", "web-v2", "web", version="v2"),
    Workload("shop", "cart", "cart"),
    Workload("shop", "report", "report", opts_out=True),
    Workload("payments", "pay", "pay"),
    Workload("catalog", "items", "items"),
    OUTSIDER,
]

WEB = Service("shop", "web", "web", ((80, 8080), (9090, 9090)))
WEB_V1 = Service("shop", "web-v1", "web", ((80, 8080),), version="v1")
WEB_V2 = Service("shop", "web-v2", "web", ((80, 8080),), version="v2")
CART = Service("shop", "cart", "cart", ((8080, 8080),))
PAY = Service("payments", "pay", "pay", ((80, "http"), (9000, 9090)))
ITEMS = Service("catalog", "items", "items", ((80, 8080),))
BATCH = Service("legacy", "batch", "batch", ((80, 8080),))
SERVICES = [WEB, WEB_V1, WEB_V2, CART, PAY, ITEMS, BATCH]
# One Service for each app that has a sidecar.
MESHED = [WEB, CART, PAY, ITEMS]


def manifest(api_version: str, kind: str, namespace: str, name: str, spec: Json) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace, "name": name}, "spec": spec}


def services_in(namespace: str) -> list[Service]:
    return [service for service in SERVICES if service.namespace == namespace]


def namespace_manifests() -> list[Json]:
    return [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}
        for name, labels in NAMESPACES.items()
    ]


def deployment_manifest(workload: Workload, image: str) -> Json:
    labels = {"app": workload.app, "version": workload.version}
    opt_out = {"sidecar.istio.io/inject": "false"} if workload.opts_out else {}
    container = {
        "name": "app",
        "image": image,
        "command": ["python3", "/app/pod.py", "serve", workload.title],
        "ports": [{"name": "http", "containerPort": 8080}, {"name": "http-admin", "containerPort": 9090}],
        "volumeMounts": [{"name": "program", "mountPath": "/app"}],
    }
    pod = {
        "serviceAccountName": workload.app,
        "containers": [container],
        "volumes": [{"name": "program", "configMap": {"name": "program"}}],
    }
    template = {"metadata": {"labels": labels | opt_out}, "spec": pod}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    return manifest("apps/v1", "Deployment", workload.namespace, workload.name, spec)


def service_manifest(service: Service) -> Json:
    selector = {"app": service.app} | ({"version": service.version} if service.version else {})
    ports = [
        {"name": name, "port": port, "targetPort": target}
        for name, (port, target) in zip(["http", "http-admin"], service.ports, strict=False)
    ]
    return manifest("v1", "Service", service.namespace, service.name, {"selector": selector, "ports": ports})
