"""Each shape of one kind beside each shape of a related kind, on one host and in both orders."""

from collections.abc import Iterator
from itertools import product

from .ambient import BEHIND_OWN
from .api import Json
from .options import Options
from .probe import NAME, Probe, manifest
from .stage import DATABASE_PORT, POD_LABELS, WILDCARD_PORT

Shapes = dict[str, Json]

PRIVATE = {"exportTo": ["."]}
PREFER_CLOSE = {"networking.istio.io/traffic-distribution": "PreferClose"}
REGION = "topology.kubernetes.io/region"
OUTLIERS = {"outlierDetection": {"consecutive5xxErrors": 4}}
PRIORITIES = {"loadBalancer": {"localityLbSetting": {"failoverPriority": [REGION]}}}
FAILOVER = {"localityLbSetting": {"failover": [{"from": "north", "to": "south"}]}}
SHARES = {"localityLbSetting": {"distribute": [{"from": "*", "to": {"north/*": 70, "south/*": 30}}]}}
RING = {"consistentHash": {"httpHeaderName": "a", "ringHash": {"minimumRingSize": 1024}}}

POLICIES: Shapes = {
    "outlierDetection": OUTLIERS,
    "outlierDetection on a port": {"portLevelSettings": [{"port": {"number": 80}, **OUTLIERS}]},
    "failover": {"loadBalancer": FAILOVER, **OUTLIERS},
    "failoverPriority": {**PRIORITIES, **OUTLIERS},
    "distribute": {"loadBalancer": SHARES},
    "consistentHash": {"loadBalancer": RING},
    "warmup": {"loadBalancer": {"simple": "ROUND_ROBIN", "warmup": {"duration": "30s"}}},
    "h2UpgradePolicy": {"connectionPool": {"http": {"h2UpgradePolicy": "UPGRADE"}}},
    "ISTIO_MUTUAL": {"tls": {"mode": "ISTIO_MUTUAL"}},
}
SUBSETS = [{"name": "a", "labels": POD_LABELS}, {"name": "b", "labels": {"app": "none"}, "trafficPolicy": OUTLIERS}]
RULES: Shapes = {**{name: {"trafficPolicy": each} for name, each in POLICIES.items()}, "subsets": {"subsets": SUBSETS}}


def entries(options: Options) -> Shapes:
    """The addresses are from a range that is reserved for examples, and nothing calls them."""
    host = f"{NAME}.{options.egress_host}"
    names, addresses = [f"a.{host}", f"b.{host}"], ["192.0.2.1", "192.0.2.2"]
    localities = [{"locality": "north/a"}, {"locality": "south/a"}]
    regions = [{"labels": {REGION: "north", **POD_LABELS}}, {"labels": {REGION: "south"}}]
    labelled = [{"labels": {"topology.istio.io/locality": name}} for name in ("north.a", "south.a")]
    draining = [{"labels": {"istio.io/draining": "true"}}, {}]
    spread = endpoints(names, localities)
    return {
        "DNS": entry(host, "DNS"),
        "DNS_ROUND_ROBIN": entry(host, "DNS_ROUND_ROBIN", endpoints=spread[:1]),
        "DNS in one locality": entry(host, "DNS", endpoints=endpoints(names, localities[:1] * 2)),
        "DNS in two localities": entry(host, "DNS", endpoints=spread),
        "DNS in two localities, PreferClose": entry(host, "DNS", PREFER_CLOSE, endpoints=spread),
        "DNS in one locality, PreferClose": entry(host, "DNS", PREFER_CLOSE, endpoints=spread[:1]),
        "DNS with region labels": entry(host, "DNS", endpoints=endpoints(names, regions)),
        "DNS with locality labels": entry(host, "DNS", endpoints=endpoints(names, labelled)),
        "DNS with a draining endpoint": entry(host, "DNS", endpoints=endpoints(names, draining)),
        "DNS in two networks": entry(host, "DNS", endpoints=endpoints(names, [{"network": "a"}, {"network": "b"}])),
        "DNS with a workloadSelector": entry(host, "DNS", workloadSelector={"labels": POD_LABELS}),
        "STATIC in two localities": entry(host, "STATIC", endpoints=endpoints(addresses, localities)),
        "STATIC with no endpoints": entry(host, "STATIC"),
        "NONE": entry(f"*.{host}", "NONE"),
        "DYNAMIC_DNS": entry(f"*.{host}", "DYNAMIC_DNS"),
        "DYNAMIC_DNS, PreferClose": entry(f"*.{host}", "DYNAMIC_DNS", PREFER_CLOSE),
    }


def endpoints(addresses: list[str], places: list[Json]) -> list[Json]:
    return [{"address": address, **place} for address, place in zip(addresses, places, strict=True)]


def entry(host: str, resolution: str, annotations: Json = None, **spec: Json) -> Json:
    ports = [{"name": "http", "number": 80, "protocol": "HTTP"}, {"name": "tls", "number": 443, "protocol": "TLS"}]
    spec = {"hosts": [host], "resolution": resolution, "ports": ports, **PRIVATE, **spec}
    return manifest("ServiceEntry", spec, annotations=annotations or {})


def service(**spec: Json) -> Json:
    return manifest("Service", {"selector": POD_LABELS, "ports": [{"name": "http", "port": 80}], **spec})


def services(options: Options) -> Shapes:
    ports = [{"name": f"http-{number}", "port": number} for number in range(80, 88)]
    return {
        "headless": service(clusterIP="None"),
        "headless TCP": service(clusterIP="None", ports=[{"name": "tcp", "port": 80}]),
        "no selector": service(selector=None),
        "eight ports": service(ports=ports),
        "ExternalName": service(selector=None, type="ExternalName", externalName=options.egress_host),
        "trafficDistribution": service(trafficDistribution="PreferClose"),
    }


def services_on_egress_ports() -> Shapes:
    protocols = ["http", "grpc", "tcp", "tls", "mysql", "undeclared"]
    addresses = {"": {}, "headless ": {"clusterIP": "None"}}
    return {
        f"{style}{protocol} on {number}": service(ports=[{"name": protocol, "port": number}], **addresses[style])
        for style, protocol, number in product(addresses, protocols, [DATABASE_PORT, WILDCARD_PORT])
    }


def routes(host: str) -> Shapes:
    destination = {"host": host, "port": {"number": 80}}
    to = {"route": [{"destination": destination}]}
    return {
        "http with a mirror": {"http": [{"timeout": "5s", "mirror": destination, **to}]},
        "tcp": {"tcp": [to]},
        "tls": {"tls": [{"match": [{"sniHosts": [host]}], **to}]},
    }


def host_of(options: Options, target: Json) -> str:
    return target["spec"].get("hosts", [f"{NAME}.{options.tenant}.svc.cluster.local"])[0]


def scope_of(target: Json) -> Json:
    """What is said of an outside host must stay in the tenant's namespace."""
    return PRIVATE if target["kind"] == "ServiceEntry" else {}


def both_orders(one: tuple[str, Json], other: tuple[str, Json], alone: bool = False) -> Iterator[Probe]:
    for (first_name, first), (second_name, second) in [(one, other), (other, one)]:
        name = f"{first_name}, then {second_name}"
        yield Probe(f"pair {first['kind']}+{second['kind']}", name, [first, second], alone=alone)


def with_rules(options: Options, targets: Shapes, rules: Shapes, alone: bool = False) -> Iterator[Probe]:
    for (name, target), (rule_name, spec) in product(targets.items(), rules.items()):
        rule = manifest("DestinationRule", {"host": host_of(options, target), **scope_of(target), **spec})
        yield from both_orders((name, target), (rule_name, rule), alone)


def with_routes(options: Options, targets: Shapes) -> Iterator[Probe]:
    for name, target in targets.items():
        host = host_of(options, target)
        for route_name, spec in routes(host).items():
            route = manifest("VirtualService", {"hosts": [host], **scope_of(target), **spec})
            yield from both_orders((name, target), (route_name, route))


def wide_service() -> Json:
    return service(ports=[{"name": f"http-{number}", "port": number} for number in range(7000, 7040)])


def multiplied(options: Options) -> Iterator[Probe]:
    """Each half is within its own limit, and a proxy holds their product."""
    ring = {"consistentHash": {"httpHeaderName": "a", "ringHash": {"minimumRingSize": 65536}}}
    rules = {
        "a large ring": {"trafficPolicy": {"loadBalancer": ring}},
        "six subsets": {"subsets": [{"name": f"v{number}", "labels": POD_LABELS} for number in range(6)]},
    }
    return with_rules(options, {"forty ports": wide_service()}, rules, alone=True)


def split_entries(options: Options) -> Iterator[Probe]:
    """istiod merges the endpoints of two ServiceEntries for one host, so this ServiceEntry comes in two parts."""
    host = f"{NAME}.{options.egress_host}"
    north = entry(host, "DNS", endpoints=[{"address": f"a.{host}", "locality": "north/a"}])
    south = entry(host, "DNS", endpoints=[{"address": f"b.{host}", "locality": "south/a"}])
    south["metadata"]["name"] = f"{NAME}-b"
    for probe in with_rules(options, {"DNS split by locality": north}, RULES):
        probe.objects.insert(1, south)
        yield probe


def probes(options: Options) -> Iterator[Probe]:
    """In ambient mode, istiod works on a private object only for a waypoint in its namespace."""
    for probe in all_pairs(options):
        if options.is_ambient:
            probe.objects = [behind_own(each) if each["kind"] == "ServiceEntry" else each for each in probe.objects]
        yield probe


def behind_own(entry: Json) -> Json:
    return {**entry, "metadata": {**entry["metadata"], "labels": BEHIND_OWN}}


def all_pairs(options: Options) -> Iterator[Probe]:
    outside, inside = entries(options), services(options)
    routed = {name: outside[name] for name in ("DNS", "STATIC with no endpoints", "NONE", "DYNAMIC_DNS")}
    yield from with_rules(options, {**outside, **inside}, RULES)
    # demarc refuses this mode for a Service, whatever is beside it.
    yield from with_rules(options, outside, {"SIMPLE TLS": {"trafficPolicy": {"tls": {"mode": "SIMPLE"}}}})
    yield from with_rules(options, services_on_egress_ports(), {"ISTIO_MUTUAL": RULES["ISTIO_MUTUAL"]})
    yield from with_routes(options, {**routed, **inside})
    yield from split_entries(options)
    yield from multiplied(options)
