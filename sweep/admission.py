"""Asks the API server, in a dry run, who refuses a probe."""

import json
import re
import time

from .api import Answer, Api, Json, SweepError, collection
from .options import Options
from .probe import Probe


def create(api: Api, options: Options, manifest: Json, query: str = "") -> Answer:
    """Waits out a webhook that does not answer, which is no verdict."""
    for _ in range(options.patience):
        answer = api.write("POST", f"{collection(manifest)}?{query}", manifest, options.tenant_user)
        if answer.status != 429 and "failed calling webhook" not in answer.text:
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


def dry_run(api: Api, options: Options, probe: Probe) -> None:
    for manifest in probe.manifests(options.tenant, 0):
        answer = create(api, options, manifest, "dryRun=All")
        if not answer.ok:
            probe.message = json.loads(answer.text)["message"]
            probe.refused_by = refuser(probe.message)
            return
        for warning in answer.warnings:
            if rule := re.search(r"\b(route/valid|isolation/cost)\b", warning):
                probe.warned = sorted({*probe.warned, rule[1]})
                probe.message = warning
