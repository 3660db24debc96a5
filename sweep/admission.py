"""Asks the API server, in a dry run or for real, who refuses a probe."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from .api import Answer, Api, Json, SweepError, collection
from .options import Options
from .probe import Probe


@dataclass
class Verdict:
    refused_by: str | None = None
    message: str = ""
    warned: set[str] = field(default_factory=set)

    def record(self, probe: Probe) -> None:
        probe.refused_by, probe.message = self.refused_by, self.message or probe.message
        probe.warned = sorted({*probe.warned, *self.warned})


def create(api: Api, options: Options, manifest: Json, query: str, is_futile: Callable[[], object]) -> Answer:
    """Waits out a webhook that does not answer, which is no verdict, unless waiting is futile."""
    for _ in range(options.patience):
        answer = api.write("POST", f"{collection(manifest)}?{query}", manifest, options.tenant_user)
        if (answer.status != 429 and "failed calling webhook" not in answer.text) or is_futile():
            return answer
        time.sleep(1)
    raise SweepError(answer.text[:1000])


def refuser(message: str) -> str:
    if 'demarc.dev" denied' in message:
        return "demarc"
    if 'istio.io" denied' in message:
        return "istiod"
    if " is forbidden: User " in message:
        raise SweepError(message)
    return "schema"


def in_order(write: Callable[[Json], Answer], manifests: list[Json]) -> Verdict:
    """Writes each object once the one before it is admitted."""
    verdict = Verdict()
    for manifest in manifests:
        answer = write(manifest)
        if not answer.ok:
            verdict.message = json.loads(answer.text)["message"]
            verdict.refused_by = refuser(verdict.message)
            break
        for warning in answer.warnings:
            rule = re.search(r"\b(route/valid|isolation/cost)\b", warning)
            # demarc admits what it could not compare with its relatives, even when it enforces the rule.
            if rule and "may not have been compared" not in warning:
                verdict.warned.add(rule[1])
                verdict.message = warning
    return verdict


def dry_run(api: Api, options: Options, probe: Probe) -> None:
    """Judges each object alone, since a dry run stores none of them."""
    write = partial(create, api, options, query="dryRun=All", is_futile=lambda: False)
    in_order(write, probe.manifests(options.tenant, 0)).record(probe)
