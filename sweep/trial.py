"""Applies probes, sees what they do to istiod and the other teams, and takes them away again."""

import re
import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial

from . import admission, ambient, stage, traffic
from .api import Api, Json, SweepError, collection, wait_until
from .istiod import Istiod
from .options import Options
from .pod import UNREACHABLE, Watched
from .probe import LABEL, VERSIONS, Probe, manifest
from .watch import Watch


@dataclass
class Outcome:
    harms: list[str] = field(default_factory=list)
    # The slots that some proxy's configuration names.
    reached: set[int] = field(default_factory=set)
    # What became of each slot's writes.
    verdicts: dict[int, admission.Verdict] = field(default_factory=dict)


def markers(options: Options, mark: str) -> list[Json]:
    return stage.markers(options, mark) + (ambient.markers(options, mark) if options.is_ambient else [])


class Mesh:
    def __init__(self, api: Api, options: Options, watch: Watch, pool: ThreadPoolExecutor) -> None:
        self.api, self.options, self.own, self.proxies, self.pool = api, options, watch.own, watch.proxies, pool
        self.istiod = Istiod(api, options)
        self.calls = traffic.calls(options, watch.neighbour, watch.gateways)
        self.remove({collection(manifest(kind, {}, namespace=options.tenant)) for kind in VERSIONS})
        if failures := self.failed_calls(options.patience):
            raise SweepError(f"Although no probe is applied, {failures[0]}.")
        self.baseline = {proxy: proxy.holdings(proxy.configuration()) for proxy in self.proxies}

    def failed_calls(self, seconds: float) -> list[str]:
        failure = partial(traffic.failure, expected=self.options.neighbour, seconds=seconds)
        return list(filter(None, self.pool.map(failure, self.calls.keys(), self.calls.values())))

    def push(self, stop_at_complaint: bool) -> bool:
        """Whether every write so far came to every proxy in time. It gives up when istiod ails."""
        mark = uuid.uuid4().hex
        unwritten, waiting = markers(self.options, mark), [*self.proxies, self.own]

        def arrived() -> bool:
            unwritten[:] = [each for each in unwritten if not self.api.apply(each, None).ok]
            while waiting and waiting[0].has_mark(mark):
                waiting.pop(0)
            return not waiting or (stop_at_complaint and self.has_complaints())

        wait_until(lambda: arrived() or self.istiod.ailment(), self.options.patience * (1 if stop_at_complaint else 2))
        return arrived()

    def has_complaints(self) -> bool:
        return any(proxy.complaints for proxy in self.proxies)

    def remove(self, collections: set[str]) -> str | None:
        """Brings the mesh back to health, and returns what ailed istiod."""
        for path in collections:
            self.api.write("DELETE", f"{path}?labelSelector={LABEL}%3Dprobe", None, self.options.tenant_user).json()
        for proxy in [*self.proxies, self.own]:
            if proxy.has_crashed():
                proxy.complaints.append("crashes")
                proxy.replace(self.options.platform_user)
        has_arrived = not self.istiod.ailment() and self.push(stop_at_complaint=False)
        ailment = self.istiod.ailment()
        if ailment:
            self.istiod.recover()
        if (ailment or not has_arrived) and not self.push(stop_at_complaint=False):
            raise SweepError("The proxies take no updates, although no probe is applied.")
        return ailment

    def attempt(self, batch: list[Probe]) -> Outcome:
        manifests = [probe.manifests(self.options.tenant, slot) for slot, probe in enumerate(batch)]
        heaps = {proxy: proxy.heap() for proxy in self.proxies}
        for proxy in [*self.proxies, self.own]:
            proxy.complaints.clear()
        outcome = Outcome()
        create = partial(admission.create, self.api, self.options, query="", is_futile=self.istiod.ailment)
        writes = [self.pool.submit(admission.in_order, create, objects) for objects in manifests]
        try:
            outcome.verdicts = {slot: write.result() for slot, write in enumerate(writes)}
            for verdict in outcome.verdicts.values():
                if verdict.refused_by not in (None, "demarc"):
                    outcome.harms.append(f"not applied: {verdict.message[:300]}")
            if not self.push(stop_at_complaint=True):
                outcome.harms.append("the proxies get no more updates")
            elif not self.has_complaints():
                list(self.pool.map(lambda proxy: self.inspect(proxy, heaps[proxy], outcome), self.proxies))
                outcome.harms += self.failed_calls(10)
            ailment = self.istiod.ailment()
        finally:
            # After an interrupt, a write that is under way would outlive the removal.
            wait(writes)
            late_ailment = self.remove({collection(each) for objects in manifests for each in objects})
        # The log comes by another way than the marker, and has had a whole push to catch up.
        # Rejections are long, though, and the rest of one must not be blamed on the next batch.
        wait_until(lambda: all(proxy.is_quiet() for proxy in self.proxies if proxy.complaints), self.options.patience)
        outcome.harms += [f"{proxy.name} {proxy.complaint()}" for proxy in self.proxies if proxy.complaints]
        if ailment := ailment or late_ailment:
            outcome.harms.insert(0, ailment)
        return outcome

    def inspect(self, proxy: Watched, heap: int, outcome: Outcome) -> None:
        try:
            if not wait_until(lambda: not proxy.is_warming(), 10):
                outcome.harms.append(f"{proxy.name} stalls on a cluster that never becomes ready")
            if (growth := (proxy.heap() - heap) >> 20) > self.options.growth:
                outcome.harms.append(f"{proxy.name} grows by {growth} MiB")
            configuration = proxy.configuration()
        except UNREACHABLE:
            outcome.harms.append(f"{proxy.name} stops answering")
            return
        outcome.reached.update(int(slot) for text in configuration for slot in re.findall(r"probe-(\d+)", text))
        held, baseline = proxy.holdings(configuration), self.baseline[proxy]
        # A route for TCP leaves no name behind, only a new way to its Service.
        outcome.reached.update(int(slot) for slot in re.findall(r"slot-(\d+)", " ".join(held.keys() - baseline.keys())))
        for name, content in baseline.items():
            if f".{self.options.tenant}.svc." not in name and held.get(name) != content:
                outcome.harms.append(f"{proxy.name} {'changes' if name in held else 'loses'} {name}")
