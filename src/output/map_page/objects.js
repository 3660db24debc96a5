// The views of objects: who owns one, and all that the map knows of it.

import { boundaryBadge, entriesTable } from "./attention.js";
import { policiesTable, serviceAccess, workloadAccess } from "./callers.js";
import { claimsOnObject, modeOfClaim } from "./claims.js";
import { badge, code, element, faint, lines, link } from "./dom.js";
import { driftedTable, loopsNamed, loopsTable } from "./drift.js";
import { claimsNamed, data, drift, entriesNamed, policies, routingsNamed, services, workloads } from "./model.js";
import { routesTable } from "./routes.js";
import { copyable, facts, findingsTable, none, section, table, teamsWithContacts, teamWithContact } from "./widgets.js";

const CALLERS = "By authorization policies and mutual TLS. A NetworkPolicy can still stop a caller.";

function describeOwner(owner) {
  const [claim] = claimsNamed(owner.claim);
  const name = claim ? link("claim", owner.claim) : owner.claim;
  return [
    teamWithContact(owner.team),
    element("div", faint("by "), name, " ", owner.mode && modeOfClaim(owner.mode)),
    claim && lines(claim.limits.map((limit) => faint(limit))),
  ];
}

function fieldCells(field) {
  const unset = field.owner && !field.owner.mode ? "(absent)" : "(whichever applied last)";
  return [
    code(field.path),
    field.owner ? describeOwner(field.owner) : badge("assumed", "nobody"),
    field.value === null ? faint(unset) : code(field.value),
    lines(Object.entries(field.declared).map(([team, value]) => [faint(team, ": "), code(value)])),
  ];
}

function describeDeclarer({ team, through }) {
  const source = loopsNamed(through).length ? link("loop", through) : element("code.faint", through);
  return [team && [teamWithContact(team), " "], source];
}

function ownership(entry) {
  const denied = (by) => [describeDeclarer(by), " may not write in this namespace"];
  return [
    facts([
      ["Whom to ask", teamsWithContacts(entry.ask)],
      ["In the zone of", teamWithContact(entry.zone)],
      ["Boundary", boundaryBadge(entry)],
      ["Declared by", entry.declaredBy.length ? lines(entry.declaredBy.map(describeDeclarer)) : faint("no loop")],
      ["Denied", entry.refused && lines(entry.refused.map(denied))],
      ["Lifecycle", entry.lifecycle && describeOwner(entry.lifecycle)],
    ]),
    section("fields", "Fields", table(["Field", "Owner", "Merged value", "Declared values"], entry.fields, fieldCells)),
    section(
      "suggestion",
      "To declare this boundary, add to the policy",
      entry.suggestedClaim && copyable(entry.suggestedClaim),
    ),
    section("claims", "Claims on it", claimsOnObject(entry)),
  ];
}

export function objectView(name) {
  const isIt = (item) => item.object === name;
  const [service, workload] = [services.find(isIt), workloads.find(isIt)];
  const routed = routingsNamed(name);
  const namespace = (service ?? workload ?? routed[0])?.namespace;
  const content = [
    entriesNamed(name).length
      ? entriesNamed(name).map(ownership)
      : namespace && facts([["In the zone of", teamWithContact(namespace.team)]]),
    section("drifted", "Drift", driftedTable(isIt)),
    section("findings", "Findings", findingsTable(data.findings.filter(isIt))),
    section("routes", "Routes", routesTable(routed)),
    section("authorization", "Authorization", policiesTable(policies.filter(isIt))),
    section(
      "callers",
      "Who may call it",
      [service && serviceAccess(service), workload && workloadAccess(workload)],
      CALLERS,
    ),
  ];
  return content.flat(Infinity).some(Boolean) ? [name, content] : null;
}

export function loopView(name) {
  const [loop] = loopsNamed(name);
  const states = drift?.loops?.filter((it) => it.loop === name) ?? [];
  if (!loop && !states.length) return null;
  const entries = data.objects.filter((entry) => entry.declaredBy.some((by) => by.through === name));
  return [
    name,
    facts([["Acts as", loop?.team ? teamWithContact(loop.team) : faint("no team that can be told")]]),
    section("loops", "Status", loopsTable(states)),
    section(
      "drifted",
      "Drift",
      driftedTable((it) => it.declaredBy.includes(name)),
    ),
    section("objects", "Objects that it declares", entriesTable(entries, none("listed object is declared by it"))),
  ];
}

export function objectsView() {
  const shared = data.objects.filter((entry) => entry.boundary !== "none");
  const others = data.objects.filter((entry) => entry.boundary === "none");
  return [
    "Objects",
    section("shared", "Shared by teams", entriesTable(shared, none("shared object"))),
    section("others", "Other objects", entriesTable(others)),
  ];
}
