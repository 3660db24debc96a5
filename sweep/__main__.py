"""Sets the stage, asks who refuses each probe, and tries the rest."""

import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from . import admission, combinations, fields, pairs, report, search, stage
from .api import Api, SweepError, location
from .options import Options, parse
from .probe import Probe, distinct
from .proxy import Proxy
from .trial import Mesh


def progress(text: str) -> None:
    print(time.strftime("%X"), text, file=sys.stderr, flush=True)


def set_up(api: Api, options: Options) -> None:
    for manifest in [*stage.namespaces(options), stage.ingress_class()]:
        if not api.send("GET", location(manifest)).ok:
            api.apply(manifest, options.platform_user).json()
    for manifest in [*stage.gateways(options), stage.quiet_sidecar(options)]:
        api.apply(manifest, options.platform_user).json()
    for manifest in [*stage.tenant(options), *stage.neighbour(options), *stage.markers(options, "start")]:
        api.apply(manifest, None).json()


def sweep(api: Api, options: Options, probes: list[Probe], stack: ExitStack) -> None:
    watched = [
        ("the sidecar", options.neighbour, "app=sweep"),
        ("the Istio gateway", options.gateway_namespace, options.gateway_label),
        (
            "the Gateway API gateway",
            options.gateway_namespace,
            f"gateway.networking.k8s.io/gateway-name={options.api_gateway}",
        ),
    ]
    proxies = [stack.enter_context(closing(Proxy(api, *each))) for each in watched]
    own = stack.enter_context(closing(Proxy(api, "the tenant's sidecar", options.tenant, "app=sweep")))
    pool = ThreadPoolExecutor(6)
    stack.callback(pool.shutdown, cancel_futures=True)
    mesh = Mesh(api, options, own, proxies, pool)

    progress(f"Asking who refuses {len(probes)} probes.")
    list(
        pool.map(
            lambda probe: admission.dry_run(api, options, probe), [probe for probe in probes if not probe.refused_by]
        )
    )
    batches = list(search.batches([probe for probe in probes if not probe.refused_by]))
    for number, batch in enumerate(batches):
        if number % 10 == 0:
            progress(f"Batch {number + 1} of {len(batches)}.")
        search.judge(mesh.attempt, batch)
        for line in filter(None, map(report.finding, batch)):
            print(line, flush=True)


def main() -> int:
    options, start = parse(), time.monotonic()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        api = stack.enter_context(closing(Api()))
        set_up(api, options)
        probes = [*fields.probes(api, options), *combinations.probes(options), *pairs.probes(options)]
        probes = distinct([probe for probe in probes if re.search(options.only, probe.name)])
        if options.report:
            stack.callback(report.write, options.report, probes)
        sweep(api, options, probes, stack)
    print(report.summary(probes, time.monotonic() - start))
    return 1 if any(map(report.is_missed, probes)) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (SweepError, OSError) as error:
        print(f"sweep: {error}", file=sys.stderr)
        sys.exit(2)
