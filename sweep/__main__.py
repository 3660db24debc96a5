"""Sets the stage, asks who refuses each probe, and tries the rest."""

import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from . import admission, ambient, ambient_probes, combinations, fields, pairs, report, search, stage, watch
from .api import Api, SweepError, location
from .options import Options, parse
from .probe import Probe, distinct
from .trial import Mesh, markers


def progress(text: str) -> None:
    print(time.strftime("%X"), text, file=sys.stderr, flush=True)


def set_up(api: Api, options: Options) -> None:
    for manifest in [*stage.namespaces(options), stage.ingress_class()]:
        if not api.send("GET", location(manifest)).ok:
            api.apply(manifest, options.platform_user).json()
    of_platform = ambient.platform(options) if options.is_ambient else [stage.quiet_sidecar(options)]
    for manifest in [*stage.gateways(options), *of_platform]:
        api.apply(manifest, options.platform_user).json()
    of_teams = ambient.teams(options) if options.is_ambient else []
    for manifest in [*stage.tenant(options), *stage.neighbour(options), *of_teams, *markers(options, "start")]:
        api.apply(manifest, None).json()


def sweep(api: Api, options: Options, probes: list[Probe], stack: ExitStack) -> None:
    watched = watch.start(api, options, stack)
    pool = ThreadPoolExecutor(6)
    stack.callback(pool.shutdown, cancel_futures=True)
    mesh = Mesh(api, options, watched, pool)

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
        if options.is_ambient:
            probes += ambient_probes.probes(options)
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
