"""What the sweep sets up: two teams' pods, two gateways, and the neighbour's routes and egress."""

from .api import Json
from .options import Options
from .probe import UNPROXIED, manifest

SLOTS = 16
HTTP_PORT, TLS_PORT, TCP_PORT, NEIGHBOUR_TCP_PORT, MARKER_PORT = 8080, 8443, 9000, 9001, 8099
# The ports of the neighbour's egress.
WILDCARD_PORT, DATABASE_PORT = 443, 5432
SERVICE_PORTS = {"http": 80, "tls": TLS_PORT, "tcp": TCP_PORT}
POD_LABELS = {"app": "sweep"}
# On a pod's loopback address, /cgi-bin/call?HOST makes a request from that pod. It is far cheaper than `kubectl exec`.
CALLER_PORT = 8098
CALLER = """#!/bin/sh
echo Content-Type: text/plain
echo
timeout 5 wget -qO- "http://$QUERY_STRING/" 2>&1
"""


def namespaces(options: Options) -> list[Json]:
    """In ambient mode the tenant's whole namespace is behind the shared waypoint, and so is each probe."""
    labels = dict.fromkeys([options.tenant, options.neighbour], {"istio-injection": "enabled"})
    if options.is_ambient:
        ambient = {"istio.io/dataplane-mode": "ambient"}
        labels = {
            options.waypoint_namespace: {},
            options.tenant: ambient | behind_shared(options),
            options.neighbour: ambient,
        }
    return [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels[name]}} for name in labels
    ]


def behind_shared(options: Options) -> dict[str, str]:
    if not options.is_ambient:
        return {}
    return {"istio.io/use-waypoint": options.waypoint, "istio.io/use-waypoint-namespace": options.waypoint_namespace}


def gateways(options: Options) -> list[Json]:
    ports = [
        (HTTP_PORT, "HTTP"),
        (TLS_PORT, "TLS"),
        (TCP_PORT, "TCP"),
        (NEIGHBOUR_TCP_PORT, "TCP"),
        (MARKER_PORT, "HTTP"),
    ]
    servers, listeners = [], []
    for number, protocol in ports:
        name = f"{protocol.lower()}-{number}"
        server = {"port": {"number": number, "name": name, "protocol": protocol}, "hosts": ["*"]}
        listener = {
            "name": name,
            "port": number,
            "protocol": protocol,
            "allowedRoutes": {"namespaces": {"from": "All"}},
        }
        if protocol == "TLS":
            server["tls"], listener["tls"] = {"mode": "PASSTHROUGH"}, {"mode": "Passthrough"}
        if number in (NEIGHBOUR_TCP_PORT, MARKER_PORT):
            server["hosts"] = [f"{options.neighbour}/*"]
            selector = {"matchLabels": {"kubernetes.io/metadata.name": options.neighbour}}
            listener["allowedRoutes"] = {"namespaces": {"from": "Selector", "selector": selector}}
        servers.append(server)
        listeners.append(listener)
    key, _, value = options.gateway_label.partition("=")
    return [
        {
            "apiVersion": "networking.istio.io/v1",
            "kind": "Gateway",
            "metadata": {"name": options.gateway, "namespace": options.gateway_namespace},
            "spec": {"selector": {key: value}, "servers": servers},
        },
        {
            "apiVersion": "gateway.networking.k8s.io/v1",
            "kind": "Gateway",
            "metadata": {
                "name": options.api_gateway,
                "namespace": options.gateway_namespace,
                "annotations": {"networking.istio.io/service-type": "ClusterIP"},
            },
            "spec": {"gatewayClassName": "istio", "listeners": listeners},
        },
    ]


def ingress_class() -> Json:
    return {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "IngressClass",
        "metadata": {"name": "istio"},
        "spec": {"controller": "istio.io/ingress-controller"},
    }


def quiet_sidecar(options: Options) -> Json:
    """istiod works on a private object only for a proxy that imports it. The tenant's is spared all other pushes."""
    hosts = [f"./*.{options.egress_host}", f"{options.neighbour}/sweep-marker.{options.neighbour}.svc.cluster.local"]
    return {
        "apiVersion": "networking.istio.io/v1",
        "kind": "Sidecar",
        "metadata": {"name": "sweep", "namespace": options.tenant},
        "spec": {
            "workloadSelector": {"labels": POD_LABELS},
            "egress": [{"hosts": hosts}],
            "outboundTrafficPolicy": {"mode": "REGISTRY_ONLY"},
        },
    }


def gateway_name(options: Options) -> str:
    return f"{options.gateway_namespace}/{options.gateway}"


def gateway_parent(options: Options, port: int) -> Json:
    return {"name": options.api_gateway, "namespace": options.gateway_namespace, "port": port}


def workload(options: Options, namespace: str, answer: str, name: str = "sweep") -> Json:
    steps = [
        "mkdir -p /tmp/www /tmp/caller/cgi-bin",
        f"echo {answer} >/tmp/www/index.html",
        'echo "$0" >/tmp/caller/cgi-bin/call',
        "chmod +x /tmp/caller/cgi-bin/call",
        f"httpd -p 127.0.0.1:{CALLER_PORT} -h /tmp/caller",
        f"exec httpd -f -p {SERVICE_PORTS['http']} -h /tmp/www",
    ]
    container = {"name": "app", "image": options.image, "command": ["sh", "-c", " && ".join(steps), CALLER]}
    pod = {"metadata": {"labels": POD_LABELS}, "spec": {"terminationGracePeriodSeconds": 1, "containers": [container]}}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"selector": {"matchLabels": POD_LABELS}, "template": pod},
    }


def service(namespace: str, name: str, ports: dict[str, int], labels: Json = None) -> Json:
    spec = {"selector": POD_LABELS, "ports": [{"name": name, "port": port} for name, port in ports.items()]}
    return manifest("Service", spec, name, namespace=namespace, labels=UNPROXIED | (labels or {}))


def tenant(options: Options) -> list[Json]:
    slots = [service(options.tenant, f"slot-{slot}", SERVICE_PORTS) for slot in range(SLOTS)]
    return [workload(options, options.tenant, answer=options.tenant), *slots]


def neighbour(options: Options) -> list[Json]:
    hosts = [options.neighbour_host]

    def own(kind: str, name: str, spec: Json) -> Json:
        return manifest(kind, spec, name, namespace=options.neighbour)

    def route(port: int) -> Json:
        return [{"destination": {"host": "sweep", "port": {"number": port}}}]

    def attached(port: int, backend_port: int, **rule: Json) -> Json:
        backends = [{"name": "sweep", "port": backend_port}]
        return {"parentRefs": [gateway_parent(options, port)], "rules": [{"backendRefs": backends, **rule}]}

    def egress(host: str, resolution: str, number: int, protocol: str) -> Json:
        ports = [{"number": number, "name": protocol.lower(), "protocol": protocol}]
        return {"hosts": [host], "exportTo": ["."], "resolution": resolution, "ports": ports}

    routes = {
        "hosts": hosts,
        "gateways": [gateway_name(options)],
        "http": [{"match": [{"port": HTTP_PORT}], "timeout": "5s", "route": route(80)}],
        "tls": [{"match": [{"port": TLS_PORT, "sniHosts": hosts}], "route": route(TLS_PORT)}],
        "tcp": [{"match": [{"port": NEIGHBOUR_TCP_PORT}], "route": route(TCP_PORT)}],
    }
    return [
        workload(options, options.neighbour, answer=options.neighbour),
        service(options.neighbour, "sweep", SERVICE_PORTS),
        service(options.neighbour, "sweep-marker", {"http": MARKER_PORT}, behind_shared(options)),
        own("VirtualService", "sweep", routes),
        own("HTTPRoute", "sweep", {"hostnames": hosts, **attached(HTTP_PORT, 80, timeouts={"request": "5s"})}),
        own("TLSRoute", "sweep", {"hostnames": hosts, **attached(TLS_PORT, TLS_PORT)}),
        own("TCPRoute", "sweep", attached(NEIGHBOUR_TCP_PORT, TCP_PORT)),
        own("ServiceEntry", "sweep-wildcard", egress(options.neighbour_wildcard, "NONE", WILDCARD_PORT, "TLS")),
        own("ServiceEntry", "sweep-database", egress(options.neighbour_egress_host, "DNS", DATABASE_PORT, "TCP")),
    ]


def markers(options: Options, mark: str) -> list[Json]:
    """Routes that put `mark` into a small table of each proxy. A proxy that holds it has had every earlier write."""
    istio = {
        "hosts": ["sweep-marker", options.neighbour_host],
        "gateways": ["mesh", gateway_name(options)],
        "http": [{"match": [{"port": MARKER_PORT, "uri": {"exact": f"/{mark}"}}], "directResponse": {"status": 200}}],
    }
    gateway_api = {
        "hostnames": [options.neighbour_host],
        "parentRefs": [gateway_parent(options, MARKER_PORT)],
        "rules": [{"matches": [{"path": {"type": "Exact", "value": f"/{mark}"}}]}],
    }
    return [
        manifest(kind, spec, "sweep-marker", namespace=options.neighbour)
        for kind, spec in [("VirtualService", istio), ("HTTPRoute", gateway_api)]
    ]
