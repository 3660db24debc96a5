"""Mistakes that take several fields or several objects, which no walk of a schema finds."""

from collections.abc import Iterator
from itertools import product

from . import values
from .api import Json
from .bases import (
    BACKEND,
    DESTINATION,
    INGRESS_BACKEND,
    ROUTE,
    RULE,
    SERVICE_PARENT,
    TLS_DESTINATIONS,
    api_route,
    public_host,
    virtual_service,
)
from .options import Options
from .probe import NAME, SERVICE, Probe, manifest
from .stage import HTTP_PORT, POD_LABELS, TCP_PORT, TLS_PORT, gateway_name, gateway_parent

Case = tuple[str, list[Json]]
OTHER = f"{NAME}-b"


def pick(options: Options, first: Json, second: Json) -> Json:
    return first if options.values == "first" else second


def twice(kind: str, one: Json, other: Json) -> list[Json]:
    return [manifest(kind, one), manifest(kind, other, OTHER)]


def istio_routes(options: Options) -> Iterator[Case]:
    def headers(prefix: str) -> Json:
        return {f"{prefix}{i}": "a" for i in range(pick(options, 600, 501))}

    def weighted(*weights: int, **more: Json) -> Json:
        return {**ROUTE, "route": [{"destination": DESTINATION, "weight": weight, **more} for weight in weights]}

    bad = {"request": {"set": {"a": pick(options, "%USER%", "%NOBODY%")}}}
    routes = {
        "no action": {"name": "a"},
        "all weights zero": weighted(*pick(options, [0, 0], [0, 0, 0])),
        "one weight zero": weighted(0, pick(options, 1, 100)),
        "weights that overflow": weighted(*[2**31 - 1] * pick(options, 3, 5)),
        "a bad header on a weighted destination": weighted(1, 1, headers=bad),
        "a bad header on a redirect": {"redirect": {"uri": "/a"}, "headers": bad},
        "a bad header on a direct response": {"directResponse": {"status": 200}, "headers": bad},
        "many headers set and added": {**ROUTE, "headers": {"request": {"set": headers("a"), "add": headers("b")}}},
        "many headers on route and destination": {
            **weighted(1, headers={"response": {"set": headers("a")}}),
            "headers": {"response": {"set": headers("b")}},
        },
        "many headers on route and two destinations": {
            **weighted(1, 1, headers={"response": {"set": headers("a")}}),
            "headers": {"response": {"set": headers("b")}},
        },
        "a regex rewrite with too few groups": {
            **ROUTE,
            "rewrite": {"uriRegexRewrite": {"match": "/a", "rewrite": "/\\2"}},
        },
        "a rewrite of a regex match": {**ROUTE, "match": [{"uri": {"regex": "/a.*"}}], "rewrite": {"uri": "/b"}},
        "a try longer than the route": {**ROUTE, "retries": {"attempts": 1, "perTryTimeout": "1h", "backoff": "1h"}},
        "a backoff with no attempts": {**ROUTE, "retries": {"backoff": "1ms"}},
        "many matches": {**ROUTE, "match": [{"uri": {"regex": f"/{i}/.*"}} for i in range(pick(options, 3000, 2000))]},
        "many large regexes": {
            **ROUTE,
            "match": [{"uri": {"regex": f"/{i}" + "a{1000}" * 30}} for i in range(pick(options, 300, 200))],
        },
    }
    for size in pick(options, [4097, 1000000], [4096, 900000]):
        routes[f"a body of {size} bytes"] = {"directResponse": {"status": 200, "body": {"string": "a" * size}}}
    matches = [{"uri": {"exact": f"/{i}"}} for i in range(pick(options, 90, 80))]
    routes["a large body for many matches"] = {
        "match": matches,
        "directResponse": {"status": 200, "body": {"string": "a" * 300000}},
    }
    for name, value in product(
        pick(options, ["host"], [":authority", "HOST"]), pick(options, ["a\n", "a%", ""], ["\r", "%A%", "a" * 17000])
    ):
        host = {"request": {"set": {name: value}}}
        routes[f"{name} set to {values.label(value)}"] = {**ROUTE, "headers": host}
        routes[f"{name} set to {values.label(value)} for a destination"] = weighted(1, 1, headers=host)
    for name, route in routes.items():
        yield name, [manifest("VirtualService", virtual_service(options, route))]

    keys = [f"@request.auth.claims{path}" for path in pick(options, [".a", ".", ".a..b"], ["[a][b]", "[]", "[a][]"])]
    for place, key, match in product(
        ["headers", "withoutHeaders"], keys, [{}, {"exact": ""}, {"regex": "*"}, {"prefix": "a"}]
    ):
        spec = virtual_service(options, {**ROUTE, "match": [{place: {key: match}}]})
        spec |= {"hosts": [public_host(options)], "gateways": [gateway_name(options)]}
        yield f"claim {key} {match} in {place}", [manifest("VirtualService", spec)]


def delegates(options: Options) -> Iterator[Case]:
    many = {"request": {"set": {f"a{i}": "a" for i in range(600)}}}
    more = {"request": {"add": {f"b{i}": "a" for i in range(pick(options, 600, 401))}}}
    text = pick(options, "/a\n", "/b\r")
    pairs = {
        "plain": ({}, ROUTE),
        "a bad rewrite in the delegate": ({}, {**ROUTE, "rewrite": {"uri": text}}),
        "a bad rewrite in the root": ({"rewrite": {"uri": text}}, ROUTE),
        "a bad header in the root": ({"headers": {"request": {"set": {"a": "%USER%"}}}}, ROUTE),
        "a rewrite over a redirect": ({"rewrite": {"uri": "/a"}}, {"redirect": {"uri": "/b"}}),
        "a direct response in the root": ({"directResponse": {"status": 600}}, ROUTE),
        "many headers in both": ({"headers": many}, {**ROUTE, "headers": more}),
        "regexes in both": ({"match": [{"uri": {"regex": "/a.*"}}]}, {**ROUTE, "match": [{"uri": {"regex": "/ab.*"}}]}),
        "an empty query name in the root": ({"match": [{"queryParams": {"": {"exact": "a"}}}]}, ROUTE),
    }
    for name, (root, leaf) in pairs.items():
        spec = virtual_service(options, {**root, "delegate": {"name": OTHER}})
        yield name, twice("VirtualService", spec, {"http": [leaf]})


def duplicates(options: Options) -> Iterator[Case]:
    host, gateways = public_host(options), [gateway_name(options)]
    own = f"{SERVICE}.{options.tenant}.svc.cluster.local"
    recase = pick(options, str.upper, str.title)

    def tls(hosts: list[str], *matches: Json, **more: Json) -> Json:
        return {"hosts": hosts, "tls": [{"match": [match], "route": TLS_DESTINATIONS} for match in matches], **more}

    for where, name, more in [("gateway", host, {"gateways": gateways}), ("mesh", own, {}), ("mesh, public", host, {})]:
        wildcard = "*." + name.partition(".")[2]
        others = {"itself": name, "other case": recase(name), "a final dot": f"{name}.", "a wildcard": wildcard}
        if name == own:
            others |= {"its short name": SERVICE, "its short name in other case": recase(SERVICE)}
        for how, other in others.items():
            http, sni, other_sni = {"http": [ROUTE], **more}, {"sniHosts": [name]}, {"sniHosts": [other]}
            cases = {
                "hosts of one object": [manifest("VirtualService", {"hosts": [name, other], **http})],
                "hosts of two objects": twice("VirtualService", {"hosts": [name], **http}, {"hosts": [other], **http}),
                "SNI names of one match": [
                    manifest("VirtualService", tls([wildcard], {"sniHosts": [name, other]}, **more))
                ],
                "SNI names of two routes": [manifest("VirtualService", tls([wildcard], sni, other_sni, **more))],
                "SNI names of two objects": twice(
                    "VirtualService", tls([name], sni, **more), tls([other], other_sni, **more)
                ),
            }
            yield from ((f"{where}: {what}, a name and {how}", objects) for what, objects in cases.items())
        a, b = {"sniHosts": [name, f"a{name}"]}, {"sniHosts": pick(options, [name], [f"b{name}", name])}
        yield f"{where}: SNI lists that overlap", [manifest("VirtualService", tls([wildcard], a, b, **more))]
        yield (
            f"{where}: SNI lists of two objects that overlap",
            twice("VirtualService", tls([wildcard], a, **more), tls([wildcard], b, **more)),
        )
        with_port = {"sniHosts": [name], "port": TLS_PORT}
        yield (
            f"{where}: an SNI name with and without a port",
            [manifest("VirtualService", tls([name], with_port, {"sniHosts": [name]}, **more))],
        )
        tcp = {"match": [{"port": TCP_PORT}], "route": TLS_DESTINATIONS}
        yield f"{where}: two tcp routes", [manifest("VirtualService", {"hosts": [name], "tcp": [tcp, tcp], **more})]
        yield (
            f"{where}: tcp routes of two objects",
            twice("VirtualService", *[{"hosts": [name], "tcp": [tcp], **more}] * 2),
        )
        yield f"{where}: tcp and tls", [manifest("VirtualService", tls([name], with_port, tcp=[tcp], **more))]

    stream = {"backendRefs": [{"name": SERVICE, "port": TLS_PORT}]}
    for kind, rule, port in [("HTTPRoute", RULE, HTTP_PORT), ("TLSRoute", stream, TLS_PORT)]:
        one = api_route(options, rule, port=port)
        for how, names in {
            "the same": [host],
            "overlapping": [f"a{host}", host],
            "a wildcard": [f"*.{options.domain}"],
        }.items():
            yield f"two {kind}s with {how} hostnames", twice(kind, one, {**one, "hostnames": names})
    tcp_route = {"parentRefs": [gateway_parent(options, TCP_PORT), SERVICE_PARENT], "rules": [stream]}
    yield "two TCPRoutes", twice("TCPRoute", tcp_route, tcp_route)
    both = [
        manifest("HTTPRoute", api_route(options, RULE)),
        manifest("VirtualService", virtual_service(options, ROUTE)),
    ]
    yield "an HTTPRoute and a VirtualService", both


def api_routes(options: Options) -> Iterator[Case]:
    zero = [{**BACKEND, "weight": 0}] * pick(options, 2, 3)
    absent = {"name": "absent", "port": 80}
    prefix = {"type": "ReplacePrefixMatch", "replacePrefixMatch": pick(options, "/", "")}
    rewrite = {"type": "URLRewrite", "urlRewrite": {"path": prefix}}
    mirror = {
        "type": "RequestMirror",
        "requestMirror": {"backendRef": BACKEND, "fraction": {"numerator": 1, "denominator": 2**31 - 1}},
    }
    rules = {
        "no action": {},
        "all weights zero": {**RULE, "backendRefs": zero},
        "an absent backend among two": {**RULE, "backendRefs": [BACKEND, absent]},
        "only absent backends": {**RULE, "backendRefs": [absent, absent]},
        "a backend of an unknown kind among two": {
            **RULE,
            "backendRefs": [BACKEND, {**absent, "kind": "A", "group": "a.example"}],
        },
        "a rewrite with no backend": {"filters": [rewrite]},
        "a rewrite of a long prefix": {
            **RULE,
            "filters": [rewrite],
            "matches": [{"path": {"value": "/" + "a+" * 500}}],
        },
        "two mirrors of a tiny fraction": {**RULE, "filters": [mirror, mirror]},
    }
    for name, rule in rules.items():
        yield f"HTTPRoute with {name}", [manifest("HTTPRoute", api_route(options, rule))]
    for kind, port in [("GRPCRoute", HTTP_PORT), ("TLSRoute", TLS_PORT), ("TCPRoute", TCP_PORT)]:
        for name, backends in {"all weights zero": zero, "an absent backend among two": [BACKEND, absent]}.items():
            spec = api_route(options, {"backendRefs": backends}, port=port)
            if kind == "TCPRoute":
                del spec["hostnames"]
            yield f"{kind} with {name}", [manifest(kind, spec)]
    for service, method in pick(options, [("(a", "b)"), ("a\\", "b")], [("[a", "b]"), ("*", "+"), ("a", "(?")]):
        match = {"method": {"type": "RegularExpression", "service": service, "method": method}}
        spec = api_route(options, {"backendRefs": [BACKEND], "matches": [match]})
        yield f"GRPCRoute with service {service} and method {method}", [manifest("GRPCRoute", spec)]


def ingresses(options: Options) -> Iterator[Case]:
    paths = values.choose(values.PATHS, options.values) + pick(
        options, ["", "/*", "/a.*"], ["/.*", "/a/*", "/a?.*", "//*"]
    )
    for kind, path in product(["Exact", "Prefix", "ImplementationSpecific"], paths):
        rule = {
            "host": public_host(options),
            "http": {"paths": [{"path": path, "pathType": kind, "backend": INGRESS_BACKEND}]},
        }
        yield f"{kind} path {values.label(path)}", [manifest("Ingress", {"ingressClassName": "istio", "rules": [rule]})]


def traffic_policies(options: Options) -> Iterator[Case]:
    def hashed(**algorithm: Json) -> Json:
        return {"loadBalancer": {"consistentHash": {"useSourceIp": True, **algorithm}}}

    def subsets(count: int, **more: Json) -> Json:
        return [{"name": f"s{i}", "labels": POD_LABELS, **more} for i in range(count)]

    ring, count = hashed(ringHash={"minimumRingSize": pick(options, 65536, 50000)}), pick(options, 20, 30)
    ports = [{"port": {"number": port}, **ring} for port in (80, TLS_PORT)]
    warm = {"warmup": {"duration": "1s"}}
    specs = {
        "a ring that subsets inherit": {"trafficPolicy": ring, "subsets": subsets(count)},
        "a ring for each subset and port": {"subsets": subsets(count, trafficPolicy={"portLevelSettings": ports})},
        "a ring for every service": {"host": f"*.{options.tenant}.svc.cluster.local", "trafficPolicy": ring},
        "a table that subsets inherit": {
            "trafficPolicy": hashed(maglev={"tableSize": 65537}),
            "subsets": subsets(count * 2),
        },
        "many subsets": {"subsets": subsets(pick(options, 700, 600))},
        "a hash with a warm-up": {"trafficPolicy": {"loadBalancer": {**hashed()["loadBalancer"], **warm}}},
        "PASSTHROUGH with a warm-up": {"trafficPolicy": {"loadBalancer": {"simple": "PASSTHROUGH", **warm}}},
        "PASSTHROUGH in a subset of a ring": {
            "trafficPolicy": hashed(),
            "subsets": subsets(1, trafficPolicy={"loadBalancer": {"simple": "PASSTHROUGH"}}),
        },
    }
    for seconds in pick(options, ["301s"], ["300s", "24h"]):
        specs[f"an ejection of {seconds}"] = {"trafficPolicy": {"outlierDetection": {"baseEjectionTime": seconds}}}
    locality = {"distribute": [{"from": "*", "to": {"*": 100}}]}
    for name, setting in [("localityLbSetting", locality), ("zoneAwareLbSetting", {"enabled": True})]:
        balancer = {**hashed()["loadBalancer"], name: setting}
        specs[f"a hash with {name}"] = {
            "trafficPolicy": {"loadBalancer": balancer, "outlierDetection": {"interval": "1s"}}
        }
    for name, spec in specs.items():
        yield name, [manifest("DestinationRule", {"host": SERVICE, **spec})]

    # A subset's hash key reaches a proxy only through a route to the subset.
    to_subset = virtual_service(options, {**ROUTE, "route": [{"destination": {**DESTINATION, "subset": "s0"}}]})
    for header in ["a", pick(options, "a\n", "")]:
        policy = {"loadBalancer": {"consistentHash": {"httpHeaderName": header}}}
        rule = manifest("DestinationRule", {"host": SERVICE, "subsets": subsets(1, trafficPolicy=policy)})
        yield f"a route to a subset that hashes on {header!r}", [rule, manifest("VirtualService", to_subset)]

    same = {"host": SERVICE, "subsets": subsets(1)}
    yield "one subset in two objects", twice("DestinationRule", same, same)
    kinds = {"headless": {"clusterIP": "None"}, "without endpoints": {"selector": {"a": "b"}}, "with a gRPC port": {}}
    policies = {"a ring": hashed(), "a table": hashed(maglev={"tableSize": 251}), "a warm-up": {"loadBalancer": warm}}
    policies["ROUND_ROBIN"] = {"loadBalancer": {"simple": "ROUND_ROBIN", **warm}}
    for (kind, spec), (name, policy) in product(kinds.items(), policies.items()):
        service = manifest("Service", {"selector": POD_LABELS, "ports": [{"name": "grpc", "port": 81}], **spec})
        yield (
            f"{name} for a Service {kind}",
            [service, manifest("DestinationRule", {"host": NAME, "trafficPolicy": policy})],
        )


def service_ports(options: Options) -> Iterator[Case]:
    alias = {"type": "ExternalName", "externalName": f"{SERVICE}.{options.tenant}.svc.cluster.local"}
    outside = {"type": "ExternalName", "externalName": options.egress_host}
    kinds = {
        "ordinary": {},
        "headless": {"clusterIP": "None"},
        "empty headless": {"clusterIP": "None", "selector": None},
    }
    kinds |= {"alias": alias, "outside alias": outside}
    protocols = pick(options, ["http", "tcp", "tls", "unnamed"], ["grpc", "https", "mysql", "unknown"])
    for (kind, spec), port, protocol in product(
        kinds.items(), pick(options, [80, 443, 5432, 15006], [80, 443, 5432, 15001, 15021]), protocols
    ):
        ports = [{"name": protocol, "port": port}]
        yield f"{kind}, {protocol} on {port}", [manifest("Service", {"selector": POD_LABELS, "ports": ports, **spec})]
    ports = [{"name": "http", "port": 81}, {"name": "b", "port": 81, "protocol": pick(options, "UDP", "SCTP")}]
    yield "one number for two protocols", [manifest("Service", {"selector": POD_LABELS, "ports": ports})]
    ports = [{"name": "http", "port": 81}, {"name": "udp-b", "port": 81, "protocol": "SCTP"}]
    yield "one number for TCP and for SCTP named udp", [manifest("Service", {"selector": POD_LABELS, "ports": ports})]
    ports = [{"name": f"http-{i}", "port": 20000 + i} for i in range(pick(options, 300, 250))]
    yield "many ports", [manifest("Service", {"selector": POD_LABELS, "ports": ports})]
    for name in [options.neighbour, "sweep"]:
        yield (
            f"named {name}",
            [manifest("Service", {"selector": POD_LABELS, "ports": [{"name": "http", "port": 80}]}, name)],
        )
    yield "two aliases of one Service", twice("Service", alias, alias)
    yield (
        "an alias of itself",
        [manifest("Service", {**alias, "externalName": f"{NAME}.{options.tenant}.svc.cluster.local"})],
    )


def service_metadata(options: Options) -> Iterator[Case]:
    spec = {"selector": POD_LABELS, "ports": [{"name": "http", "port": 80}]}
    annotations = [
        "networking.istio.io/exportTo",
        "networking.istio.io/traffic-distribution",
        "alpha.istio.io/canonical-serviceaccounts",
        "alpha.istio.io/kubernetes-serviceaccounts",
    ]
    for key, value in product(annotations, [*values.choose(values.TEXT, options.values), pick(options, ",", "a,,b")]):
        yield f"annotation {key} {values.label(value)}", [manifest("Service", spec, annotations={key: value})]
    labels = ["persistent-session", "persistent-session-header", "use-waypoint", "global", "rev"]
    for key, value in product(labels, pick(options, ["", "a"], ["true", "A_b.c"])):
        yield f"label istio.io/{key} {value!r}", [manifest("Service", spec, labels={f"istio.io/{key}": value})]


def probes(options: Options) -> Iterator[Probe]:
    for group in [istio_routes, delegates, ingresses, service_metadata]:
        yield from (Probe(group.__name__, name, objects, alone="many" in name) for name, objects in group(options))
    for group in [duplicates, api_routes, traffic_policies, service_ports]:
        yield from (Probe(group.__name__, name, objects, alone=True) for name, objects in group(options))
