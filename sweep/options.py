"""The command's flags."""

import argparse
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    mode: str
    values: str
    only: str
    every_value: bool
    report: str | None
    tenant: str
    domain: str
    egress_host: str
    neighbour: str
    neighbour_host: str
    neighbour_wildcard: str
    neighbour_egress_host: str
    gateway_namespace: str
    gateway_label: str
    gateway: str
    api_gateway: str
    waypoint_namespace: str
    waypoint: str
    istio_namespace: str
    platform_user: str | None
    tenant_user: str | None
    image: str
    growth: int
    patience: int

    @property
    def is_ambient(self) -> bool:
        return self.mode == "ambient"


def parse(arguments: list[str] | None = None) -> Options:
    parser = argparse.ArgumentParser(
        prog="python3 -m sweep",
        description="Applies harmful objects to the kubeconfig's cluster. Use one that you can throw away.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    flag = parser.add_argument
    flag("--mode", choices=["sidecar", "ambient"], default="sidecar", help="how the two teams' pods join the mesh")
    flag("--values", choices=["first", "second"], default="first", help="which of the two sets of values to try")
    flag("--only", default="", metavar="REGEX", help="try only the probes whose name matches")
    flag("--every-value", action="store_true", help="do not share out the values among fields that repeat a schema")
    flag("--report", metavar="FILE", help="write each probe and its outcome there, as JSON lines")
    flag("--tenant", default="shop", help="the namespace that makes the mistakes")
    flag("--domain", default="shop.example.com", help="the tenant is granted this host and those below it")
    flag("--egress-host", default="api.partner.example", help="the tenant may call this host and those below it")
    flag("--neighbour", default="payments", help="the namespace that must not notice")
    flag("--neighbour-host", default="pay.example.com", help="the neighbour's public host")
    flag("--neighbour-wildcard", default="*.example.com", help="a wildcard in the neighbour's egress")
    flag("--neighbour-egress-host", default="api.bank.example", help="a host in the neighbour's egress")
    flag("--gateway-namespace", default="istio-ingress", help="where the shared gateway's pod runs")
    flag("--gateway-label", default="istio=ingress", help="the label of that pod")
    flag("--gateway", default="sweep", help="the name of the Istio Gateway to create for that pod")
    flag("--api-gateway", default="sweep-api", help="the name of the Gateway API Gateway to create beside it")
    flag("--waypoint-namespace", default="istio-waypoint", help="where to create the shared waypoint, in ambient mode")
    flag("--waypoint", default="sweep", help="the name of that waypoint")
    flag("--istio-namespace", default="istio-system", help="where istiod and ztunnel run")
    flag("--platform-user", help="whom to impersonate to write namespaces and gateways, and to replace pods")
    flag("--tenant-user", help="whom to impersonate to write the probes")
    flag("--image", default="busybox", help="an image with BusyBox, for the two teams' pods")
    flag("--growth", type=int, default=30, metavar="MIB", help="how much a proxy's heap may grow")
    flag("--patience", type=int, default=90, metavar="SECONDS", help="how long a push may take")
    return Options(**vars(parser.parse_args(arguments)))
