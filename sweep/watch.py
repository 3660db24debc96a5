"""The pods that the sweep watches in each mode."""

from contextlib import ExitStack, closing
from dataclasses import dataclass

from .ambient import OWN_WAYPOINT
from .api import Api
from .options import Options
from .pod import Pod, Watched
from .proxy import OwnWaypoint, Proxy, Waypoint
from .ztunnel import Ztunnel

GATEWAY_NAME = "gateway.networking.k8s.io/gateway-name"


@dataclass
class Watch:
    neighbour: Pod
    gateways: list[Pod]
    # Those that serve other teams, the gateways among them.
    proxies: list[Watched]
    # The tenant's own proxy is only waited for.
    own: Watched


def start(api: Api, options: Options, stack: ExitStack) -> Watch:
    neighbour = Pod(api, "the neighbour", options.neighbour, "app=sweep")
    gateways = [
        Proxy(api, "the Istio gateway", options.gateway_namespace, options.gateway_label),
        Proxy(api, "the Gateway API gateway", options.gateway_namespace, f"{GATEWAY_NAME}={options.api_gateway}"),
    ]
    if options.is_ambient:
        own = OwnWaypoint(api, "the tenant's waypoint", options.tenant, f"{GATEWAY_NAME}={OWN_WAYPOINT}")
        proxies = [
            Waypoint(api, "the shared waypoint", options.waypoint_namespace, f"{GATEWAY_NAME}={options.waypoint}"),
            Ztunnel(api, options.istio_namespace, neighbour),
        ]
    else:
        own = Proxy(api, "the tenant's sidecar", options.tenant, "app=sweep")
        proxies = [Proxy(api, "the sidecar", options.neighbour, "app=sweep")]
    for pod in [neighbour, own, *proxies, *gateways]:
        stack.enter_context(closing(pod))
    return Watch(neighbour, [*gateways], [*proxies, *gateways], own)
