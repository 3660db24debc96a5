"""The neighbour's real requests. Each team's pod answers with the name of its namespace."""

from collections.abc import Callable
from functools import partial

from .ambient import GUARDED, OUTSIDE_ADDRESS
from .api import wait_until
from .options import Options
from .pod import UNREACHABLE, Pod
from .stage import CALLER_PORT, HTTP_PORT

# A call returns the body of the answer, or else what went wrong.
Call = Callable[[], str]


def call(pod: Pod, port: int, path: str, host: str = "localhost") -> str:
    try:
        # A connection that is kept would still be served by a listener that has been replaced.
        answer = pod.get(port, path, {"Host": host, "Connection": "close"})
    except UNREACHABLE as error:
        return repr(error)
    return answer.text if answer.ok else f"HTTP {answer.status} {answer.text}"


def calls(options: Options, neighbour: Pod, gateways: list[Pod]) -> dict[str, Call]:
    hosts = {"its own Service": "sweep"}
    if options.is_ambient:
        hosts["its Service behind the shared waypoint"] = GUARDED
        hosts["an outside host"] = options.egress_host
        hosts["an outside address"] = OUTSIDE_ADDRESS
    outbound = {
        f"the neighbour's call to {name}": partial(call, neighbour, CALLER_PORT, f"/cgi-bin/call?{host}")
        for name, host in hosts.items()
    }
    inbound = {
        f"a call to the neighbour through {gateway.name}": partial(
            call, gateway, HTTP_PORT, "/", options.neighbour_host
        )
        for gateway in gateways
    }
    return outbound | inbound


def failure(name: str, call: Call, expected: str, seconds: float) -> str | None:
    """A call is repeated for `seconds`, so that a busy node does not count against a probe."""
    answers: list[str] = []

    def is_answered() -> bool:
        # The first call may travel on a connection between proxies that is older than the probe, and then closes it.
        for _ in range(2):
            answers.append(call().strip())
            if answers[-1] != expected:
                return False
        return True

    return None if wait_until(is_answered, seconds, pause=0.5) else f"{name} gets {answers[-1][:200]!r}"
