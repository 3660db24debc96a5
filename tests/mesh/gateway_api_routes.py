"""Generates the Gateway API's Gateway, HTTPRoutes and ReferenceGrants."""

from estate import ADMIN, API, PAY, SHOP, STORE, WILDCARD, Estate, GatewayAim, Listener, ServiceAim, examples_of
from probes import HEADERS, METHODS, QUERIES, TIMEOUTS, Dice, Probe, any_probe, path_match, regex_for
from workloads import (
    CERTIFICATE,
    GATEWAY_API,
    INGRESS_NAMESPACE,
    MESHED,
    SERVICES,
    TEAMS,
    WEB_V1,
    WEB_V2,
    Json,
    Service,
    manifest,
    services_in,
)

EDGE = "edge"
PATH_TYPES = {"prefix": "PathPrefix", "exact": "Exact", "regex": "RegularExpression"}
ALL = {"from": "All"}
SAME = {"from": "Same"}


def selected(selector: Json) -> Json:
    return {"from": "Selector", "selector": selector}


def add_gateway(estate: Estate) -> dict[str, Listener]:
    dice = estate.dice
    public = selected({"matchLabels": {"exposure": "public"}})
    shop = selected({"matchLabels": {"team": "shop"}})
    named = selected(
        {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "In", "values": TEAMS[1:]}]}
    )
    plans = [
        ("http", 80, dice.choice([WILDCARD, WILDCARD, None]), dice.choice([ALL, ALL, public])),
        ("https", 443, dice.choice([WILDCARD, WILDCARD, None]), dice.choice([ALL, ALL, public])),
        ("admin", dice.choice([80, 443]), ADMIN, dice.choice([SAME, None])),
        ("partners", 8000, dice.choice([API, None]), dice.choice([named, ALL])),
    ]
    if dice.chance(0.7):
        plans.append(("shop", dice.choice([80, 443]), SHOP, dice.choice([shop, shop, ALL])))
    specs, listeners = [], {}
    for name, port, hostname, namespaces in plans:
        scheme = "https" if port == 443 else "http"
        spec: Json = {"name": name, "port": port, "protocol": scheme.upper()}
        if hostname:
            spec["hostname"] = hostname
        if namespaces:
            spec["allowedRoutes"] = {"namespaces": namespaces}
        if port == 443:
            spec["tls"] = {"mode": "Terminate", "certificateRefs": [{"name": CERTIFICATE}]}
        specs.append(spec)
        listeners[name] = Listener(f"{INGRESS_NAMESPACE}/{EDGE}", scheme, port, tuple(examples_of(hostname or "*")))
    spec = {"gatewayClassName": "istio", "listeners": specs}
    gateway = manifest(f"{GATEWAY_API}/v1", "Gateway", INGRESS_NAMESPACE, EDGE, spec)
    gateway["metadata"]["annotations"] = {"networking.istio.io/service-type": "ClusterIP"}
    estate.objects.append(gateway)
    estate.listeners += listeners.values()
    return listeners


def value_match(dice: Dice, name: str, value: str) -> Json:
    if dice.chance(0.25):
        return {"type": "RegularExpression", "name": name, "value": regex_for(value)}
    return {"name": name, "value": value}


def match(dice: Dice, under: str | None) -> tuple[Json, Probe]:
    spec: Json = {}
    probe = Probe(any_probe(dice).path)
    if dice.chance(0.88):
        kind, value, probe.path = path_match(dice, under)
        spec["path"] = {"type": PATH_TYPES[kind], "value": value}
    for _ in range(dice.choice([0, 0, 1, 1, 2]) if spec else 1):
        condition = dice.weighted(method=2, headers=3, queryParams=2)
        if condition == "method":
            spec["method"] = probe.method = dice.choice(METHODS)
            continue
        sent, values = (probe.headers, HEADERS) if condition == "headers" else (probe.query, QUERIES)
        name, value = dice.pair(values)
        if name not in sent:
            sent[name] = value
            spec.setdefault(condition, []).append(value_match(dice, name, value))
    return spec, probe


def backend(dice: Dice, namespace: str, usual: Service | None) -> Json:
    own = services_in(namespace)
    service = dice.choice(own if own and dice.chance(0.75) else SERVICES)
    if usual and dice.chance(0.55):
        service = usual
    spec: Json = {"name": "retired" if dice.chance(0.04) else service.name, "port": dice.choice(service.numbers)}
    if service.namespace != namespace:
        spec["namespace"] = service.namespace
    return spec


def path_modifier(dice: Dice, matches: list[Json]) -> Json:
    has_one_prefix = len(matches) == 1 and matches[0].get("path", {}).get("type") == "PathPrefix"
    if has_one_prefix and dice.chance(0.8):
        return {
            "type": "ReplacePrefixMatch",
            "replacePrefixMatch": dice.choice(["/", "/", "/v2", "/internal/", "/admin"]),
        }
    return {"type": "ReplaceFullPath", "replaceFullPath": dice.choice(["/moved", "/admin/login"])}


def action(dice: Dice, namespace: str, matches: list[Json], usual: Service | None) -> Json:
    kind = dice.weighted(forward=16, redirect=2, nothing=0.8, split=1 if namespace == "shop" else 0)
    if kind == "nothing":
        return {}
    if kind == "redirect":
        redirects = [
            {"scheme": "https", "statusCode": 301},
            {"hostname": "www.example.com"},
            {"hostname": "id.example.com", "port": 8443, "scheme": "https"},
            {"path": path_modifier(dice, matches)},
            {"path": path_modifier(dice, matches), "statusCode": 301},
        ]
        return {"filters": [{"type": "RequestRedirect", "requestRedirect": dice.choice(redirects)}]}
    rule: Json = {"backendRefs": [backend(dice, namespace, usual)]}
    if kind == "split":
        weights = zip([WEB_V1, WEB_V2], dice.choice([[90, 10], [0, 1]]), strict=True)
        rule["backendRefs"] = [{"name": service.name, "port": 80, "weight": weight} for service, weight in weights]
    if dice.chance(0.25):
        rewrite = {"path": path_modifier(dice, matches)} if dice.chance(0.85) else {"hostname": "internal.example.com"}
        rule["filters"] = [{"type": "URLRewrite", "urlRewrite": rewrite}]
    if dice.chance(0.45):
        shorter, longer = (TIMEOUTS[index] for index in sorted(dice.sample(range(len(TIMEOUTS)), 2)))
        rule["timeouts"] = dice.choice(
            [
                {"request": longer},
                {"request": shorter},
                {"backendRequest": shorter},
                {"request": longer, "backendRequest": shorter},
                {"request": "0s", "backendRequest": shorter},
                {"request": "0s"},
            ]
        )
    return rule


def add_route(estate: Estate, namespace: str, name: str, spec: Json, usual: Service | None = None) -> list[Probe]:
    dice = estate.dice
    rules, probes = [], []
    # Rules that crowd under one prefix overlap, so that their rank decides.
    under = "/api" if dice.chance(0.5) else None
    for _ in range(dice.randint(2, 4)):
        pairs = [match(dice, under) for _ in range(dice.choice([1, 1, 1, 2]))]
        rules.append({"matches": [spec for spec, _ in pairs]})
        probes += [probe for _, probe in pairs]
    if dice.chance(0.55):
        catch_all = dice.choice([{}, {"matches": [{"path": {"type": "PathPrefix", "value": "/"}}]}])
        rules.insert(dice.randint(0, len(rules)), catch_all)
        probes.append(any_probe(dice))
    spec["rules"] = [rule | action(dice, namespace, rule.get("matches", []), usual) for rule in rules]
    estate.objects.append(manifest(f"{GATEWAY_API}/v1", "HTTPRoute", namespace, name, spec))
    return probes


def add_gateway_route(
    estate: Estate, listeners: dict[str, Listener], namespace: str, name: str, hostnames: list[str]
) -> None:
    dice = estate.dice
    parent: Json = {"name": EDGE} if namespace == INGRESS_NAMESPACE else {"name": EDGE, "namespace": INGRESS_NAMESPACE}
    hosts = [name for hostname in hostnames or ["*"] for name in examples_of(hostname)]
    fitting = {section: listener for section, listener in listeners.items() if set(hosts) & set(listener.hosts)}
    binding = dice.weighted(whole=5, sections=3, port=1.5)
    parents, bound = [parent], list(fitting.values())
    if binding == "sections":
        sections = dice.some(list(fitting), 2)
        parents = [parent | {"sectionName": section} for section in sections]
        bound = [listeners[section] for section in sections]
    if binding == "port":
        port = dice.choice(bound).port
        parents = [parent | {"port": port}]
        bound = [listener for listener in bound if listener.port == port]
    spec = {"parentRefs": parents} | ({"hostnames": hostnames} if hostnames else {})
    estate.gateway_aims += [GatewayAim(probe, hosts, bound) for probe in add_route(estate, namespace, name, spec)]


def add_service_route(estate: Estate, namespace: str, name: str, service: Service) -> None:
    parent: Json = {"group": "", "kind": "Service", "name": service.name}
    if namespace != service.namespace:
        parent["namespace"] = service.namespace
    if estate.dice.chance(0.4):
        parent["port"] = estate.dice.choice(service.numbers)
    probes = add_route(estate, namespace, name, {"parentRefs": [parent]}, usual=service)
    estate.service_aims += [ServiceAim(probe, service, namespace) for probe in probes]


def add_grants(estate: Estate) -> None:
    dice = estate.dice
    for namespace in [*TEAMS, "legacy"]:
        granted = [other for other in [*TEAMS, INGRESS_NAMESPACE] if other != namespace and dice.chance(0.65)]
        target = {"group": "", "kind": "Service"}
        if dice.chance(0.3):
            target["name"] = dice.choice(services_in(namespace)).name
        sources = [{"group": GATEWAY_API, "kind": "HTTPRoute", "namespace": other} for other in granted]
        if sources:
            spec = {"from": sources, "to": [target]}
            estate.objects.append(manifest(f"{GATEWAY_API}/v1beta1", "ReferenceGrant", namespace, "routes", spec))


def add_routing(estate: Estate) -> None:
    dice = estate.dice
    listeners = add_gateway(estate)
    add_grants(estate)
    routes = [
        ("shop", "site", dice.choice([[SHOP], [SHOP, STORE]])),
        (dice.choice(TEAMS), "promo", [SHOP]),
        ("shop", "orders-api", [API]),
        ("catalog", "search-api", [API]),
        ("payments", "checkout", dice.choice([[PAY], [PAY, API]])),
        (dice.choice([INGRESS_NAMESPACE, INGRESS_NAMESPACE, "shop"]), "console", [ADMIN]),
        (dice.choice(TEAMS), "fallback", dice.choice([[WILDCARD], []])),
    ]
    for namespace, name, hostnames in routes:
        add_gateway_route(estate, listeners, namespace, name, hostnames)
    produced = dice.sample(MESHED, 3)
    for service in produced:
        add_service_route(estate, service.namespace, service.name, service)
    if dice.chance(0.6):
        add_service_route(estate, produced[0].namespace, f"canary-{produced[0].name}", produced[0])
    service = dice.choice(MESHED)
    consumer = dice.choice([team for team in TEAMS if team != service.namespace])
    add_service_route(estate, consumer, f"calls-to-{service.name}", service)
