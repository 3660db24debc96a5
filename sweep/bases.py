"""Valid objects to start from, and what a field needs beside it to be valid and to reach a proxy."""

from dataclasses import dataclass

from .api import Json
from .options import Options
from .probe import NAME, SERVICE
from .stage import HTTP_PORT, POD_LABELS, TCP_PORT, TLS_PORT, gateway_name, gateway_parent

DESTINATION = {"host": SERVICE, "port": {"number": 80}}
ROUTE = {"timeout": "5s", "route": [{"destination": DESTINATION}]}
TLS_DESTINATIONS = [{"destination": {"host": SERVICE, "port": {"number": TLS_PORT}}}]
BACKEND = {"name": SERVICE, "port": 80}
RULE = {"timeouts": {"request": "5s"}, "backendRefs": [BACKEND]}
SERVICE_PARENT = {"group": "", "kind": "Service", "name": SERVICE}
INGRESS_BACKEND = {"service": {"name": SERVICE, "port": {"number": 80}}}


@dataclass(frozen=True)
class Base:
    kind: str
    spec: Json
    variant: str = ""
    # The paths that are tried on it.
    fields: str = ""
    exclusive: bool = False

    @property
    def name(self) -> str:
        return f"{self.kind}({self.variant})" if self.variant else self.kind


def public_host(options: Options) -> str:
    return f"{NAME}.{options.domain}"


def virtual_service(options: Options, *routes: Json) -> Json:
    return {"hosts": [SERVICE, public_host(options)], "gateways": ["mesh", gateway_name(options)], "http": list(routes)}


def api_route(options: Options, *rules: Json, port: int = HTTP_PORT) -> Json:
    parents = [gateway_parent(options, port), SERVICE_PARENT]
    return {"parentRefs": parents, "hostnames": [public_host(options)], "rules": list(rules)}


def bases(options: Options) -> list[Base]:
    host, gateways = public_host(options), [gateway_name(options)]
    own_name = f"{SERVICE}.{options.tenant}.svc.cluster.local"
    regex = {"type": "RegularExpression", "name": "a", "value": "a"}
    regex_matches = [{"path": {"type": "RegularExpression", "value": "/a"}, "headers": [regex], "queryParams": [regex]}]
    grpc_matches = [{"method": {"type": "RegularExpression", "service": "a", "method": "b"}, "headers": [regex]}]
    grpc_rule, stream_rule = {"backendRefs": [BACKEND]}, {"backendRefs": [{"name": SERVICE, "port": TLS_PORT}]}
    ingress_paths = [{"path": "/a", "pathType": "Prefix", "backend": INGRESS_BACKEND}]

    target = {"targetRefs": [SERVICE_PARENT]} if options.is_ambient else {"selector": {"matchLabels": POD_LABELS}}

    def tls(sni: str) -> Json:
        return [{"match": [{"port": TLS_PORT, "sniHosts": [sni]}], "route": TLS_DESTINATIONS}]

    def tcp(port: int) -> Json:
        return [{"match": [{"port": port}], "route": TLS_DESTINATIONS}]

    return [
        Base("VirtualService", virtual_service(options, ROUTE), fields=r"^\.(?!tcp|tls)"),
        Base("VirtualService", {"hosts": [own_name], "tls": tls(own_name)}, "mesh tls", r"^\.(tls|hosts)"),
        Base("VirtualService", {"hosts": [SERVICE], "tcp": tcp(TCP_PORT)}, "mesh tcp", r"^\.(tcp|hosts)"),
        Base(
            "VirtualService",
            {"hosts": [host], "gateways": gateways, "tls": tls(host)},
            "gateway tls",
            r"^\.(tls|hosts)",
        ),
        Base(
            "VirtualService",
            {"hosts": [host], "gateways": gateways, "tcp": tcp(TCP_PORT)},
            "gateway tcp",
            r"^\.tcp",
            True,
        ),
        Base("DestinationRule", {"host": SERVICE}),
        Base("HTTPRoute", api_route(options, RULE)),
        Base("HTTPRoute", api_route(options, {**RULE, "matches": regex_matches}), "regex", r"matches.*\.value$"),
        Base("GRPCRoute", api_route(options, grpc_rule)),
        Base(
            "GRPCRoute",
            api_route(options, {**grpc_rule, "matches": grpc_matches}),
            "regex",
            r"matches.*(value|service|method)$",
        ),
        Base("TLSRoute", api_route(options, stream_rule, port=TLS_PORT)),
        Base("TCPRoute", {"parentRefs": [SERVICE_PARENT], "rules": [{"backendRefs": [BACKEND]}]}, "mesh"),
        Base(
            "TCPRoute",
            {"parentRefs": [gateway_parent(options, TCP_PORT)], "rules": [stream_rule]},
            "gateway",
            r"^\.rules",
            True,
        ),
        Base("Ingress", {"ingressClassName": "istio", "rules": [{"host": host, "http": {"paths": ingress_paths}}]}),
        Base("Service", {"selector": POD_LABELS, "ports": [{"name": "http", "port": 80}]}),
        Base(
            "ServiceEntry",
            {
                "hosts": [f"{NAME}.{options.tenant}.svc.cluster.local"],
                "exportTo": ["."],
                "resolution": "DNS",
                "ports": [{"name": "a", "number": 80, "protocol": "HTTP"}],
            },
        ),
        Base("AuthorizationPolicy", {"action": "DENY", **target, "rules": [{}]}),
        Base(
            "AuthorizationPolicy",
            {"action": "CUSTOM", **target, "provider": {"name": "a"}, "rules": [{}]},
            "custom",
            "provider",
        ),
        Base(
            "ReferenceGrant",
            {
                "from": [{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": options.neighbour}],
                "to": [{"group": "", "kind": "Service"}],
            },
        ),
    ]


NO_ROUTE = {"route": None, "timeout": None}
HASH_KEY = {"httpHeaderName": "a"}
FAILOVER = [{"from": "a", "to": "b"}]

# On the way to a field whose path ends like a key here, its parent gets those of these that it lacks. None removes.
SIBLINGS: dict[str, Json] = {
    ".http[].redirect": {**NO_ROUTE, "redirect": {"authority": "a"}},
    ".http[].directResponse": {**NO_ROUTE, "directResponse": {"status": 200}},
    ".http[].delegate": {**NO_ROUTE, "delegate": {"name": "a"}},
    ".http[].mirror": {"mirror": DESTINATION},
    ".mirror_percent": {"mirror": DESTINATION},
    ".mirrorPercent": {"mirror": DESTINATION},
    ".mirrorPercentage": {"mirror": DESTINATION},
    ".mirrors": {"mirrors": [{"destination": DESTINATION}]},
    ".retries": {"retries": {"attempts": 2}},
    ".fault.abort": {"abort": {"httpStatus": 503}},
    ".fault.delay": {"delay": {"fixedDelay": "1s"}},
    ".corsPolicy.allowOrigins": {"allowOrigins": [{"exact": "a"}]},
    ".uriRegexRewrite": {"uriRegexRewrite": {"match": "/(a)", "rewrite": "/b"}},
    ".subsets": {"subsets": [{"name": "a", "labels": POD_LABELS}]},
    ".portLevelSettings": {"portLevelSettings": [{"port": {"number": 80}, "loadBalancer": {"simple": "RANDOM"}}]},
    ".http2KeepAlive": {"h2UpgradePolicy": "UPGRADE", "http2KeepAlive": {"interval": "1s", "timeout": "1s"}},
    ".maxConcurrentStreams": {"h2UpgradePolicy": "UPGRADE"},
    ".loadBalancer": {"outlierDetection": {"consecutive5xxErrors": 5}},
    ".consistentHash": {"consistentHash": HASH_KEY},
    ".httpCookie": {"httpCookie": {"name": "a", "ttl": "1s"}},
    ".httpCookie.attributes": {"attributes": [{"name": "a", "value": "b"}]},
    ".distribute": {"distribute": [{"from": "*", "to": {"a": 100}}]},
    ".failover": {"failover": FAILOVER},
    ".warmup": {"warmup": {"duration": "1s"}},
    ".consecutiveLocalOriginFailures": {"splitExternalLocalOriginErrors": True},
    ".trafficPolicy.tls": {"tls": {"mode": "ISTIO_MUTUAL"}},
    ".portLevelSettings[].tls": {"tls": {"mode": "ISTIO_MUTUAL"}},
    ".tunnel": {"tunnel": {"targetHost": "a.example", "targetPort": 443}},
    ".requestHeaderModifier": {"type": "RequestHeaderModifier"},
    ".responseHeaderModifier": {"type": "ResponseHeaderModifier"},
    ".requestMirror": {"type": "RequestMirror", "requestMirror": {"backendRef": BACKEND}},
    ".requestRedirect": {"type": "RequestRedirect"},
    ".urlRewrite": {"type": "URLRewrite"},
    ".cors": {"type": "CORS"},
    ".extensionRef": {"type": "ExtensionRef"},
    ".replaceFullPath": {"type": "ReplaceFullPath"},
    ".replacePrefixMatch": {"type": "ReplacePrefixMatch"},
    ".matches[].method.type": {"service": "a"},
    ".endpoints": {"endpoints": [{"address": "{egress_host}"}]},
    ".fault": {"fault": {"abort": {"httpStatus": 503}}},
    ".externalName": {"type": "ExternalName"},
    ".when": {"when": [{"key": "request.headers[a]", "values": ["a"]}]},
    ".selector": {"targetRefs": None},
    ".targetRef": {"selector": None, "targetRefs": None, "targetRef": SERVICE_PARENT},
    ".targetRefs": {"selector": None, "targetRefs": [SERVICE_PARENT]},
    ".service.port.name": {"number": None},
    ".backend.resource": {"service": None},
}

# A valid value, where the type's own is none.
PLAIN: dict[str, Json] = {
    ".httpStatus": 503,
    ".status": 200,
    ".redirectCode": 302,
    ".scheme": "https",
    ".grpcStatus": "UNAVAILABLE",
    ".retryOn": "5xx,503",
    ".allowMethods[]": "GET",
    ".cors.allowOrigins[]": "https://*.a.example",
    ".bytes": "YQ==",
    ".tableSize": 251,
    ".to{}": 100,
    ".path.value": "/a",
    "ubnets[]": "192.0.2.0/24",
    ".addresses[]": "192.0.2.1",
    ".hostnames[]": "probe-N.{domain}",
    ".protocol": "TCP",
    ".tunnel.protocol": "CONNECT",
    ".gateways[]": "mesh",
    ".exportTo[]": "*",
    "Blocks[]": "192.0.2.0/24",
    "orts[]": "80",
    "erviceAccounts[]": "a/b",
    ".outlierDetectionHttpErrorCodes[]": 503,
}
