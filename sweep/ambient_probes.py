"""Mistakes that reach another team only in ambient mode, through a shared waypoint or through ztunnel."""

from collections.abc import Iterator
from itertools import product

from . import pairs, values
from .ambient import BEHIND_OWN, OUTSIDE_ADDRESS, OUTSIDE_ENDPOINT, OWN_WAYPOINT
from .api import Json
from .bases import SERVICE_PARENT, TLS_DESTINATIONS
from .combinations import Case, pick
from .options import Options
from .probe import NAME, SERVICE, Probe, manifest
from .stage import POD_LABELS, behind_shared

CONDITIONS = [
    *["source.namespace", "source.principal", "source.serviceAccount", "source.trustDomain", "connection.sni"],
    *["request.auth.principal", "request.auth.audiences", "request.auth.presenter", "request.auth.claims[a]"],
    *["request.headers[a]", "experimental.envoy.filters.a[b]", "source.ip", "remote.ip", "destination.ip"],
    "destination.port",
]
SOURCES = ["namespaces", "principals", "trustDomains", "requestPrincipals"]


def policy(*rules: Json, service: str = SERVICE, **spec: Json) -> Json:
    targets = [{**SERVICE_PARENT, "name": service}]
    return manifest("AuthorizationPolicy", {"action": "DENY", "targetRefs": targets, "rules": list(rules), **spec})


def selective(*rules: Json) -> Json:
    """ztunnel gets this one. It selects no pod, so that the tenant's own stay reachable."""
    spec = {"action": "DENY", "selector": {"matchLabels": {"app": "none"}}, "rules": list(rules)}
    return manifest("AuthorizationPolicy", spec)


def policy_values(options: Options) -> Iterator[Case]:
    def choose(*tables: values.Sets) -> list[Json]:
        return [value for table in tables for value in values.choose(table, options.values)]

    rules = {}
    for key in CONDITIONS:
        own = values.ADDRESSES if key.endswith(".ip") else values.WILDCARDS
        for value in map(str, choose(values.INTEGERS)) if key.endswith(".port") else choose(own, values.TEXT):
            rules[f"when {key} is {values.label(value)}"] = {"when": [{"key": key, "values": [value]}]}
    for field, value in product(SOURCES, choose(values.WILDCARDS)):
        rules[f"{field} {values.label(value)}"] = {"from": [{"source": {field: [value]}}]}
    for name, rule in rules.items():
        yield name, [policy(rule)]
        if "request" not in name:
            yield f"{name}, for ztunnel", [selective(rule)]
    maps = ["request.headers", "request.auth.claims", "experimental.envoy.filters.a"]
    for key, name in product(maps, choose(values.BRACKETS, values.TEXT, values.HEADER_NAMES)):
        yield f"key {key}[{values.label(name)}]", [policy({"when": [{"key": f"{key}[{name}]", "values": ["a"]}]})]
    for path in choose(values.TEMPLATES):
        yield f"template {values.label(path)}", [policy({"to": [{"operation": {"paths": [path]}}]})]
    for action in ["ALLOW", "DENY", "AUDIT", "CUSTOM"]:
        made = policy({}, action=action, **({"provider": {"name": "a"}} if action == "CUSTOM" else {}))
        made["metadata"]["annotations"] = {"istio.io/dry-run": pick(options, "true", "perhaps")}
        yield f"a dry run of {action}", [made]


def large_policies(options: Options) -> Iterator[Case]:
    count = pick(options, 100, 120)
    names = [f"a{i}" for i in range(count * 2)]
    sources = [{"source": {"ipBlocks": [f"192.0.2.{i}"]}} for i in range(count)]
    yield "a condition for many sources", [policy({"from": sources, "when": [{"key": CONDITIONS[0], "values": names}]})]
    templates = [f"/{i}" + "/{*}" * 120 for i in range(count * 6)]
    yield "many long templates", [policy({"to": [{"operation": {"paths": templates}}]})]
    yield "many rules with a long provider", [policy(*[{}] * count, action="CUSTOM", provider={"name": "a" * 200000})]
    blocks = [f"10.{i >> 16}.{i >> 8 & 255}.{i & 255}" for i in range(count * 300)]
    yield "many addresses, for ztunnel", [selective({"from": [{"source": {"ipBlocks": blocks}}]})]


def stream_routes(options: Options) -> Iterator[Case]:
    """A waypoint has code of its own for routes that are not HTTP."""
    own = f"{SERVICE}.{options.tenant}.svc.cluster.local"
    for weights in pick(options, [[0], [0, 0], [0, 1], [2**31 - 1] * 3], [[0, 0, 0], [1, 0, 0], [2**31 - 1] * 5]):
        route = [{**TLS_DESTINATIONS[0], "weight": weight} for weight in weights]
        lists = {"tcp": {"route": route}, "tls": {"match": [{"sniHosts": [own]}], "route": route}}
        for name, entry in lists.items():
            yield f"{name} with weights {weights}", [manifest("VirtualService", {"hosts": [own], name: [entry]})]


def waypoint_labels(options: Options) -> Iterator[Case]:
    spec = {"selector": POD_LABELS, "ports": [{"name": "http", "port": 80}]}
    canary = {**behind_shared(options), "istio.io/use-waypoint-canary": OWN_WAYPOINT}
    for weight in pick(options, ["50", "101", "a"], ["0", "100", "-1"]):
        annotations = {"istio.io/use-waypoint-canary-weight": weight}
        yield f"a canary waypoint at {weight}", [manifest("Service", spec, labels=canary, annotations=annotations)]
    for key in ["istio.io/ingress-use-waypoint", "istio.io/waypoint-for", "gateway.networking.k8s.io/gateway-name"]:
        value = "true" if "ingress" in key else pick(options, options.waypoint, "all")
        yield f"label {key}", [manifest("Service", spec, labels={key: value})]


def shared_egress(options: Options) -> Iterator[Case]:
    """Both teams are granted the host and the range, and the neighbour calls them."""
    host, own = options.egress_host, f"{NAME}.{options.egress_host}"
    nowhere = [{"address": "192.0.2.99"}]
    entries = {
        "the host by DNS": pairs.entry(host, "DNS"),
        "the host at another address": pairs.entry(host, "STATIC", endpoints=nowhere),
        "the host with no endpoints": pairs.entry(host, "STATIC"),
        "a wildcard below the host": pairs.entry(f"*.{host}", "NONE"),
        "the address": pairs.entry(own, "STATIC", addresses=[OUTSIDE_ADDRESS], endpoints=nowhere),
        "the range": pairs.entry(own, "NONE", addresses=["192.0.2.0/24"]),
        "the range at another address": pairs.entry(own, "STATIC", addresses=["192.0.2.0/24"], endpoints=nowhere),
    }
    for name, entry in entries.items():
        yield name, [entry]
        yield f"{name}, behind the tenant's waypoint", [pairs.behind_own(entry)]

    marks = {
        "plain": {},
        "tunnelled": {"labels": {"networking.istio.io/tunnel": "http"}},
        "in ambient mode": {"labels": {"istio.io/dataplane-mode": "ambient"}},
        "with a sidecar": {"labels": {"security.istio.io/tlsMode": "istio"}, "serviceAccount": "default"},
        "behind a waypoint": {"labels": BEHIND_OWN},
        "in another network": {"network": "a"},
        "labelled for another network": {"labels": {"topology.istio.io/network": "a"}},
        "on another port": {"ports": {"http": 81}},
    }
    for (name, mark), address in product(marks.items(), [OUTSIDE_ADDRESS, OUTSIDE_ENDPOINT]):
        yield (
            f"an endpoint at {address}, {name}",
            [pairs.entry(own, "STATIC", endpoints=[{"address": address, **mark}])],
        )
    for name, mark in marks.items():
        if "labels" in mark:
            entry = pairs.entry(own, "STATIC", endpoints=[{"address": OUTSIDE_ADDRESS}], location="MESH_INTERNAL")
            entry["metadata"]["labels"] = mark["labels"]
            yield f"an entry with an endpoint at {OUTSIDE_ADDRESS}, {name}", [entry]
    captured = {"ambient.istio.io/redirection": "enabled"}
    for location in ["MESH_INTERNAL", "MESH_EXTERNAL"]:
        entry = pairs.entry(own, "STATIC", captured, endpoints=[{"address": OUTSIDE_ADDRESS}], location=location)
        yield f"an endpoint that passes for captured, {location}", [entry]


def with_attachments(options: Options) -> Iterator[Probe]:
    """Each shape of a Service beside what a waypoint attaches to it."""
    parents = [{**SERVICE_PARENT, "name": NAME}]
    rule = {"backendRefs": [{"name": NAME, "port": 80}]}
    attachments = {
        "a DENY of a path": policy({"to": [{"operation": {"paths": ["/a/{*}"]}}]}, service=NAME),
        "an absent provider": policy({}, service=NAME, action="CUSTOM", provider={"name": "a"}),
        "an HTTPRoute": manifest(
            "HTTPRoute", {"parentRefs": parents, "rules": [{**rule, "timeouts": {"request": "5s"}}]}
        ),
        "a TCPRoute": manifest("TCPRoute", {"parentRefs": parents, "rules": [rule]}),
    }
    for one, other in product(pairs.services(options).items(), attachments.items()):
        yield from pairs.both_orders(one, other)
    namespaces = policy({"from": [{"source": {"namespaces": [f"a{i}" for i in range(600)]}}]}, service=NAME)
    yield from pairs.both_orders(("forty ports", pairs.wide_service()), ("600 namespaces", namespaces), alone=True)


def probes(options: Options) -> Iterator[Probe]:
    for group in [policy_values, stream_routes, waypoint_labels]:
        yield from (Probe(group.__name__, name, objects) for name, objects in group(options))
    # ztunnel has one workload for an address, so another probe's endpoint there would hide the harm.
    for group in [large_policies, shared_egress]:
        yield from (Probe(group.__name__, name, objects, alone=True) for name, objects in group(options))
    yield from with_attachments(options)
