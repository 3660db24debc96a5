"""The neighbour's real requests. Each team's pod answers with the name of its namespace."""

import subprocess
from collections.abc import Callable
from functools import partial

from .api import wait_until
from .options import Options
from .proxy import UNREACHABLE, Proxy
from .stage import HTTP_PORT

# A call returns the body of the answer, or else what went wrong.
Call = Callable[[], str]


def call_own_service(sidecar: Proxy) -> str:
    command = ["kubectl", "exec", "-n", sidecar.namespace, sidecar.pod, "-c", "app", "--"]
    wget = ["timeout", "5", "wget", "-qO-", "http://sweep/"]
    done = subprocess.run([*command, *wget], capture_output=True, text=True, check=False)
    return done.stdout or done.stderr


def call_gateway(gateway: Proxy, host: str) -> str:
    try:
        # A connection that is kept would still be served by a listener that has been replaced.
        answer = gateway.get(HTTP_PORT, "/", {"Host": host, "Connection": "close"})
    except UNREACHABLE as error:
        return repr(error)
    return answer.text if answer.ok else f"HTTP {answer.status} {answer.text}"


def calls(options: Options, sidecar: Proxy, gateways: list[Proxy]) -> dict[str, Call]:
    inbound = {
        f"a call to the neighbour through {gateway.name}": partial(call_gateway, gateway, options.neighbour_host)
        for gateway in gateways
    }
    return {"the neighbour's call to its own Service": partial(call_own_service, sidecar), **inbound}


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
