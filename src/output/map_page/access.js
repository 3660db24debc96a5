// Who may call a workload, as its sidecar decides it. What the caller's identity does not settle is `SOMETIMES`.

import { data, globMatches, rootNamespace, WITHHELD } from "./model.js";

export const NEVER = 0;
export const SOMETIMES = 0.5;
export const ALWAYS = 1;

const allOf = (values) => values.reduce((least, value) => Math.min(least, value), ALWAYS);
const anyOf = (values) => values.reduce((most, value) => Math.max(most, value), NEVER);

export function selects(selector, labels) {
  return Object.entries(selector).every(([key, value]) => labels[key] === value);
}

/** `gateway`, `sidecar`, `ambient`, `none`, or `unknown` if its Namespace was not read. */
export function proxyOf({ proxy: own, namespace: { proxy: inherited } }) {
  if (own === "asks") return inherited === "disabled" ? "none" : "sidecar";
  if (own && !own.startsWith("not-")) return own;
  if (inherited === "disabled" || own === `not-${inherited}`) return "none";
  return inherited ?? "unknown";
}

/** The mode of mutual TLS, and those of single ports. */
export function mtlsOf({ namespace, labels }) {
  const oldest = (peers) => [...peers].sort((a, b) => a.created.localeCompare(b.created))[0];
  const isWide = (peer) => !Object.keys(peer.selector).length;
  // Istio ignores one that has a selector in the root namespace.
  const selecting = namespace === rootNamespace ? [] : namespace.peers.filter((peer) => !isWide(peer));
  const own = oldest(selecting.filter((peer) => selects(peer.selector, labels)));
  const wide = [namespace, rootNamespace].map((it) => oldest(it?.peers.filter(isWide) ?? []));
  const source = [own, ...wide].find((peer) => peer?.mode);
  return { mode: source?.mode ?? "PERMISSIVE", source: source?.object, ports: own?.ports ?? {} };
}

/** The policies for all that passes a waypoint, which is given as `NAMESPACE/NAME`. A waypoint reads no selector. */
export function policiesOnWaypoint(waypoint) {
  const [home, name] = waypoint.split("/");
  const aimedAt = (namespace, target) => namespace?.authorization.filter((it) => it.targets.includes(target)) ?? [];
  const namespace = data.namespaces.find((it) => it.name === home);
  return [...aimedAt(rootNamespace, "GatewayClass istio-waypoint"), ...aimedAt(namespace, `Gateway ${name}`)];
}

export function policiesOn({ namespace, labels }) {
  const name = labels["gateway.networking.k8s.io/gateway-name"];
  if (labels["gateway.istio.io/managed"] === "istio.io-mesh-controller") {
    return policiesOnWaypoint(`${namespace.name}/${name}`);
  }
  const gateway = `Gateway ${name}`;
  const applies = (policy) =>
    policy.targets.length
      ? policy.namespace === namespace && policy.targets.includes(gateway)
      : selects(policy.selector, labels);
  return [...new Set([rootNamespace, namespace])].flatMap((it) => it?.authorization.filter(applies) ?? []);
}

/** Istio reads a `*` only at the start or the end, but in a namespace. */
function edgeMatches(pattern, text) {
  if (pattern.startsWith("*")) return text.endsWith(pattern.slice(1));
  return pattern.endsWith("*") ? text.startsWith(pattern.slice(0, -1)) : pattern === text;
}

/** `identity` is `null` for a connection without mutual TLS. */
function fieldHolds(field, values, identity, policy) {
  const positive = field.replace(/^not(.)/, (_, first) => first.toLowerCase());
  const tests = new Map([
    ["namespaces", (value) => globMatches(value, identity.namespace)],
    ["trustDomains", (value) => edgeMatches(value, data.trustDomain)],
    [
      "principals",
      (value) =>
        edgeMatches(
          value.replace(/^cluster\.local\//, `${data.trustDomain}/`),
          `${data.trustDomain}/ns/${identity.namespace}/sa/${identity.account}`,
        ),
    ],
    [
      "serviceAccounts",
      (value) =>
        (value.includes("/") ? value : `${policy.namespace.name}/${value}`) ===
        `${identity.namespace}/${identity.account}`,
    ],
  ]);
  if (!Array.isArray(values) || !values.length) return ALWAYS;
  if (!tests.has(positive)) return SOMETIMES;
  const isListed = identity !== null && values.map(String).some(tests.get(positive));
  return isListed === (positive === field) ? ALWAYS : NEVER;
}

/** A manifest can hold anything where a list belongs. */
export const listAt = (holder, key) => (Array.isArray(holder?.[key]) ? holder[key] : []);

function ruleHolds(rule, identity, policy) {
  const holds = ([field, values]) => fieldHolds(field, values, identity, policy);
  const from = listAt(rule, "from").map((it) => allOf(Object.entries(it?.source ?? {}).map(holds)));
  const when = listAt(rule, "when").map((it) => {
    const field = { "source.namespace": "Namespaces", "source.principal": "Principals" }[it?.key];
    if (typeof field !== "string") return SOMETIMES;
    return Math.min(holds([field.toLowerCase(), it.values]), holds([`not${field}`, it.notValues]));
  });
  return allOf([from.length ? anyOf(from) : ALWAYS, listAt(rule, "to").length ? SOMETIMES : ALWAYS, ...when]);
}

function authorizes(applying, identity) {
  const inForce = (action) => applying.filter((policy) => policy.action === action && !policy.isDryRun);
  const matched = (action) =>
    anyOf(inForce(action).flatMap((policy) => policy.rules.map((rule) => ruleHolds(rule, identity, policy))));
  const allowed = inForce("ALLOW").length ? matched("ALLOW") : ALWAYS;
  return Math.min(allowed, ALWAYS - matched("DENY"), matched("CUSTOM") ? SOMETIMES : ALWAYS);
}

/** Returns a function from a caller's identity, or `null` for one outside the mesh, to how often it gets through. */
export function admission(workload) {
  const [applying, { mode, ports }] = [policiesOn(workload), mtlsOf(workload)];
  const modes = [...new Set([mode, ...Object.values(ports)])];
  return (identity) => {
    const under = (it) =>
      it === "STRICT" && !identity ? NEVER : authorizes(applying, it === "DISABLE" ? null : identity);
    const verdicts = new Set(modes.map(under));
    return verdicts.size === 1 ? [...verdicts][0] : SOMETIMES;
  };
}

/** The namespaces and service accounts that a workload's policies name. An account of `?` stands for any other. */
export function namedIdentities(workload) {
  const named = (policy, source) => [
    ...listAt(source, "namespaces").map((namespace) => `${namespace}/?`),
    ...listAt(source, "serviceAccounts").map((it) => (`${it}`.includes("/") ? it : `${policy.namespace.name}/${it}`)),
    ...listAt(source, "principals").flatMap(
      (it) => /\/ns\/([^*]+)\/sa\/([^*]+|\*)$/.exec(it)?.slice(1).join("/") ?? [],
    ),
  ];
  const sources = (policy) =>
    policy.rules.flatMap((rule) => listAt(rule, "from")).flatMap((it) => named(policy, it?.source));
  const all = policiesOn(workload)
    .filter((policy) => !policy.isDryRun)
    .flatMap(sources)
    .filter((it) => !it.includes(WITHHELD));
  const pairs = [...new Set(all.map((it) => it.replace(/\/\*$/, "/?")))].map((it) => it.split("/"));
  return pairs.map(([namespace, account]) => ({ namespace, account }));
}
