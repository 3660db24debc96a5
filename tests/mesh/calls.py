"""Puts requests to the running mesh, and keeps the answers that it gives twice."""

import json
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import logs
from deploy import Cluster, ClusterError
from estate import Estate
from workloads import INGRESS_NAMESPACE, OUTSIDER, WORKLOADS, Json, Workload

ATTEMPTS = 4
# Envoy writes its access log once a second.
FLUSH_SECONDS = 1.5
CALLERS = {None: OUTSIDER} | {workload.title: workload for workload in WORKLOADS}


def send(cluster: Cluster, caller: Workload, calls: list[Json]) -> list[Json]:
    where = [f"deployment/{caller.name}", f"--namespace={caller.namespace}", "--container=app"]
    program = ["python3", "/app/pod.py", "send"]
    return json.loads(cluster.kubectl("exec", "--stdin", *where, "--", *program, stdin=json.dumps(calls)))


def read_log(cluster: Cluster, namespace: str, deployment: str, started: float) -> list[Json]:
    where = [f"deployment/{deployment}", f"--namespace={namespace}", "--container=istio-proxy"]
    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(started))
    return logs.parse(cluster.kubectl("logs", *where, f"--since-time={since}"))


def ask(cluster: Cluster, estate: Estate, requests: list[Json]) -> list[Json]:
    """Returns an answer for each request, or an object whose `unexplained` says why there is none."""
    started = time.time()
    gateway = f"{estate.gateway_name}.{INGRESS_NAMESPACE}.svc.cluster.local."
    calls = [
        request
        | {"id": uuid.uuid4().hex, "address": gateway if request["gateway"] else urlsplit(request["url"]).hostname}
        for request in requests
    ]
    batches: dict[Workload, list[Json]] = {}
    for call in calls:
        batches.setdefault(CALLERS[call["from"]], []).append(call)
    proxies = {workload.title: (workload.namespace, workload.name) for workload in WORKLOADS if workload.has_sidecar}
    proxies |= {None: (INGRESS_NAMESPACE, estate.gateway_name)}
    with ThreadPoolExecutor(len(WORKLOADS)) as pool:
        sent = pool.map(lambda caller: send(cluster, caller, batches[caller]), batches)
        replies = {reply["id"]: reply for batch in sent for reply in batch}
        time.sleep(FLUSH_SECONDS)
        read = pool.map(lambda proxy: read_log(cluster, *proxy, started), proxies.values())
        first_logs = dict(zip(proxies, read, strict=True))
    entries = [entry for log in first_logs.values() for entry in log]
    answers = []
    for call in calls:
        try:
            answers.append(
                logs.answer(replies[call["id"]], first_logs.get(call["from"]), bool(call["gateway"]), entries)
            )
        except logs.UnexplainedError as error:
            answers.append({"unexplained": str(error)})
    return answers


def agree(first: Json, second: Json) -> bool:
    """Compares two answers, apart from what weights and load balancing choose."""
    chosen = {"backend": None, "reached": None}
    return "unexplained" not in first and first | chosen == second | chosen


def record(cluster: Cluster, estate: Estate, requests: list[Json]) -> list[Json]:
    """Returns the requests with their answers, without those whose answers never agreed."""
    answers: dict[int, Json] = {}
    pushes = cluster.await_proxies()
    for _ in range(ATTEMPTS):
        open_indexes = [index for index in range(len(requests)) if index not in answers]
        if not open_indexes:
            break
        both = ask(cluster, estate, [requests[index] for index in open_indexes] * 2)
        if cluster.pushes() != pushes:
            answers.clear()
            pushes = cluster.await_proxies()
            continue
        for index, first, second in zip(open_indexes, both, both[len(open_indexes) :], strict=False):
            if agree(first, second):
                answers[index] = second
            else:
                print(f"Unsettled: {requests[index]}: {first}, then {second}", file=sys.stderr)
    if not answers:
        raise ClusterError("no answer was given twice under one configuration")
    return [requests[index] | {"answer": answers[index]} for index in sorted(answers)]
