"""Generates Istio's Gateways, VirtualServices, DestinationRules and Sidecars."""

from estate import API, PAY, SHOP, STORE, WILDCARD, Estate, GatewayAim, Listener, ServiceAim, examples_of
from probes import HEADERS, METHODS, QUERIES, TIMEOUTS, Dice, Probe, any_probe, path_match, string_match
from workloads import (
    CERTIFICATE,
    INGRESS_NAMESPACE,
    MESHED,
    NETWORKING,
    SERVICES,
    TEAMS,
    WEB,
    WORKLOADS,
    Json,
    Service,
    manifest,
    services_in,
)

PUBLIC = f"{INGRESS_NAMESPACE}/public"
STOREFRONT = "shop/storefront"
SERVER_HOSTS = [
    [WILDCARD],
    ["*"],
    [SHOP, API, PAY],
    [f"shop/{SHOP}", f"payments/{PAY}", f"*/{API}", f"catalog/{WILDCARD}"],
    [f"shop/{WILDCARD}", f"payments/{WILDCARD}", f"./{API}"],
    [WILDCARD, SHOP],
]


def add_gateway(estate: Estate, gateway: str, servers: list[tuple[int, list[str]]], redirects: bool) -> None:
    specs = []
    for port, hosts in servers:
        scheme = "https" if port == 443 else "http"
        spec: Json = {"port": {"number": port, "name": f"{scheme}-{port}", "protocol": scheme.upper()}, "hosts": hosts}
        if port == 443:
            spec["tls"] = {"mode": "SIMPLE", "credentialName": CERTIFICATE}
        if port == 80 and redirects:
            spec["tls"] = {"httpsRedirect": True}
        specs.append(spec)
        names = tuple(name for host in hosts for name in examples_of(host.split("/")[-1]))
        estate.listeners.append(Listener(gateway, scheme, port, names))
    spec = {"selector": {"istio": "ingress"}, "servers": specs}
    estate.objects.append(manifest(NETWORKING, "Gateway", *gateway.split("/"), spec))


def add_gateways(estate: Estate, variant: int) -> None:
    dice = estate.dice
    hosts = SERVER_HOSTS[variant % len(SERVER_HOSTS)]
    servers = [(80, hosts), (443, dice.choice([hosts, hosts, [WILDCARD], [SHOP, PAY]]))]
    if dice.chance(0.7):
        servers.append((8000, dice.choice([[API], [WILDCARD]])))
    add_gateway(estate, PUBLIC, servers, redirects=variant % 6 == 5)
    own = dice.choice([STORE, f"./{STORE}"])
    shared = [SHOP] if variant % 3 == 0 else []
    add_gateway(estate, STOREFRONT, [(80, [own, *shared]), (443, [own])], redirects=variant % 2 == 1)


def match(dice: Dice, hosts: list[str], gateways: list[str], under: str | None = None) -> tuple[Json, Probe]:
    spec: Json = {}
    probe = Probe(f"{under.rstrip('/')}/7") if under else Probe(any_probe(dice).path)
    if dice.chance(0.85):
        kind, value, probe.path = path_match(dice, under)
        spec["uri"] = {kind: value}
        if dice.chance(0.15):
            spec["ignoreUriCase"] = True
            probe.path = probe.path.title()
    for _ in range(dice.choice([0, 0, 1, 1, 2]) if spec else 1):
        add_condition(dice, spec, probe, hosts, gateways)
    return spec, probe


def add_condition(dice: Dice, spec: Json, probe: Probe, hosts: list[str], gateways: list[str]) -> None:
    condition = dice.weighted(
        method=2,
        headers=4,
        withoutHeaders=1.2,
        queryParams=2,
        port=1,
        authority=1 if hosts else 0,
        sourceLabels=3 if "mesh" in gateways else 0.1,
        sourceNamespace=3 if "mesh" in gateways else 0.1,
        gateways=6 if len(gateways) > 1 else 0,
    )
    if condition == "method":
        probe.method = dice.choice(METHODS)
        spec["method"] = {"exact": probe.method} if dice.chance(0.75) else {"regex": f"{probe.method}|PUT"}
    elif condition == "headers":
        name, value = dice.pair(HEADERS)
        probe.headers[name] = value
        spec.setdefault("headers", {})[name] = string_match(dice, value, exact=3, prefix=2, regex=2, present=1.5)
    elif condition == "withoutHeaders":
        name, value = dice.pair(HEADERS)
        spec["withoutHeaders"] = {name: string_match(dice, value, exact=3, prefix=1, regex=1, present=2)}
        if dice.chance(0.6):
            probe.headers.setdefault(name, dice.choice([value, *HEADERS[name]]))
    elif condition == "queryParams":
        name, value = dice.pair(QUERIES)
        probe.query[name] = value
        spec["queryParams"] = {name: string_match(dice, value, exact=4, prefix=1, regex=2, present=1)}
    elif condition == "port":
        spec["port"] = probe.port = dice.choice([80, 80, 8080, 9090] if "mesh" in gateways else [80, 443, 8000])
    elif condition == "authority":
        probe.host = dice.choice(hosts)
        spec["authority"] = dice.choice([{"exact": probe.host}, {"prefix": probe.host.split(".")[0]}])
    elif condition == "sourceLabels":
        caller = dice.choice([workload for workload in WORKLOADS if workload.has_sidecar])
        probe.caller_app = caller.app
        spec["sourceLabels"] = {"app": caller.app} | ({"version": caller.version} if dice.chance(0.3) else {})
    elif condition == "sourceNamespace":
        spec["sourceNamespace"] = probe.caller_namespace = dice.choice(TEAMS)
    else:
        spec["gateways"] = [dice.choice(gateways)]


def destination(dice: Dice, namespace: str, usual: Service | None) -> Json:
    own = services_in(namespace)
    service = dice.choice(own if own and dice.chance(0.75) else SERVICES)
    if usual and dice.chance(0.6):
        service = usual
    spec: Json = {"host": service.name if service.namespace == namespace and dice.chance(0.6) else service.host}
    if dice.chance(0.06):
        spec["host"] = dice.choice(["retired", service.name, f"{service.name}.{service.namespace}"])
    if dice.chance(0.9 if len(service.ports) > 1 else 0.5):
        spec["port"] = {"number": dice.choice([service.numbers[0], *service.numbers])}
    if dice.chance(0.8 if service == WEB else 0.06):
        spec["subset"] = dice.weighted(v1=5, v2=5, v3=1)
    return spec


def add_options(dice: Dice, route: Json, likelihood: float) -> None:
    """Adds the fields that a route may have whether it forwards or delegates."""
    if dice.chance(0.4 * likelihood):
        route["timeout"] = dice.choice(TIMEOUTS)
    if dice.chance(0.25 * likelihood):
        route["retries"] = {"attempts": dice.randint(1, 3)}
        if dice.chance(0.85):
            route["retries"]["perTryTimeout"] = dice.choice(TIMEOUTS[:4])
    if dice.chance(0.22 * likelihood):
        regex = {"uriRegexRewrite": {"match": "^/([a-z]+)/(.*)$", "rewrite": r"/\2/\1"}}
        uris = [{"uri": uri} for uri in ["/", "/", "/v2", "/internal/", "/admin"]]
        route["rewrite"] = dice.choice([*uris, regex, {"authority": "internal.example.com"}])
    if dice.chance(0.06 * likelihood):
        route["fault"] = {"abort": {"httpStatus": dice.choice([429, 500, 503]), "percentage": {"value": 100}}}


def action(dice: Dice, namespace: str, usual: Service | None) -> Json:
    kind = dice.weighted(forward=16, redirect=1.6, direct=1.2, split=0.4)
    if kind == "redirect":
        redirects = [
            {"uri": "/moved"},
            {"uri": "/login", "authority": "id.example.com", "redirectCode": 302},
            {"authority": "www.example.com"},
            {"scheme": "https", "redirectCode": 308},
        ]
        return {"redirect": dice.choice(redirects)}
    if kind == "direct":
        return {"directResponse": {"status": dice.choice([200, 410, 503]), "body": {"string": "closed"}}}
    route: Json = {"route": [{"destination": destination(dice, namespace, usual)}]}
    if kind == "split":
        route["route"] = [
            {"destination": {"host": WEB.host, "port": {"number": 80}, "subset": subset}, "weight": weight}
            for subset, weight in dice.choice([[("v1", 80), ("v2", 20)], [("v1", 0), ("v2", 100)]])
        ]
    add_options(dice, route, 1)
    return route


def http_routes(
    estate: Estate,
    namespace: str,
    hosts: list[str],
    gateways: list[str],
    usual: Service | None = None,
    under: str | None = None,
) -> tuple[list[Json], list[Probe]]:
    dice = estate.dice
    routes, probes = [], []
    for _ in range(dice.randint(1, 3) if under else dice.randint(2, 4)):
        # A delegate's match sometimes lies outside its root's, or contradicts it.
        pairs = [
            match(dice, hosts, gateways, under if dice.chance(0.85) else None) for _ in range(dice.choice([1, 1, 2]))
        ]
        routes.append({"match": [spec for spec, _ in pairs]})
        probes += [probe for _, probe in pairs]
    if dice.chance(0.7):
        catch_all = {} if under else dice.choice([{}, {}, {"match": [{"uri": {"prefix": "/"}}]}])
        routes.insert(len(routes) if dice.chance(0.85) else len(routes) - 1, catch_all)
        probes.append(Probe(f"{under.rstrip('/')}/other") if under else any_probe(dice))
    return [{"name": estate.route_name(), **route, **action(dice, namespace, usual)} for route in routes], probes


def reference(dice: Dice, gateway: str, namespace: str) -> str:
    owner, name = gateway.split("/")
    return name if owner == namespace and dice.chance(0.7) else gateway


def aim_at_gateways(estate: Estate, probes: list[Probe], hosts: list[str], gateways: list[str]) -> None:
    listeners = [listener for listener in estate.listeners if listener.gateway in gateways]
    estate.gateway_aims += [GatewayAim(probe, hosts, listeners) for probe in probes]


def add_gateway_service(estate: Estate, namespace: str, name: str, hosts: list[str], gateways: list[str]) -> None:
    dice = estate.dice
    names = [name for host in hosts for name in examples_of(host)]
    references = [reference(dice, gateway, namespace) for gateway in gateways]
    routes, probes = http_routes(estate, namespace, names, references)
    spec = {"hosts": hosts, "gateways": references, "http": routes}
    if dice.chance(0.2):
        spec["exportTo"] = dice.choice([["."], [".", INGRESS_NAMESPACE], ["*"]])
    estate.objects.append(manifest(NETWORKING, "VirtualService", namespace, name, spec))
    aim_at_gateways(estate, probes, names, gateways)


def add_delegation(estate: Estate, host: str) -> None:
    dice = estate.dice
    routes = []
    for namespace, prefix in zip(
        TEAMS, dice.sample(["/api", "/cart", "/checkout/", "/items", "/admin"], 3), strict=True
    ):
        name = f"{namespace}-delegate"
        root_match: Json = {"uri": {"prefix": prefix}}
        root_probe = Probe(prefix)
        if dice.chance(0.4):
            add_condition(dice, root_match, root_probe, [], [PUBLIC])
        route = {"name": estate.route_name(), "match": [root_match], "delegate": {"name": name, "namespace": namespace}}
        add_options(dice, route, 1.7)
        routes.append(route)
        delegated, probes = http_routes(estate, namespace, [], [PUBLIC], under=prefix)
        for probe in probes:
            probe.headers = root_probe.headers | probe.headers
            probe.query = root_probe.query | probe.query
            probe.port = probe.port or root_probe.port
            if probe.method == "GET":
                probe.method = root_probe.method
        spec: Json = {"http": delegated}
        if dice.chance(0.25):
            spec["exportTo"] = dice.choice([["."], [INGRESS_NAMESPACE]])
        if dice.chance(0.95):
            estate.objects.append(manifest(NETWORKING, "VirtualService", namespace, name, spec))
        aim_at_gateways(estate, [root_probe, *probes], [host], [PUBLIC])
    if dice.chance(0.7):
        routes.append({"name": estate.route_name(), **action(dice, INGRESS_NAMESPACE, None)})
    spec = {"hosts": [host], "gateways": [reference(dice, PUBLIC, INGRESS_NAMESPACE)], "http": routes}
    estate.objects.append(manifest(NETWORKING, "VirtualService", INGRESS_NAMESPACE, "root", spec))


def add_mesh_service(estate: Estate, namespace: str, service: Service, public_host: str | None) -> None:
    dice = estate.dice
    is_own = namespace == service.namespace
    hosts = [service.name if is_own and dice.chance(0.5) else service.host]
    gateways = ["mesh", PUBLIC] if public_host else ["mesh"]
    routes, probes = http_routes(estate, namespace, [public_host or service.host], gateways, usual=service)
    spec: Json = {"hosts": [*hosts, public_host] if public_host else hosts, "http": routes}
    if public_host or dice.chance(0.2):
        spec["gateways"] = gateways
    if not public_host and dice.chance(0.3 if is_own else 0.7):
        spec["exportTo"] = dice.choice(
            [["."], ["."], [".", dice.choice([team for team in TEAMS if team != namespace])]]
        )
    name = service.name if is_own else f"calls-to-{service.name}"
    estate.objects.append(manifest(NETWORKING, "VirtualService", namespace, name, spec))
    estate.service_aims += [ServiceAim(probe, service, namespace) for probe in probes]
    if public_host:
        aim_at_gateways(estate, probes, [public_host], [PUBLIC])


def add_destination_rules(estate: Estate) -> None:
    dice = estate.dice
    subsets = [{"name": version, "labels": {"version": version}} for version in ["v1", "v2", "v3"]]
    spec = {"host": dice.choice([WEB.name, WEB.host]), "subsets": subsets[: dice.choice([2, 2, 3])]}
    estate.objects.append(manifest(NETWORKING, "DestinationRule", WEB.namespace, WEB.name, spec))
    if dice.chance(0.6):
        service = dice.choice(MESHED[1:])
        spec = {"host": service.host, "subsets": subsets[:1]}
        if dice.chance(0.5):
            spec["trafficPolicy"] = {"tls": {"mode": dice.choice(["DISABLE", "ISTIO_MUTUAL"])}}
        if dice.chance(0.4):
            spec["exportTo"] = ["."]
        estate.objects.append(manifest(NETWORKING, "DestinationRule", service.namespace, service.name, spec))


def add_sidecar(estate: Estate) -> None:
    dice = estate.dice
    namespace = dice.choice(TEAMS)
    other = dice.choice([service for service in MESHED if service.namespace != namespace])
    imported = dice.choice([[], [f"{other.namespace}/*"], [f"{other.namespace}/{other.host}"], [f"*/{other.host}"]])
    spec: Json = {"egress": [{"hosts": ["./*", "istio-system/*", *imported]}]}
    if dice.chance(0.3):
        spec["workloadSelector"] = {"labels": {"app": dice.choice(services_in(namespace)).app}}
    estate.objects.append(manifest(NETWORKING, "Sidecar", namespace, "default", spec))


def add_routing(estate: Estate, variant: int) -> None:
    dice = estate.dice
    add_gateways(estate, variant)
    add_destination_rules(estate)
    add_gateway_service(estate, "shop", "site", [SHOP], [PUBLIC])
    add_gateway_service(
        estate, "shop", "store", *dice.choice([([STORE], [STOREFRONT]), ([STORE, SHOP], [STOREFRONT, PUBLIC])])
    )
    add_gateway_service(
        estate, dice.choice(TEAMS[1:]), dice.choice(["promo", "teaser"]), [dice.choice([SHOP, API])], [PUBLIC]
    )
    if dice.chance(0.7):
        add_gateway_service(estate, dice.choice(TEAMS), "fallback", [dice.choice([WILDCARD, WILDCARD, "*"])], [PUBLIC])
    add_delegation(estate, API)
    for service in MESHED:
        if service.namespace == "payments":
            add_mesh_service(estate, service.namespace, service, PAY)
        elif service == WEB or dice.chance(0.6):
            add_mesh_service(estate, service.namespace, service, None)
    service = dice.choice(MESHED)
    add_mesh_service(estate, dice.choice([team for team in TEAMS if team != service.namespace]), service, None)
