"""What the sweep prints, and the file that it writes."""

import dataclasses
import json
from collections import Counter
from pathlib import Path

from .probe import Probe


def is_missed(probe: Probe) -> bool:
    return bool(probe.harms) and not probe.warned


def finding(probe: Probe) -> str | None:
    if is_missed(probe):
        return f"HARM    {probe.name}\n        {probe.harms[0][:400]}"
    if probe.harms:
        return f"caught  {probe.name}\n        {probe.harms[0][:400]}"
    if "route/valid" in probe.warned:
        return f"{'WRONG  ' if probe.reached else 'inert  '} {probe.name}\n        {probe.message[:400]}"
    return None


def summary(probes: list[Probe], seconds: float) -> str:
    refusals = Counter(probe.refused_by for probe in probes)
    admitted = [probe for probe in probes if not probe.refused_by]
    harmless_refusals = [probe for probe in admitted if "route/valid" in probe.warned and not probe.harms]
    rows = {
        "fields and combinations": len({probe.field_name for probe in probes}),
        "  with an admitted probe": len({probe.field_name for probe in admitted}),
        "probes": len(probes),
        **{f"  refused by {who}": refusals[who] for who in ("schema", "istiod", "demarc")},
        "  admitted": len(admitted),
        "    reached another team's proxy": sum(probe.reached for probe in admitted),
        "    harmful, with a warning (caught)": sum(bool(probe.harms and probe.warned) for probe in admitted),
        "    harmful, with no warning (HARM)": sum(map(is_missed, admitted)),
        "    accepted by Envoy, but not by route/valid (WRONG)": sum(probe.reached for probe in harmless_refusals),
        "seconds": round(seconds),
    }
    lines = [f"{count:6} {name}" for name, count in rows.items()]
    bases = [probe for probe in probes if probe.value_name == "as it is"]
    if unreached := [probe.field_name for probe in bases if not probe.reached]:
        lines.append(f"Even when valid, these reached no other team's proxy: {', '.join(unreached)}.")
    return "\n".join(lines)


def write(path: str, probes: list[Probe]) -> None:
    Path(path).write_text("".join(json.dumps(dataclasses.asdict(probe)) + "\n" for probe in probes))
