"""Generates AuthorizationPolicies and PeerAuthentications.

Selectors name an app and never a version, so that every pod behind a Service gives the same answer.
"""

from estate import ADMIN, API, PAY, SHOP, Estate
from probes import HEADERS, METHODS, PATHS, Dice
from workloads import GATEWAY_API, INGRESS_NAMESPACE, MESHED, SECURITY, TEAMS, WORKLOADS, Json, Service, manifest

ROOT_NAMESPACE = "istio-system"
MODES = ["STRICT", "STRICT", "PERMISSIVE", "DISABLE"]


def negated(dice: Dice, key: str) -> str:
    return f"not{key[0].upper()}{key[1:]}" if dice.chance(0.25) else key


def principal(namespace: str, account: str) -> str:
    return f"cluster.local/ns/{namespace}/sa/{account}"


def source(estate: Estate) -> Json:
    dice = estate.dice
    accounts = {(workload.namespace, workload.app) for workload in WORKLOADS}
    chosen = dice.some([*sorted(accounts), (INGRESS_NAMESPACE, estate.gateway_account)], 3)
    key = dice.weighted(principals=4, namespaces=3, serviceAccounts=2)
    values = []
    for namespace, account in chosen:
        exact = principal(namespace, account)
        forms = {
            "principals": [exact, exact, exact, principal(namespace, "*"), f"*/sa/{account}", "*"],
            "namespaces": [namespace, namespace, namespace, f"{namespace[:3]}*"],
            "serviceAccounts": [f"{namespace}/{account}"],
        }
        values.append(dice.choice(forms[key]))
    return {negated(dice, key): sorted(set(values))}


def operation(dice: Dice, hosts: list[str], ports: list[str]) -> Json:
    paths = [dice.choice([path, f"{path}*", f"{path}*", f"{path}/*"]) for path in dice.some(PATHS, 3)]
    if dice.chance(0.3):
        paths.append(dice.choice(["*.png", "*/orders", "/api/{*}/orders", "/api/{**}", "/items/{*}"]))
    values = {
        "paths": paths,
        "methods": dice.some(METHODS, 2),
        "hosts": dice.some(hosts, 2),
        "ports": dice.some(ports, 1),
    }
    keys = [dice.weighted(paths=4, methods=3, hosts=1.5, ports=2) for _ in range(dice.choice([1, 2, 2]))]
    return {negated(dice, key): values[key] for key in dict.fromkeys(keys)}


def condition(dice: Dice) -> Json:
    name, value = dice.pair(HEADERS)
    return {"key": f"request.headers[{name}]", negated(dice, "values"): [dice.choice([value, f"{value[:2]}*", "*"])]}


def rule(estate: Estate, hosts: list[str], ports: list[str], with_source: float) -> Json:
    dice = estate.dice
    spec: Json = {}
    if dice.chance(with_source):
        spec["from"] = [{"source": source(estate)} for _ in range(dice.choice([1, 1, 1, 2]))]
    if dice.chance(0.65 if spec else 0.85):
        spec["to"] = [{"operation": operation(dice, hosts, ports)} for _ in range(dice.choice([1, 1, 1, 2]))]
    if not spec or dice.chance(0.2):
        spec["when"] = [condition(dice)]
    return spec


def add_policy(estate: Estate, namespace: str, name: str, spec: Json) -> None:
    policy = manifest(SECURITY, "AuthorizationPolicy", namespace, name, spec)
    # Under a mesh-wide allow-nothing, a gateway whose ALLOW is a dry run would refuse every request.
    if estate.dice.chance(0.12) and name != "gateway-allow":
        policy["metadata"]["annotations"] = {"istio.io/dry-run": "true"}
    estate.objects.append(policy)


def add_gateway_policies(estate: Estate, target: Json, variant: int) -> None:
    dice = estate.dice
    hosts = [SHOP, API, PAY, ADMIN, f"{API}:*", "*.example.org"]
    ports = ["80", "443", "8000", "8080", "8443"]
    if variant % 3 != 0:
        narrow = {"paths": [f"{dice.choice(PATHS)}*"]} | operation(dice, hosts, ports)
        rules = [
            {"to": [{"operation": narrow}]},
            {"to": [{"operation": {"methods": ["DELETE"]}}], "when": [condition(dice)]},
        ]
        namespace = ROOT_NAMESPACE if "selector" in target and dice.chance(0.3) else INGRESS_NAMESPACE
        add_policy(estate, namespace, "gateway-deny", target | {"action": "DENY", "rules": rules})
    if variant % 3 == 1:
        reads = {"to": [{"operation": {"methods": ["GET"], "hosts": ["*.example.com", f"{API}:*"]}}]}
        rules = [reads, *(rule(estate, hosts, ports, with_source=0.15) for _ in range(2))]
        add_policy(estate, INGRESS_NAMESPACE, "gateway-allow", target | {"action": "ALLOW", "rules": rules})


def add_destination_policies(estate: Estate, service: Service, needs_allow: bool) -> None:
    dice = estate.dice
    hosts = [service.host, f"{service.name}*", f"{service.name}.{service.namespace}", "*.example.com", SHOP]
    ports = [*map(str, service.numbers), "8080", "9090"]
    target = {"selector": {"matchLabels": {"app": service.app}}} if dice.chance(0.8) else {}
    if dice.chance(0.85 if needs_allow else 0.45):
        rules = [rule(estate, hosts, ports, with_source=0.75) for _ in range(dice.randint(2, 3))]
        if dice.chance(0.8):
            gateway = {"principals": [principal(INGRESS_NAMESPACE, estate.gateway_account)]}
            rules.append({"from": [{"source": dice.choice([gateway, {"namespaces": [INGRESS_NAMESPACE]}])}]})
        action = dice.choice([{}, {"action": "ALLOW"}])
        add_policy(estate, service.namespace, f"allow-{service.name}", target | action | {"rules": rules})
    if dice.chance(0.35):
        rules = [rule(estate, hosts, ports, with_source=0.7)]
        add_policy(estate, service.namespace, f"deny-{service.name}", target | {"action": "DENY", "rules": rules})


def add_authorization(estate: Estate, variant: int, gateway_api: bool) -> None:
    dice = estate.dice
    target: Json = {"selector": {"matchLabels": {"istio": "ingress"}}}
    if gateway_api:
        target = {"targetRefs": [{"group": GATEWAY_API, "kind": "Gateway", "name": "edge"}]}
    if gateway_api and variant % 6 == 5:
        target = {"selector": {"matchLabels": {f"{GATEWAY_API}/gateway-name": "edge"}}}
    add_gateway_policies(estate, target, variant)
    closed = {2: dice.choice(TEAMS), 4: ROOT_NAMESPACE, 5: dice.choice(TEAMS)}.get(variant % 6)
    if closed:
        estate.objects.append(manifest(SECURITY, "AuthorizationPolicy", closed, "allow-nothing", {}))
    if variant % 6 == 3:
        rules = [{"from": [{"source": source(estate)}], "to": [{"operation": {"paths": ["/admin*", "/api/v1*"]}}]}]
        add_policy(estate, ROOT_NAMESPACE, "mesh-deny", {"action": "DENY", "rules": rules})
    for service in MESHED:
        add_destination_policies(estate, service, needs_allow=closed in (service.namespace, ROOT_NAMESPACE))


def add_peer_authentication(estate: Estate, variant: int) -> None:
    dice = estate.dice
    plans: list[tuple[str, str, Json]] = []
    mesh_mode = [None, "STRICT", "PERMISSIVE", "STRICT", None, "STRICT", "DISABLE"][variant % 7]
    if mesh_mode:
        plans.append((ROOT_NAMESPACE, "default", {"mtls": {"mode": mesh_mode}}))
    for namespace in TEAMS:
        if dice.chance(0.4):
            plans.append((namespace, "default", {"mtls": {"mode": dice.choice([*MODES, "UNSET"])}}))
            if dice.chance(0.3):
                plans.append((namespace, "migration", {"mtls": {"mode": dice.choice(MODES)}}))
    for service in dice.some(MESHED, 2):
        spec: Json = {"selector": {"matchLabels": {"app": service.app}}}
        if dice.chance(0.75):
            spec["mtls"] = {"mode": dice.choice(MODES)}
        if "mtls" not in spec or dice.chance(0.5):
            spec["portLevelMtls"] = {dice.choice(["8080", "8080", "9090", "80"]): {"mode": dice.choice(MODES)}}
        plans.append((service.namespace, service.name, spec))
    estate.objects += [manifest(SECURITY, "PeerAuthentication", *plan) for plan in plans]
