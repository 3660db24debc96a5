"""Reads the proxies' access logs, in the format of istio-values.yaml, and joins them with a caller's reply."""

import json
import re

from workloads import Json

RBAC_DENIAL = re.compile(r"rbac_access_denied_matched_policy\[(?:none|ns\[(.+?)\]-policy\[(.+?)\]-rule\[\d+\])\]")
OUTBOUND_CLUSTER = re.compile(r"outbound\|(\d+)\|(.*)\|(.+)")


class UnexplainedError(Exception):
    """The logs do not account for a reply."""


def parse(text: str) -> list[Json]:
    entries = [json.loads(line) for line in text.splitlines() if line.startswith("{")]
    return [{key: None if value in ("-", "") else value for key, value in entry.items()} for entry in entries]


def first_hop(reply: Json, entries: list[Json]) -> Json:
    """Finds the entry for the caller's own connection. One that was not handled as HTTP has no request id."""
    own = [entry for entry in entries if reply["source"] and entry["peer"] == reply["source"]]
    for wanted in (reply["id"], None):
        for entry in reversed(own):
            if entry["id"] == wanted:
                return entry
    if reply["status"] != 0:
        raise UnexplainedError("the first proxy has not logged it")
    return {}


def backend(cluster: str | None) -> Json | None:
    parts = OUTBOUND_CLUSTER.fullmatch(cluster or "")
    return {"host": parts[3], "port": int(parts[1]), "subset": parts[2] or None} if parts else None


def refusal(reply: Json, first: Json, at_gateway: bool, entries: list[Json]) -> Json | None:
    for entry in entries:
        denial = RBAC_DENIAL.fullmatch(entry["details"] or "") if entry["id"] == reply["id"] else None
        if denial:
            policy = f"{denial[1]}/{denial[2]}" if denial[1] else None
            return {
                "at": "gateway" if at_gateway and entry is first else "destination",
                "policy": policy,
                "mtls": False,
            }
    if reply["status"] == 403:
        raise UnexplainedError("no proxy has logged a denial")
    if reply["status"] == 0 and at_gateway:
        return None
    if reply["status"] != 0 and not (first.get("details") or "").startswith("upstream_reset"):
        return None
    # A sidecar that requires mutual TLS has no filter chain for a plaintext connection.
    source = first.get("source") or reply["source"]
    if any(entry["peer"] == source and entry["details"] == "filter_chain_not_found" for entry in entries):
        return {"at": "destination", "policy": None, "mtls": True}
    if reply["status"] == 0:
        raise UnexplainedError("no proxy has logged the reset")
    return None


def answer(reply: Json, first_log: list[Json] | None, at_gateway: bool, entries: list[Json]) -> Json:
    """`first_log` is that of the gateway or the caller's sidecar, if any. `entries` are those of all proxies."""
    if reply["status"] is None:
        raise UnexplainedError("the call timed out")
    first = {} if first_log is None else first_hop(reply, first_log)
    if first.get("timeout") and int(first["tries"]) > 1:
        raise UnexplainedError("after a retry, the logged timeout is only what was left of it")
    return {
        "status": reply["status"],
        "route": first.get("route"),
        "backend": backend(first.get("cluster")),
        "timeoutMs": int(first.get("timeout") or 0) or None,
        "details": first.get("details"),
        "refusal": refusal(reply, first, at_gateway, entries),
        "reached": reply["headers"].get("x-reached"),
        "path": reply["headers"].get("x-path"),
        "location": reply["headers"].get("location"),
    }
