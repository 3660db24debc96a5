"""An estate under construction: its objects, and what a request needs in order to meet each of their rules."""

from dataclasses import dataclass, field

from probes import Dice, Probe
from workloads import Json, Service


@dataclass(frozen=True)
class Listener:
    gateway: str
    scheme: str
    port: int
    # Host names that the listener is meant for.
    hosts: tuple[str, ...]


@dataclass(frozen=True)
class GatewayAim:
    probe: Probe
    hosts: list[str]
    listeners: list[Listener]


@dataclass(frozen=True)
class ServiceAim:
    probe: Probe
    service: Service
    # The namespace of the route, whose own callers may see other routes than the rest do.
    namespace: str


@dataclass
class Estate:
    dice: Dice
    # The Deployment and Service of the gateway, and the service account of its pods.
    gateway_name: str
    gateway_account: str
    objects: list[Json] = field(default_factory=list)
    listeners: list[Listener] = field(default_factory=list)
    gateway_aims: list[GatewayAim] = field(default_factory=list)
    service_aims: list[ServiceAim] = field(default_factory=list)
    routes_named: int = 0

    def route_name(self) -> str:
        self.routes_named += 1
        return f"r{self.routes_named}"


SHOP, API, PAY, ADMIN = (f"{name}.example.com" for name in ["shop", "api", "pay", "admin"])
STORE = "store.example.org"
WILDCARD = "*.example.com"


def examples_of(pattern: str) -> list[str]:
    """Returns host names that a host, or a wildcard, stands for."""
    if pattern == "*":
        return [SHOP, API, PAY, STORE, "blog.example.com", "example.com"]
    if pattern == WILDCARD:
        return [SHOP, API, PAY, ADMIN, "blog.example.com", "eu.shop.example.com"]
    return [pattern]
