"""The parts that need no mesh. Run `python3 -m unittest sweep.test_sweep`."""

import json
import unittest

from . import (
    admission,
    ambient,
    ambient_probes,
    fields,
    istiod,
    options,
    pairs,
    proxy,
    report,
    schema,
    search,
    stage,
    traffic,
    values,
    ztunnel,
)
from .api import Answer, Json
from .probe import Probe, distinct, manifest
from .trial import Outcome


def numbered(count: int) -> list[Probe]:
    return [Probe("field", str(number), []) for number in range(count)]


def harmful(probes: list[Probe]) -> list[str]:
    return [probe.value_name for probe in probes if probe.harms]


class Values(unittest.TestCase):
    def test_the_two_sets_share_no_value(self) -> None:
        tables = {name: table for name, table in vars(values).items() if name.isupper()}
        self.assertIn("TEXT", tables)
        for name, (first, second) in tables.items():
            self.assertEqual(set(first) & set(second), set(), name)


class Building(unittest.TestCase):
    def test_a_field_gets_its_siblings_and_loses_its_rivals(self) -> None:
        text = {"type": "string"}
        hash_key = {
            "type": "object",
            "properties": {"httpHeaderName": text, "httpCookie": {"type": "object", "properties": {"path": text}}},
            "oneOf": [{"required": ["httpHeaderName"]}, {"required": ["httpCookie"]}],
        }
        root = {"type": "object", "properties": {"consistentHash": hash_key}}
        paths = [path for path, _ in schema.walk(root)]
        spec: dict[str, object] = {}
        fields.locate(spec, root, paths[-1])
        self.assertEqual(spec, {"consistentHash": {"httpCookie": {"name": "a", "ttl": "1s", "path": "a"}}})

    def test_each_slot_has_its_own_names_in_any_case(self) -> None:
        [made] = Probe("", "", [manifest("VirtualService", {"hosts": ["slot-N", "PROBE-N.a"]})]).manifests("shop", 7)
        self.assertEqual((made["metadata"]["name"], made["spec"]["hosts"]), ("probe-7", ["slot-7", "PROBE-7.a"]))


class Search(unittest.TestCase):
    def test_finds_a_fault_that_another_hides(self) -> None:
        def attempt(batch: list[Probe]) -> Outcome:
            bad = [slot for slot, probe in enumerate(batch) if probe.value_name in ("2", "3", "11")]
            return Outcome([f"rejects slot-{slot}" for slot in bad[:1]])

        probes = numbered(16)
        search.judge(attempt, probes)
        self.assertEqual(harmful(probes), ["2", "3", "11"])

    def test_reports_harm_that_takes_two_probes(self) -> None:
        def attempt(batch: list[Probe]) -> Outcome:
            return Outcome(["rejects"] if {"4", "5"} <= {probe.value_name for probe in batch} else [])

        probes = numbered(16)
        search.judge(attempt, probes)
        self.assertEqual(harmful(probes), ["4"])
        self.assertIn("field: 5", probes[4].harms[0])

    def test_a_probe_with_a_warning_goes_alone(self) -> None:
        probes = numbered(3)
        probes[1].warned = ["route/valid"]
        self.assertEqual(list(search.batches(probes)), [[probes[0], probes[2]], [probes[1]]])

    def test_a_refused_half_is_no_harm(self) -> None:
        probes = numbered(2)
        search.judge(lambda _: Outcome(verdicts={1: admission.Verdict("demarc", "no")}), probes)
        self.assertEqual([(probe.refused_by, probe.harms) for probe in probes], [(None, []), ("demarc", [])])

    def test_a_refused_half_does_not_excuse_the_admitted_one(self) -> None:
        [probe] = numbered(1)
        search.judge(lambda _: Outcome(["istiod crashes"], verdicts={0: admission.Verdict("demarc", "no")}), [probe])
        self.assertEqual((probe.refused_by, report.is_missed(probe)), (None, True))

    def test_a_warning_that_took_the_whole_batch_excuses_no_probe(self) -> None:
        def attempt(batch: list[Probe]) -> Outcome:
            over_budget = admission.Verdict(warned={"isolation/cost"} if len(batch) > 1 else set())
            return Outcome(["istiod crashes"] if batch[0].value_name == "0" else [], verdicts={0: over_budget})

        probes = numbered(2)
        search.judge(attempt, probes)
        self.assertEqual([report.is_missed(probe) for probe in probes], [True, False])


class Pairs(unittest.TestCase):
    def setUp(self) -> None:
        self.probes = {probe.name: probe for probe in distinct(list(pairs.probes(options.parse([]))))}

    def test_each_pair_comes_in_both_orders(self) -> None:
        orders = {probe.content for probe in self.probes.values()}
        for name, probe in self.probes.items():
            self.assertRegex(name, "^pair ")
            self.assertIn(json.dumps(probe.objects[::-1], sort_keys=True), orders - {probe.content}, name)

    def test_the_halves_meet_on_the_host_of_their_slot(self) -> None:
        probe = self.probes["pair ServiceEntry+DestinationRule: DYNAMIC_DNS, then outlierDetection"]
        entry, rule = (each["spec"] for each in probe.manifests("shop", 3))
        self.assertEqual([*entry["hosts"], rule["host"]], ["*.probe-3.api.partner.example"] * 2)


class Ambient(unittest.TestCase):
    flags = options.parse(["--mode", "ambient"])

    def test_only_the_tenants_namespace_is_behind_the_shared_waypoint(self) -> None:
        labels = {each["metadata"]["name"]: each["metadata"]["labels"] for each in stage.namespaces(self.flags)}
        self.assertEqual([name for name in labels if "istio.io/use-waypoint" in labels[name]], ["shop"])

    def test_the_entry_of_a_pair_is_behind_the_tenants_waypoint(self) -> None:
        objects = [each for probe in pairs.probes(self.flags) for each in probe.manifests("shop", 0)]
        labels = [each["metadata"]["labels"] for each in objects if each["kind"] == "ServiceEntry"]
        self.assertEqual({each.get("istio.io/use-waypoint") for each in labels}, {ambient.OWN_WAYPOINT})

    def test_no_two_probes_share_a_name(self) -> None:
        for which in ("first", "second"):
            probes = distinct(list(ambient_probes.probes(options.parse(["--mode", "ambient", "--values", which]))))
            self.assertEqual(len({probe.name for probe in probes}), len(probes))

    def test_a_waypoint_holds_each_chain_but_the_markers(self) -> None:
        chains = [{"name": f"inbound-vip|{port}|http|a"} for port in (80, stage.MARKER_PORT)]
        listeners = {"configs": [{"active_state": {"listener": {"name": "main", "filter_chains": chains}}}]}
        held = dict(proxy.holdings([json.dumps(listeners), "{}", "{}"]))
        self.assertEqual(list(held), ["chain inbound-vip|80|http|a"])

    def test_ztunnel_holds_the_neighbours_services_in_any_order(self) -> None:
        def held(*addresses: str) -> dict[str, str]:
            services = [{"namespace": name, "hostname": name, "vips": addresses} for name in ("shop", "payments")]
            return dict(ztunnel.holdings([json.dumps(services), "[]", "[]"], "payments"))

        self.assertEqual(list(held("a")), ["service payments"])
        self.assertEqual(held("a", "b"), held("b", "a"))
        self.assertNotEqual(held("a", "b"), held("a"))


class Admission(unittest.TestCase):
    def test_nothing_is_written_after_a_refusal(self) -> None:
        denial = Answer(403, json.dumps({"message": 'webhook "validate.demarc.dev" denied the request'}), [])
        written: list[str] = []

        def write(name: str) -> Answer:
            written.append(name)
            return denial if name == "second" else Answer(201, "{}", [])

        verdict = admission.in_order(write, ["first", "second", "third"])
        self.assertEqual((verdict.refused_by, written), ("demarc", ["first", "second"]))

    def test_only_a_warning_that_would_be_a_refusal_counts(self) -> None:
        warnings = {"isolation/cost: too much": {"isolation/cost"}, "isolation/cost: may not have been compared": set()}
        for warning, rules in warnings.items():
            self.assertEqual(admission.in_order(lambda text: Answer(201, "{}", [text]), [warning]).warned, rules)


def istiod_pod(name: str = "a", restarts: int = 2, ready: str = "True", **state: Json) -> Json:
    containers = [{"restartCount": restarts, "state": state or {"running": {}}}]
    status = {"conditions": [{"type": "Ready", "status": ready}], "containerStatuses": containers}
    return {"metadata": {"name": name}, "status": status}


class Health(unittest.TestCase):
    def test_names_what_ails_istiod(self) -> None:
        cases = [
            ([istiod_pod()], None),
            ([istiod_pod("replacement", restarts=0)], None),
            ([istiod_pod(restarts=3)], "istiod crashes"),
            ([istiod_pod("replacement", restarts=1)], "istiod crashes"),
            ([istiod_pod(ready="False", terminated={})], "istiod crashes"),
            ([istiod_pod(ready="False", waiting={"reason": "CrashLoopBackOff"})], "istiod is in a crash loop"),
            ([istiod_pod(), istiod_pod("b", restarts=0, ready="False")], "istiod is not ready"),
            ([], "istiod is not ready"),
        ]
        for pods, expected in cases:
            self.assertEqual(istiod.ailment(pods, {"a": 2}), expected, pods)

    def test_a_call_may_fail_once(self) -> None:
        answers = iter(["HTTP 503", "payments\n", "payments\n"])
        self.assertIsNone(traffic.failure("a call", lambda: next(answers), "payments", seconds=5))

    def test_one_good_answer_is_not_enough(self) -> None:
        answers = iter(["payments", "HTTP 403"])
        self.assertEqual(traffic.failure("a call", lambda: next(answers), "payments", 0), "a call gets 'HTTP 403'")

    def test_an_answer_from_another_team_is_a_failure(self) -> None:
        self.assertEqual(traffic.failure("a call", lambda: "shop\n", "payments", seconds=0), "a call gets 'shop'")
