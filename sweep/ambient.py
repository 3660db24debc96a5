"""What the sweep sets up besides in ambient mode: two waypoints, and a server that stands for an outside host."""

from .api import Json
from .options import Options
from .probe import manifest
from .stage import MARKER_PORT, POD_LABELS, SERVICE_PORTS, behind_shared, service, workload

OWN_WAYPOINT = "sweep-own"
BEHIND_OWN = {"istio.io/use-waypoint": OWN_WAYPOINT}
# The neighbour calls the first address as it is, and the second as the egress host. Both teams are granted both.
OUTSIDE_ADDRESS, OUTSIDE_ENDPOINT = "192.0.2.1", "192.0.2.10"
GUARDED = "sweep-guarded"


def waypoint(namespace: str, name: str, callers: str) -> Json:
    listener = {"name": "mesh", "port": 15008, "protocol": "HBONE", "allowedRoutes": {"namespaces": {"from": callers}}}
    return {
        "apiVersion": "gateway.networking.k8s.io/v1",
        "kind": "Gateway",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"gatewayClassName": "istio-waypoint", "listeners": [listener]},
    }


def platform(options: Options) -> list[Json]:
    """ztunnel knows nothing of a Service's external addresses, so to the mesh this server is outside the cluster."""
    spec = {"selector": POD_LABELS, "ports": [{"port": 80}], "externalIPs": [OUTSIDE_ADDRESS, OUTSIDE_ENDPOINT]}
    return [
        waypoint(options.waypoint_namespace, options.waypoint, "All"),
        waypoint(options.tenant, OWN_WAYPOINT, "Same"),
        workload(options, options.waypoint_namespace, answer=options.neighbour, name="sweep-outside"),
        manifest("Service", spec, "sweep-outside", namespace=options.waypoint_namespace),
    ]


def teams(options: Options) -> list[Json]:
    ports = [{"name": "http", "number": 80, "protocol": "HTTP"}]
    egress = {
        "hosts": [options.egress_host],
        "exportTo": ["."],
        "resolution": "STATIC",
        "ports": ports,
        "endpoints": [{"address": OUTSIDE_ENDPOINT}],
    }
    callers = {
        "targetRefs": [{"group": "", "kind": "Service", "name": GUARDED}],
        "rules": [{"from": [{"source": {"namespaces": [options.neighbour]}}]}],
    }
    route = {"hosts": [GUARDED], "http": [{"timeout": "5s", "route": [{"destination": {"host": GUARDED}}]}]}
    return [
        service(options.tenant, "sweep-marker", {"http": MARKER_PORT}, BEHIND_OWN),
        service(options.neighbour, GUARDED, SERVICE_PORTS, behind_shared(options)),
        manifest("AuthorizationPolicy", callers, GUARDED, namespace=options.neighbour),
        manifest("VirtualService", route, GUARDED, namespace=options.neighbour),
        manifest("ServiceEntry", egress, "sweep-outside", namespace=options.neighbour),
    ]


def markers(options: Options, mark: str) -> list[Json]:
    """One for the tenant's own waypoint, and two for ztunnel. The shared waypoint gets the sidecars' route."""
    subsets = {"host": "sweep-marker", "subsets": [{"name": mark, "labels": POD_LABELS}]}
    entry = {
        "hosts": [options.neighbour_wildcard.replace("*", "sweep-marker")],
        "exportTo": ["."],
        "resolution": "STATIC",
        "ports": [{"name": "tcp", "number": MARKER_PORT, "protocol": "TCP"}],
        "subjectAltNames": [mark],
    }
    policy = {
        "action": "DENY",
        "selector": {"matchLabels": POD_LABELS},
        "rules": [{"from": [{"source": {"namespaces": [mark]}}]}],
    }
    return [
        manifest("DestinationRule", subsets, "sweep-marker", namespace=options.tenant),
        manifest("ServiceEntry", entry, "sweep-marker", namespace=options.neighbour),
        manifest("AuthorizationPolicy", policy, "sweep-marker", namespace=options.neighbour),
    ]
