// The views of who may call a service, and tables of authorization policies.

import {
  ALWAYS,
  admission,
  listAt,
  mtlsOf,
  NEVER,
  namedIdentities,
  policiesOn,
  policiesOnWaypoint,
  proxyOf,
  selects,
} from "./access.js";
import { badge, code, counted, element, faint, lines, link } from "./dom.js";
import { data, services, WITHHELD, workloads } from "./model.js";
import { facts, list, none, section, table, teamWithContact } from "./widgets.js";

const ACTIONS = ["CUSTOM", "DENY", "ALLOW", "AUDIT"];
const WITHOUT_CALLERS = {
  none: "Its labels give it no proxy, so no policy is enforced: whoever can reach it may call it.",
  gateway: "It is a gateway, whose clients seldom have an identity. These policies decide.",
  ambient: "It is in ambient mode, for which callers are not worked out. These policies select it.",
};

export const modeBadge = (mode) => badge(mode === "STRICT" ? "declared" : "warn", mode);

function describeRule(rule) {
  const values = (items) => [items].flat().join(" or ");
  const fields = (part) => Object.entries(part ?? {}).map(([field, items]) => `${field} ${values(items)}`);
  const either = (key, inner) => listAt(rule, key).map((it) => fields(it?.[inner]).join(" and "));
  const condition = (it) =>
    [it?.key, it?.values && `is ${values(it.values)}`, it?.notValues && `is not ${values(it.notValues)}`]
      .filter(Boolean)
      .join(" ");
  const when = listAt(rule, "when").map(condition).join(" and ");
  return element(
    "div.rule",
    [faint("from "), code(either("from", "source").join("; or ") || "anyone")],
    [faint(" to "), code(either("to", "operation").join("; or ") || "anything")],
    when && [faint(" when "), code(when)],
  );
}

export function policiesTable(shown, ifEmpty) {
  const sorted = [...shown].sort((a, b) => ACTIONS.indexOf(a.action) - ACTIONS.indexOf(b.action));
  const cells = (policy) => [
    link("object", policy.object),
    [policy.action, policy.isDryRun && [" ", badge("warn", "dry run")]],
    policy.scope,
    policy.rules.length ? list(policy.rules, describeRule) : faint("no request"),
  ];
  return table(["Policy", "Action", "Applies to", "Matches"], sorted, cells, ifEmpty);
}

function callersTable(target) {
  const admits = admission(target);
  const identity = (it) => (proxyOf(it) === "none" ? null : { namespace: it.namespace.name, account: it.account });
  const known = workloads.map((workload) => ({ workload, verdict: admits(identity(workload)) }));
  const admitted = known.filter((it) => it.verdict !== NEVER).sort((a, b) => b.verdict - a.verdict);
  const named = namedIdentities(target).map((it) => ({
    name:
      it.account === "?"
        ? `Workloads in ${it.namespace}, unless named`
        : `Service account ${it.namespace}/${it.account}`,
    verdict: admits(it),
  }));
  const others = [
    // No policy can name this namespace but by a wildcard.
    { name: "Workloads that no policy names", verdict: admits({ namespace: "?", account: "?" }) },
    { name: "Clients outside the mesh", verdict: admits(null) },
  ];
  const cells = ({ workload, name, verdict }) => [
    workload
      ? [link("object", workload.object), proxyOf(workload) === "unknown" && faint(" if it has a sidecar")]
      : name,
    verdict === NEVER
      ? badge("deny", "refused")
      : badge(verdict === ALWAYS ? "declared" : "warn", verdict === ALWAYS ? "allowed" : "some requests"),
    workload && teamWithContact(workload.namespace.team),
  ];
  const hasWithheld = policiesOn(target).some((policy) => JSON.stringify(policy.rules).includes(WITHHELD));
  const refused = known.length - admitted.length;
  return [
    table(["Caller", "Is", "Team"], [...others, ...named, ...admitted], cells),
    refused > 0 && element("p.lead", `Not listed, and refused: ${counted(refused, "workload")} of this map.`),
    data.only && element("p.lead", "Other teams' workloads are not listed."),
    hasWithheld && element("p.lead", "A policy of the platform's also names callers or hosts that are withheld."),
  ];
}

export function workloadAccess(workload) {
  const [proxy, { mode, source, ports }] = [proxyOf(workload), mtlsOf(workload)];
  const mtls = [
    [modeBadge(mode), faint(" from "), source ? link("object", source) : faint("Istio's default")],
    lines(Object.entries(ports).map(([port, it]) => [modeBadge(it), ` on port ${port}`])),
  ];
  const hasSidecar = !WITHOUT_CALLERS[proxy];
  return element(
    "div.access",
    facts([
      ["Workload", link("object", workload.object)],
      ["Mutual TLS", !["none", "gateway"].includes(proxy) && mtls],
    ]),
    proxy === "unknown" && element("p.warn", "Its Namespace was not read. This takes it to have a sidecar."),
    hasSidecar ? callersTable(workload) : element("p.warn", WITHOUT_CALLERS[proxy]),
    proxy !== "none" && policiesTable(policiesOn(workload), none("authorization policy for it")),
  );
}

export function serviceAccess(service) {
  const { namespace, selector } = service;
  const behind = namespace.workloads.filter((it) => Object.keys(selector).length && selects(selector, it.labels));
  const waypoint = service.waypoint ?? namespace.waypoint ?? "none";
  const own = namespace.authorization.filter((policy) => policy.targets.includes(`Service ${service.name}`));
  const atWaypoint = [...new Set([...(waypoint === "none" ? [] : policiesOnWaypoint(waypoint)), ...own])];
  return [
    behind.length
      ? list(behind, workloadAccess)
      : element("p.card.empty", "No workload that was read has its labels, so its callers cannot be told."),
    section("waypoint", "At a waypoint, if requests pass one", policiesTable(atWaypoint)),
  ];
}

export function servicesTable(shown, ifEmpty) {
  const cells = (it) => [link("object", it.object), it.ports.join(", "), teamWithContact(it.namespace.team)];
  return table(["Service", "Ports", "Team"], shown, cells, ifEmpty);
}

export function servicesView() {
  return [
    "Who may call a service",
    element("p.lead", "Pick one, or search for it."),
    servicesTable(services, none("Services")),
  ];
}
