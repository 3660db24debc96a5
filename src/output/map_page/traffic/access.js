// Whether a proxy lets a request in: mutual TLS first, then the authorization policies.

import { allOf, anyOf, compare, MAYBE, NO, not, YES } from "./compare.js";
import { headerOf } from "./request.js";

/** Stands for a namespace or a service account that no policy can name but by a wildcard. */
export const UNNAMED = "?";

/**
 * The identity with which pods call: `null` for none. Of a gateway's pods that were not read, only the trust domain is
 * known.
 */
export function callerIdentity({ proxy, namespace, account }) {
  if (proxy === "none") return null;
  return { namespace: proxy === "gateway" && account === null ? null : namespace, account };
}

/** The policies that a proxy enforces, or only logs. A waypoint reads no policy that has no target. */
export function policiesOn(mesh, pods) {
  const isWide = (policy) => !policy.targets.length && !Object.keys(policy.selector).length;
  const namespaces = pods.proxy === "waypoint" ? [] : [...new Set([mesh.root, mesh.namespaces.get(pods.namespace)])];
  const wide = namespaces.flatMap((namespace) => namespace?.authorization.filter(isWide) ?? []);
  return [...wide, ...pods.policies.map((object) => mesh.policies.get(object))];
}

function principalMatches(mesh, pattern, identity) {
  if (!identity) return NO;
  if (identity.namespace === null) return pattern.comparison === "present" ? YES : MAYBE;
  const start = `${mesh.trustDomain}/ns/${identity.namespace}/sa/`;
  const result = compare(mesh, pattern, start + (identity.account ?? UNNAMED));
  if (result === YES || identity.account !== null || pattern.comparison === "glob") return result;
  const beforeAccount = pattern.value.slice(0, pattern.value.lastIndexOf("/") + 1);
  const mayMatch = pattern.comparison === "suffix" ? start.endsWith(beforeAccount) : start === beforeAccount;
  return mayMatch ? MAYBE : NO;
}

/** `call` has the caller's `identity`, the pods' `port` and the `request`. Any part but the first may be unknown. */
function testHolds(mesh, test, { identity, port, request }) {
  const texts = {
    port: port?.toString(),
    method: request.method,
    path: request.path,
    host: request.authority?.toLowerCase(),
    header: test.attribute === "header" ? headerOf(request, test.name) : undefined,
  };
  const matches = (pattern) =>
    test.attribute === "principal"
      ? principalMatches(mesh, pattern, identity)
      : compare(mesh, pattern, texts[test.attribute]);
  const isListed = anyOf(test.values.map(matches));
  return test.isNegated ? not(isListed) : isListed;
}

function policyMatches(mesh, policy, call) {
  const all = (tests) => allOf(tests.map((test) => testHolds(mesh, test, call)));
  const one = (entries) => (entries.length ? anyOf(entries.map(all)) : YES);
  return anyOf(policy.tests.map((rule) => allOf([one(rule.from), one(rule.to), all(rule.when)])));
}

/**
 * What the policies make of a call. `admits` is `YES`, `NO` or `MAYBE`, and `reason` says why, with the `objects`
 * that decide it.
 */
export function authorize(mesh, pods, call) {
  const inForce = policiesOn(mesh, pods).filter((policy) => !policy.isDryRun);
  const isExternal = (policy) => policy.action === "CUSTOM" && policyMatches(mesh, policy, call) !== NO;
  const external = inForce.filter(isExternal).map((policy) => policy.object);
  // An external authorizer comes first. It may add headers, or answer the request with a status of its own.
  const later = external.length ? { ...call, request: { ...call.request, headers: undefined } } : call;
  const matched = inForce.map((policy) => ({ policy, result: policyMatches(mesh, policy, later) }));
  const those = (action, ...results) =>
    matched.filter((it) => it.policy.action === action && results.includes(it.result)).map((it) => it.policy.object);
  const [denying, allowing, everyAllow] = [those("DENY", YES), those("ALLOW", YES), those("ALLOW", NO, MAYBE, YES)];
  const mayAllow = allowing.length ? [] : those("ALLOW", MAYBE);
  if (external.length && call.request.method) return { admits: MAYBE, reason: "depends", objects: external };
  if (denying.length) return { admits: NO, reason: "deny", objects: denying };
  if (everyAllow.length && !allowing.length && !mayAllow.length) {
    return { admits: NO, reason: "no-allow", objects: everyAllow };
  }
  const open = [...external, ...those("DENY", MAYBE), ...mayAllow];
  if (open.length) return { admits: MAYBE, reason: "depends", objects: open };
  return { admits: YES, reason: allowing.length ? "allow" : "no-policy", objects: allowing };
}

/** The modes of mutual TLS that a port may have, each with its PeerAuthentication. */
function modesOn({ mtls }, port) {
  const [modes, source] = mtls.ports ?? [{}];
  const single = Object.entries(modes).filter(([number]) => port === undefined || number === `${port}`);
  const own = single.map(([, mode]) => ({ mode, source }));
  return port !== undefined && own.length ? own : [mtls, ...own];
}

/** One verdict for several cases, such as the ports of a Service. */
export function combined(verdicts) {
  const objects = [...new Set(verdicts.flatMap((verdict) => verdict.objects))];
  const [first] = verdicts;
  if (verdicts.every((it) => it.admits === first.admits && it.reason === first.reason)) return { ...first, objects };
  return verdicts.every((it) => it.admits === first.admits) ? first : { admits: MAYBE, reason: "depends", objects };
}

/**
 * What a workload's sidecar makes of a call. `tls` is how a DestinationRule has callers connect, and that rule.
 * Without one, callers look at the mode of the namespace first, and so may send plain text to a STRICT workload.
 */
export function admit(mesh, pods, call, [tls, rule] = []) {
  const unknown = (object) => ({ admits: MAYBE, reason: "tls", objects: [object] });
  if (pods.proxy === "none") {
    return tls === "mutual" && call.identity ? unknown(rule) : { admits: YES, reason: "no-proxy", objects: [] };
  }
  const under = ({ mode, source }) => {
    const isOff = mode === "DISABLE" || pods.mtls.wideMode === "DISABLE";
    if (tls === "mutual" && isOff && call.identity) return unknown(rule);
    const identity = tls === "plain" || isOff ? null : call.identity;
    if (mode === "STRICT" && !identity) {
      return { admits: NO, reason: "mtls", objects: tls === "plain" && call.identity ? [source, rule] : [source] };
    }
    return authorize(mesh, pods, { ...call, identity });
  };
  return combined(modesOn(pods, call.port).map(under));
}

/** The namespaces and service accounts that the policies of a workload name in full. */
export function namedIdentities(mesh, pods) {
  const rules = policiesOn(mesh, pods).flatMap((policy) => (policy.isDryRun ? [] : policy.tests));
  const tests = rules.flatMap((rule) => [...rule.from.flat(), ...rule.when]);
  const named = new Map();
  for (const { comparison, value } of tests.filter((it) => it.attribute === "principal").flatMap((it) => it.values)) {
    const [, domain, namespace, account] = /^([^/]*)\/ns\/([a-z0-9-]+)\/(?:sa\/([^*/]*)|\*)?$/.exec(value) ?? [];
    if (!namespace || !["", "*", mesh.trustDomain].includes(domain)) continue;
    const identity = { namespace, account: account && comparison !== "prefix" ? account : UNNAMED };
    named.set(`${namespace}/${identity.account}`, identity);
  }
  return [...named.values()];
}
