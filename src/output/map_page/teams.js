// The views of teams: the order of precedence, and what each has been granted and runs.

import { openBoundaries } from "./attention.js";
import { modeBadge, policiesTable, servicesTable } from "./callers.js";
import { claimsTable } from "./claims.js";
import { exceptionsTable, rulesTable } from "./documents.js";
import { badge, code, counted, element, faint, lines, link } from "./dom.js";
import { driftedTable, isDrifted, teamsOfDrifted } from "./drift.js";
import { concerns, data, findingsOf, indexBy, namespacesOf, rootNamespace, teamsNamed, teamsOf } from "./model.js";
import { routesTable } from "./routes.js";
import { facts, findingsTable, list, none, section, table, teamWithContact } from "./widgets.js";

const DEPENDENCIES = "What the policy says that each tenant calls. This is not observed traffic.";
const authorities = data.precedence.filter((team) => !team.isTenant);
const unreadTeams = new Set(data.unreadTeams);
const tenantsNamed = indexBy(data.tenants, (tenant) => tenant.name);

const dependency = (it) => [
  teamsNamed(it.team).length ? link("team", it.team) : (it.team ?? "no team"),
  " ",
  code(it.service),
];
const contentsOf = (team, part) => namespacesOf(team).flatMap((namespace) => namespace[part]);

/** Those of its namespaces, and of single workloads and ports. */
function modesOf(tenant) {
  const narrow = contentsOf(tenant.name, "peers").filter((peer) => Object.keys(peer.selector).length);
  const modes = narrow.flatMap((peer) => [peer.mode, ...Object.values(peer.ports)]);
  return [...new Set([...tenant.mtls.map((it) => it.mode), ...modes])].filter(Boolean);
}

function tenantCells(tenant) {
  const routes = contentsOf(tenant.name, "routing").reduce((sum, routing) => sum + routing.routes.length, 0);
  const urgent = findingsOf(tenant.name).filter((finding) => ["deny", "warn"].includes(finding.action));
  const isUnread = unreadTeams.has(tenant.name);
  return [
    teamWithContact(tenant.name),
    list(tenant.hosts, code),
    isUnread ? faint("not read") : modesOf(tenant).map((mode) => [modeBadge(mode), " "]),
    isUnread ? faint("not read") : routes,
    urgent.length || (isUnread ? faint("not read") : 0),
  ];
}

function overlapsTable(overlaps) {
  const cells = (it) => [
    [link("team", it.higher), " and ", link("team", it.lower)],
    it.assumed ? badge("assumed", it.assumed) : 0,
    it.declared,
    it.claims,
  ];
  const sorted = [...overlaps].sort((a, b) => b.assumed - a.assumed);
  return table(["Teams", "Assumed boundaries", "Declared boundaries", "Claims that overlap"], sorted, cells);
}

export function teamsView() {
  const rank = (team) =>
    element("li.card", link("team", team.name), lines([team.contact, team.repository].map((it) => faint(it))));
  const ranks = element(
    "ol.ranks",
    authorities.map(rank),
    element("li.card", "tenants", lines([faint("level with each other")])),
  );
  const callers = data.tenants.filter((tenant) => tenant.dependencies.length);
  const calls = (tenant) => [link("team", tenant.name), list(tenant.dependencies, dependency)];
  const head = ["Tenant", "Hosts", "Mutual TLS", "Routes", "Denials and warnings"];
  return [
    "Teams",
    section("precedence", "Precedence", ranks),
    section("tenants", "Tenants", table(head, data.tenants, tenantCells, "The policy has no tenants.")),
    section("dependencies", "Dependencies", table(["Tenant", "Calls"], callers, calls), DEPENDENCIES),
    section("overlaps", "Where teams meet", overlapsTable(data.overlaps)),
  ];
}

/** Callers on the left and services on the right. One tenant's neighbours stay legible however many tenants there are. */
function neighbours(name) {
  const calls = tenantsNamed(name)[0]?.dependencies ?? [];
  const callers = data.tenants.flatMap((tenant) =>
    tenant.dependencies.filter((it) => it.team === name).map((it) => ({ team: tenant.name, service: it.service })),
  );
  if (!calls.length && !callers.length) return null;
  const node = (it) => element("div.node", dependency(it));
  const side = (title, items, ifEmpty) =>
    element("div.side", faint(title), items.length ? list(items, node) : element("div.node.absent", ifEmpty));
  const arrow = () => Object.assign(element("span.arrow", "→"), { ariaHidden: "true" });
  return element(
    "div.card.neighbours",
    side("Called by", callers, data.only ? "not shown" : "nobody"),
    arrow(),
    element("strong.node", name),
    arrow(),
    side("Calls", calls, "nobody"),
  );
}

function mtlsTable(tenant) {
  const cells = (it) => [code(it.namespace), [modeBadge(it.mode), faint(" from ", it.from)], list(it.overrides, code)];
  return table(["Namespace", "Mode", "Except"], tenant?.mtls ?? [], cells);
}

function grantSections(name) {
  const grants = data.grants.find((it) => it.tenant === name);
  if (!grants) {
    return section(
      "exceptions",
      "Exceptions",
      exceptionsTable(data.exceptions.filter((it) => it.teams.includes(name))),
    );
  }
  const documents = (all) => all.filter((it) => concerns(it, name));
  const settings = ["Rules that differ", lines(grants.settings.map(code))];
  const capitalised = ([title, text]) => [title[0].toUpperCase() + title.slice(1), text];
  return [
    section(
      "grants",
      "Grants",
      facts([...grants.lists.map(capitalised), settings, ["For more, ask", teamWithContact(data.platform)]]),
    ),
    section("exceptions", "Exceptions", exceptionsTable(documents(data.exceptions))),
    section("rules", "The platform's own rules", rulesTable(documents(data.rules))),
  ];
}

export function teamView(name) {
  const [[team], [tenant]] = [teamsNamed(name), tenantsNamed(name)];
  if (!team) return null;
  const lacking = (what) =>
    unreadTeams.has(name) ? `Its ${what} are not known: no manifests of it were given.` : none(what);
  const claims = data.claims.filter((claim) => claim.owner === name || (tenant && concerns(claim, name)));
  const authorization = new Set([
    ...contentsOf(name, "authorization"),
    ...((tenant && rootNamespace?.authorization) || []),
  ]);
  const identity = (it) => [code(it.id), list(it.workloads, (object) => link("object", object))];
  const place = `${data.precedence.indexOf(team) + 1} of ${counted(authorities.length, "team")} above the tenants`;
  return [
    `${team.isTenant ? "Tenant" : "Authority"} ${name}`,
    facts([
      ["Contact", team.contact ?? faint("none given")],
      ["Repository", team.repository],
      ["Precedence", !team.isTenant && place],
    ]),
    grantSections(name),
    section(
      "drifted",
      "Drift",
      driftedTable((it) => teamsOfDrifted(it).includes(name) && isDrifted(it)),
    ),
    openBoundaries(data.objects.filter((entry) => teamsOf(entry).includes(name))),
    section("findings", "Findings", findingsTable(findingsOf(name))),
    section("dependencies", "Neighbours", neighbours(name), DEPENDENCIES),
    section("routes", "Routes", routesTable(contentsOf(name, "routing"), tenant && lacking("routes"))),
    section("services", "Services", servicesTable(contentsOf(name, "services"), tenant && lacking("Services"))),
    section(
      "authorization",
      "Authorization",
      policiesTable([...authorization], tenant && lacking("authorization policies")),
    ),
    section("mtls", "Mutual TLS", !unreadTeams.has(name) && mtlsTable(tenant)),
    section("identities", "Identities", table(["Identity", "Workloads"], tenant?.identities ?? [], identity)),
    section("claims", "Claims", claimsTable(claims)),
  ];
}
