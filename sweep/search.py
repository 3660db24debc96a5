"""Finds the harmful probes with few pushes."""

import re
from collections.abc import Callable, Iterator

from .admission import Verdict
from .probe import Probe
from .stage import SLOTS
from .trial import Outcome

Attempt = Callable[[list[Probe]], Outcome]


def batches(probes: list[Probe]) -> Iterator[list[Probe]]:
    """Envoy reports only the first fault of a table, so a probe that demarc expects to do harm goes alone."""
    together = [probe for probe in probes if not probe.alone and not probe.warned]
    exclusive = [probe for probe in together if probe.exclusive]
    others = [probe for probe in together if not probe.exclusive]
    yield from ([probe] for probe in probes if probe.alone and not probe.warned)
    while exclusive or others:
        yield others[: SLOTS - 1] + exclusive[:1]
        del others[: SLOTS - 1], exclusive[:1]
    yield from ([probe] for probe in probes if probe.warned)


def judge(attempt: Attempt, batch: list[Probe]) -> bool:
    """Records each probe's outcome, and says whether any does harm. Only a trial by itself convicts a probe."""
    outcome = attempt(batch)
    if not outcome.harms or len(batch) == 1:
        for slot, probe in enumerate(batch):
            probe.harms, probe.reached = outcome.harms, bool(outcome.harms) or slot in outcome.reached
            outcome.verdicts.get(slot, Verdict()).record(probe)
            if probe.harms:
                # The objects that came before a refusal did the harm, and those were admitted.
                probe.refused_by = None
        return bool(outcome.harms)

    named = {int(slot) for harm in outcome.harms for slot in re.findall(r"(?:probe|slot)-(\d+)", harm)}
    suspects = [probe for slot, probe in enumerate(batch) if slot in named]
    if 0 < len(suspects) < len(batch):
        parts = [*([probe] for probe in suspects), [probe for slot, probe in enumerate(batch) if slot not in named]]
    else:
        parts = [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
    verdicts = [judge(attempt, part) for part in parts]
    if not any(verdicts) and (harms := attempt(batch).harms):
        batch[0].refused_by = None
        batch[0].harms = [f"{harm} (with the probes up to {batch[-1].name})" for harm in harms]
        return True
    return any(verdicts)
