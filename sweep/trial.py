"""Applies probes, sees what they do to the other teams' proxies, and takes them away again."""

import re
import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from . import admission, stage
from .api import Api, SweepError, collection, wait_until
from .options import Options
from .probe import LABEL, VERSIONS, Probe, manifest
from .proxy import UNREACHABLE, Proxy, holdings


@dataclass
class Outcome:
    harms: list[str] = field(default_factory=list)
    # The slots that some proxy's configuration names.
    reached: set[int] = field(default_factory=set)


class Mesh:
    def __init__(self, api: Api, options: Options, proxies: list[Proxy], pool: ThreadPoolExecutor) -> None:
        self.api, self.options, self.proxies, self.pool = api, options, proxies, pool
        self.remove({collection(manifest(kind, {}, namespace=options.tenant)) for kind in VERSIONS})
        self.restarts = self.istiod_restarts()
        self.baseline = {proxy: dict(holdings(proxy.configuration())) for proxy in proxies}

    def istiod_restarts(self) -> int:
        pods = self.api.pods(self.options.istio_namespace, "app=istiod")
        return sum(each["restartCount"] for pod in pods for each in pod["status"].get("containerStatuses", []))

    def push(self, stop_at_complaint: bool) -> bool:
        """Whether every write so far came to every proxy in time."""
        mark = uuid.uuid4().hex
        unwritten, waiting = stage.markers(self.options, mark), list(self.proxies)

        def arrived() -> bool:
            unwritten[:] = [each for each in unwritten if not self.api.apply(each, None).ok]
            while waiting and waiting[0].has_mark(mark):
                waiting.pop(0)
            return not waiting or (stop_at_complaint and self.has_complaints())

        return wait_until(arrived, self.options.patience * (1 if stop_at_complaint else 2))

    def has_complaints(self) -> bool:
        return any(proxy.complaints for proxy in self.proxies)

    def remove(self, collections: set[str]) -> None:
        for path in collections:
            self.api.write("DELETE", f"{path}?labelSelector={LABEL}%3Dprobe", None, self.options.tenant_user).json()
        if not self.push(stop_at_complaint=False):
            raise SweepError("The proxies take no updates, although no probe is applied.")

    def attempt(self, batch: list[Probe]) -> Outcome:
        manifests = [each for slot, probe in enumerate(batch) for each in probe.manifests(self.options.tenant, slot)]
        heaps = {proxy: proxy.heap() for proxy in self.proxies}
        for proxy in self.proxies:
            proxy.complaints.clear()
        outcome = Outcome()
        writes = [self.pool.submit(admission.create, self.api, self.options, each) for each in manifests]
        try:
            for answer in (write.result() for write in writes):
                if not answer.ok:
                    outcome.harms.append(f"not applied: {answer.text[:300]}")
            if not self.push(stop_at_complaint=True):
                outcome.harms.append("the proxies get no more updates")
            elif not self.has_complaints():
                list(self.pool.map(lambda proxy: self.inspect(proxy, heaps[proxy], outcome), self.proxies))
        finally:
            # After an interrupt, a write that is under way would outlive the removal.
            wait(writes)
            self.remove({collection(each) for each in manifests})
        # The log comes by another way than the marker, and has had a whole push to catch up.
        # Rejections are long, though, and the rest of one must not be blamed on the next batch.
        wait_until(lambda: all(proxy.is_quiet() for proxy in self.proxies if proxy.complaints), self.options.patience)
        outcome.harms += [f"{proxy.name} {proxy.complaint()}" for proxy in self.proxies if proxy.complaints]
        before, self.restarts = self.restarts, self.istiod_restarts()
        if self.restarts > before:
            outcome.harms.append("istiod crashes")
        return outcome

    def inspect(self, proxy: Proxy, heap: int, outcome: Outcome) -> None:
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
        held, baseline = dict(holdings(configuration)), self.baseline[proxy]
        # A route for TCP leaves no name behind, only a new way to its Service.
        outcome.reached.update(int(slot) for slot in re.findall(r"slot-(\d+)", " ".join(held.keys() - baseline.keys())))
        for name, content in baseline.items():
            if f".{self.options.tenant}.svc." not in name and held.get(name) != content:
                outcome.harms.append(f"{proxy.name} {'changes' if name in held else 'loses'} {name}")
