// The first view: what needs attention now.

import { badge, counted, element, link } from "./dom.js";
import { driftSections } from "./drift.js";
import { data, isComplete, teamsOf } from "./model.js";
import { findingsTable, list, none, section, table, teamWithContact } from "./widgets.js";

const ASSUMED = "No enforced claim decides between these teams, so their loops can undo each other's work.";

export function boundaryBadge(entry) {
  const refusal = entry.refused && [" ", badge("deny", "a write is denied")];
  if (entry.boundary === "none") return refusal || "not shared";
  const isUnenforced = entry.boundary === "declared" && entry.isOpen;
  return [isUnenforced ? badge("warn", "declared, not enforced") : badge(entry.boundary, entry.boundary), refusal];
}

export function entriesTable(entries, ifEmpty) {
  const cells = (entry) => [link("object", entry.object), boundaryBadge(entry), list(teamsOf(entry), teamWithContact)];
  return table(["Object", "Boundary", "Teams"], entries, cells, ifEmpty);
}

export function openBoundaries(entries, ifEmpty) {
  const open = entries.filter((entry) => entry.isOpen);
  return section("boundaries", "Open boundaries", entriesTable(open, ifEmpty), ASSUMED);
}

function totals() {
  const withAction = (action) => data.findings.filter((finding) => finding.action === action).length;
  const total = ([name, count, tone]) => {
    const floor = count ? `at least ${count}` : "none seen";
    return element("div.card", element("dt", name), element(count ? `dd.${tone}` : "dd", isComplete ? count : floor));
  };
  const all = [
    ["Denials", withAction("deny"), "deny"],
    ["Open boundaries", data.objects.filter((entry) => entry.isOpen).length, "assumed"],
    ["Warnings", withAction("warn"), "warn"],
  ];
  return Object.assign(element("dl", all.map(total)), { id: "totals" });
}

function inputs() {
  if (data.source === "cluster") {
    return element("p.card.empty", "The cluster's mesh objects, workloads, Services and claimed objects.");
  }
  const cells = (it) => [it.path, link("team", it.team), it.objects || badge("warn", "no manifests")];
  return table(["Path", "Team", "Objects"], data.inputs, cells);
}

export function attentionView() {
  const urgent = data.findings.filter((finding) => ["deny", "warn"].includes(finding.action));
  return [
    "What needs attention",
    totals(),
    driftSections(),
    openBoundaries(data.objects, none("open boundary")),
    section("findings", "Denials and warnings", [
      findingsTable(urgent, none("denial or warning")),
      data.findings.length > urgent.length &&
        element("p", link("findings", undefined, `See all ${counted(data.findings.length, "finding")}`)),
    ]),
    section("inputs", "What was read", inputs()),
  ];
}

export function findingsView() {
  return ["Findings", findingsTable(data.findings, none("findings"))];
}
