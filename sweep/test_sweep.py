"""The parts that need no mesh. Run `python3 -m unittest sweep.test_sweep`."""

import unittest

from . import fields, schema, search, values
from .probe import Probe, manifest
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
