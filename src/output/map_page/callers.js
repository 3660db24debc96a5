// The views of who may call a service, and tables of authorization policies.

import { authorsOf, denialsCard, doubtsCard, mesh, objectWithAuthors } from "./authors.js";
import { badge, code, element, faint, lines, link } from "./dom.js";
import { data, services } from "./model.js";
import { policiesOn, UNNAMED } from "./traffic/access.js";
import { callersOf } from "./traffic/callers.js";
import { NO, YES } from "./traffic/compare.js";
import { facts, list, none, section, table } from "./widgets.js";

const ACTIONS = ["CUSTOM", "DENY", "ALLOW", "AUDIT"];
const WITHOUT_CALLERS = {
  none: "Its labels give it no proxy, so no policy is enforced: whoever can reach it may call it.",
  gateway: "It is a gateway, whose clients seldom have an identity. These policies decide.",
  ambient: "It is in ambient mode, so this page cannot tell who may call it. These policies select it.",
  waypoint: "It is a waypoint, so this page cannot tell who may call it. These policies are aimed at it.",
};
const REASON_WORDS = {
  deny: "A DENY matches:",
  "no-allow": "No ALLOW matches. These apply:",
  mtls: "Mutual TLS is STRICT, and the call has none:",
  tls: "A DestinationRule has callers use mutual TLS, which is off or missing there:",
  allow: "An ALLOW matches:",
  depends: "It depends on the request, the port or an authorizer:",
  "no-policy": "No DENY matches, and no ALLOW applies.",
  "no-proxy": "The workload has no proxy, so no policy is enforced.",
};

/** A manifest can hold anything where a list belongs. */
const listAt = (holder, key) => (Array.isArray(holder?.[key]) ? holder[key] : []);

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
    [link("object", policy.object), authorsOf(policy.object)],
    [policy.action, policy.isDryRun && [" ", badge("warn", "dry run")]],
    policy.scope,
    policy.rules.length ? list(policy.rules, describeRule) : faint("no request"),
  ];
  return table(["Policy", "Action", "Applies to", "Matches"], sorted, cells, ifEmpty);
}

/** Why a proxy lets a call in or not, with each object that decides it and who wrote that. */
export function describeReason({ reason, objects }) {
  return [REASON_WORDS[reason], list(objects, objectWithAuthors)];
}

function nameOfPods(pods) {
  if (pods.object) return pods.object;
  const gateway = pods.labels["gateway.networking.k8s.io/gateway-name"];
  if (gateway) return `The pods of Gateway ${pods.namespace}/${gateway}`;
  const labels = Object.entries(pods.labels).map(([key, value]) => `${key}=${value}`);
  return `${pods.proxy === "gateway" ? "The gateway's pods" : "Pods"} in ${pods.namespace} with ${labels.join(", ")}`;
}

export const describePods = (pods) => (pods.object ? link("object", pods.object) : nameOfPods(pods));

function nameOfIdentity(identity) {
  if (!identity) return "Clients outside the mesh";
  if (identity.namespace === UNNAMED) return "Workloads that no policy names";
  if (identity.account === UNNAMED) return `Workloads in ${identity.namespace} that no policy names`;
  return `Service account ${identity.namespace}/${identity.account}`;
}

function verdictBadge({ admits, doubts }, isCertain) {
  if (!isCertain || doubts.length) return badge("warn", "cannot tell");
  if (admits === NO) return badge("deny", "refused");
  return admits === YES ? badge("declared", "allowed") : badge("warn", "some requests");
}

/** The rows, with only the callers whose names have the text. */
function narrowed(rows, text) {
  const has = (name) => name.toLowerCase().includes(text.trim().toLowerCase());
  const all = rows.map((row) => ({ ...row, callers: row.callers?.filter((pods) => has(nameOfPods(pods))) }));
  return all.filter((row) => (row.callers ? row.callers.length : has(nameOfIdentity(row.identity))));
}

function callersTable(target) {
  const ofService = target.service ? mesh.destinations.get(target.service.host).doubts : [];
  const doubts = [...mesh.doubts, ...target.pods.doubts, ...target.pods.mtls.doubts, ...ofService];
  const rows = callersOf(mesh, target);
  const cells = (row) => [
    row.callers ? list(row.callers, describePods) : nameOfIdentity(row.identity),
    verdictBadge(row, !doubts.length),
    [row.note && element("div", row.note), describeReason(row), lines(row.doubts.map((doubt) => faint(doubt)))],
  ];
  const draw = (text) => table(["Caller", "Is", "Why"], narrowed(rows, text), cells, none("such caller"));
  const holder = element("div", draw(""));
  const filter = Object.assign(element("input"), { type: "search" });
  filter.oninput = () => holder.replaceChildren(draw(filter.value));
  return [
    doubtsCard(doubts, "This page cannot tell who may call it."),
    denialsCard(rows.flatMap((row) => row.objects)),
    element("div.form", element("label", "Find a caller", filter)),
    holder,
    data.only && element("p.lead", "Other teams' workloads, and their names in the platform's policies, are withheld."),
  ];
}

function describeMtls({ mode, source, ports }) {
  return [
    [modeBadge(mode), faint(" from "), source ? objectWithAuthors(source) : faint("Istio's default")],
    lines(Object.entries(ports?.[0] ?? {}).map(([port, it]) => [modeBadge(it), ` on port ${port}`])),
  ];
}

function targetAccess(target) {
  const { pods } = target;
  const ports = Object.entries(target.endpoint?.ports ?? {}).map(([port, own]) => `${port} → ${own}`);
  return element(
    "div.access",
    facts([
      [
        "Workload",
        [describePods(pods), !pods.object && faint(" (taken from the selector; no such workload was read)")],
      ],
      ["Ports", ports.length > 0 && [ports.join(", "), faint(" (a policy names the pod's port)")]],
      ["Mutual TLS", !["none", "gateway"].includes(pods.proxy) && describeMtls(pods.mtls)],
    ]),
    WITHOUT_CALLERS[pods.proxy] ? element("p.warn", WITHOUT_CALLERS[pods.proxy]) : callersTable(target),
    pods.proxy !== "none" && policiesTable(policiesOn(mesh, pods), none("authorization policy for it")),
  );
}

export function workloadAccess(workload) {
  return targetAccess({ pods: mesh.pods.find((pods) => pods.object === workload.object) });
}

/** The policies for what passes a Service's waypoint, which reads no selector. */
function policiesAtWaypoint({ name, namespace, waypoint }) {
  const aimedAt = (holder, target) => holder?.authorization.filter((it) => it.targets.includes(target)) ?? [];
  const [home, gateway] = (waypoint ?? namespace.waypoint ?? "none").split("/");
  const shared = gateway
    ? [
        ...aimedAt(mesh.root, "GatewayClass istio-waypoint"),
        ...aimedAt(mesh.namespaces.get(home), `Gateway ${gateway}`),
      ]
    : [];
  return [...new Set([...shared, ...aimedAt(namespace, `Service ${name}`)])];
}

export function serviceAccess(service) {
  const { endpoints, doubts } = mesh.destinations.get(service.host);
  return [
    element("p.lead", link("route", service.host, "See where its requests go, or try one request.")),
    endpoints.length
      ? list(endpoints, (endpoint) => targetAccess({ pods: mesh.pods[endpoint.pods], service, endpoint }))
      : doubtsCard(doubts, "This page cannot tell who may call it."),
    section("waypoint", "At a waypoint, if requests pass one", policiesTable(policiesAtWaypoint(service))),
  ];
}

export function servicesTable(shown, ifEmpty) {
  const ports = (service) => service.ports.map((it) => `${it.port} → ${it.target}`).join(", ");
  const cells = (it) => [link("object", it.object), ports(it), authorsOf(it.object)];
  return table(["Service", "Ports", "Written by"], shown, cells, ifEmpty);
}

export function servicesView() {
  return [
    "Who may call a service",
    element("p.lead", "Pick one, or search for it."),
    servicesTable(services, none("Services")),
  ];
}
