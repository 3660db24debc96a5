"""Generates an estate, and requests that meet or narrowly miss its rules, from a seed and the estate's number."""

import gateway_api_routes
import istio_routes
import security
from estate import Estate, examples_of
from probes import Dice, Probe, any_probe, near_miss
from workloads import MESHED, SERVICES, WORKLOADS, Json

GATEWAY_REQUESTS = 100
SERVICE_REQUESTS = 55


def generate(seed: int, number: int) -> tuple[Estate, list[Json]]:
    """Estates 1 to 6 use Istio's API and 7 to 12 the Gateway API, and so on in turns."""
    dice = Dice(f"{seed}/{number}")
    variant = number - 1
    gateway_api = variant // 6 % 2 == 1
    if gateway_api:
        name = f"{gateway_api_routes.EDGE}-istio"
        estate = Estate(dice, gateway_name=name, gateway_account=name)
        gateway_api_routes.add_routing(estate)
    else:
        estate = Estate(dice, gateway_name="ingress", gateway_account="ingress")
        istio_routes.add_routing(estate, variant)
    if variant % 6 in (1, 2, 5):
        istio_routes.add_sidecar(estate)
    security.add_authorization(estate, variant, gateway_api)
    security.add_peer_authentication(estate, variant)

    requests: list[Json] = []
    for make, total in [(gateway_request, GATEWAY_REQUESTS), (service_request, GATEWAY_REQUESTS + SERVICE_REQUESTS)]:
        while len(requests) < total:
            request = make(estate)
            if request not in requests:
                requests.append(request)
    return estate, requests


def varied(dice: Dice, probe: Probe) -> Probe:
    return near_miss(dice, probe) if dice.chance(0.4) else probe


def request_for(probe: Probe, caller: str | None, gateway: str | None, origin: str) -> Json:
    url = origin + probe.target
    return {"from": caller, "gateway": gateway, "url": url, "method": probe.method, "headers": probe.headers}


def gateway_request(estate: Estate) -> Json:
    dice = estate.dice
    aim = dice.choice(estate.gateway_aims)
    probe = varied(dice, aim.probe)
    host = probe.host or dice.choice(aim.hosts)
    listeners = [listener for listener in aim.listeners if host in listener.hosts]
    listeners = [listener for listener in listeners if listener.port == probe.port] or listeners
    if not listeners or dice.chance(0.08):
        listeners = estate.listeners
    if dice.chance(0.05):
        host = dice.choice(examples_of("*"))
    listener = dice.choice(listeners)
    return request_for(probe, None, listener.gateway, f"{listener.scheme}://{host}:{listener.port}")


def service_request(estate: Estate) -> Json:
    dice = estate.dice
    callers = WORKLOADS
    if dice.chance(0.7):
        aim = dice.choice(estate.service_aims)
        probe, service = varied(dice, aim.probe), aim.service
        if dice.chance(0.85):
            callers = [workload for workload in callers if workload.has_sidecar]
        namespace = probe.caller_namespace or (aim.namespace if dice.chance(0.4) else None)
        of_app = [workload for workload in callers if workload.app == probe.caller_app]
        callers = of_app or [workload for workload in callers if workload.namespace == namespace] or callers
    else:
        probe, service = any_probe(dice), dice.choice([*MESHED, *SERVICES])
    caller = dice.choice(callers)
    hosts = [service.host, f"{service.name}.{service.namespace}"]
    if caller.namespace == service.namespace:
        hosts += [service.name] * 2
    host = service.host if probe.host == service.host else dice.choice(hosts)
    port = probe.port if probe.port in service.numbers else dice.choice([service.numbers[0], *service.numbers])
    return request_for(probe, caller.title, None, f"http://{host}:{port}")
