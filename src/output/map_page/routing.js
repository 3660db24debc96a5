// Which routes take a request, as Istio decides it. What a host and a path do not settle is kept as a condition.

import { data, gateways, routings, routingsNamed } from "./model.js";

const PATH_RANK = { exact: 3, segments: 2, regex: 1 };

export const covers = (pattern, host) => (pattern.startsWith("*") ? host.endsWith(pattern.slice(1)) : pattern === host);
const specificity = (pattern) => (pattern.startsWith("*") ? pattern.length : Number.MAX_SAFE_INTEGER);

/** How specific the best pattern for one of the hosts is, or 0 if none covers any. */
export function bestCover(patterns, hosts) {
  const covering = patterns.filter((pattern) => hosts.some((host) => covers(pattern, host)));
  return covering.reduce((best, pattern) => Math.max(best, specificity(pattern)), 0);
}

/** Within the mesh, a Service also answers to `name.namespace` and `name.namespace.svc`. */
export function meshNames(host) {
  const [, name, namespace] = /^([^.]+)\.([^.]+)(?:\.svc)?$/.exec(host) ?? [];
  const isService = data.namespaces.some((it) => it.name === namespace);
  return isService ? [host, `${name}.${namespace}.svc.${data.clusterDomain}`] : [host];
}

/** Whether the host and a listener's port satisfy a condition, or `undefined` if they do not settle it. */
function settled(condition, { host, listener }) {
  const [key, ...values] = condition.split(/ or | /);
  if (key === "port" && listener) return values[0] === listener.port;
  return key === "sniHosts" && !condition.endsWith("…") ? values.some((it) => covers(it, host)) : undefined;
}

/** The conditions under which a match takes the path, or `null` if it never does. */
function conditionsOf(match, place, requested) {
  const fold = (text) => (match.ignoresCase && match.pathType !== "regex" ? text.toLowerCase() : text);
  const [path, own] = [fold(requested), fold(match.path)];
  const takes = {
    any: true,
    exact: path === own,
    prefix: path.startsWith(own),
    segments: `${path}/`.startsWith(`${own.replace(/\/$/, "")}/`),
    regex: path.startsWith(match.start),
  };
  if (!takes[match.pathType] || match.gateways?.includes(place.gateway) === false) return null;
  const all = [...(match.pathType === "regex" ? [`path regex ${match.path}`] : []), ...(match.conditions ?? [])];
  return all.some((it) => settled(it, place) === false) ? null : all.filter((it) => !settled(it, place));
}

function isCatchAll(match) {
  return !match.conditions && (match.pathType === "any" || (match.pathType === "prefix" && match.path === "/"));
}

function exportedTo(routing) {
  const targets = routing.exportTo.map((target) => (target === "." ? routing.namespace.name : target));
  return targets.length && !targets.includes("*") ? targets : null;
}

/** Istio leaves out a delegate that is hidden from the root, and each route of it that takes paths which the root does not. */
function delegated(root, route) {
  const [delegate] = routingsNamed(route.delegate);
  if (!delegate) return null;
  const isWithin = (inner, outer) =>
    [inner.pathType, outer.pathType].includes("any") ||
    (outer.pathType === "prefix" && inner.pathType !== "regex" && inner.path.startsWith(outer.path)) ||
    (outer.pathType === inner.pathType && inner.path === outer.path);
  const fits = (it) => it.matches.every((inner) => route.matches.some((outer) => isWithin(inner, outer)));
  const isHidden = exportedTo(delegate)?.includes(root.namespace.name) === false;
  return { ...delegate, routes: isHidden ? [] : delegate.routes.filter(fits) };
}

/** The routes of one object that may take the path, in its order. Istio drops what follows a catch-all. */
function steps(routing, place, path, isDelegate = false) {
  const found = [];
  for (const route of routing.routes.filter((it) => it.protocol === place.protocol)) {
    for (const match of route.matches) {
      const conditions = conditionsOf(match, place, path);
      if (!conditions) continue;
      const step = { routing, route, match, conditions, isLast: isCatchAll(match) };
      const delegate = !isDelegate && delegated(routing, route);
      const within = (inner) => ({
        ...inner,
        conditions: [...new Set([...conditions, ...inner.conditions])],
        isLast: step.isLast && inner.isLast,
      });
      for (const next of delegate ? steps(delegate, place, path, true).map(within) : [step]) {
        found.push(next);
        if (next.isLast && routing.api === "istio") return found;
      }
    }
  }
  return found;
}

function exportConditions(routing, gateway) {
  const targets = exportedTo(routing);
  if (!targets || targets.includes(gateway.split("/")[0])) return [];
  return [`the ${gateway === "mesh" ? "caller" : "gateway's pod"} is in ${targets.join(" or ")}`];
}

const hostsOf = (pairs) => pairs.map(([, pattern]) => pattern);

/** Those that cover the host. On a port with TLS, the name that the client sends picks the most specific one. */
function listenersFor(gateway, host) {
  const rankOf = (listener) => bestCover(hostsOf(listener.hosts), [host]);
  const covering = gateway.listeners.filter(rankOf);
  const isOutranked = (it) => covering.some((other) => other.port === it.port && rankOf(other) > rankOf(it));
  return covering.filter((it) => !["HTTPS", "TLS"].includes(it.protocol) || !isOutranked(it));
}

/** Each place at which one parent lets an object serve the host. One with a `refusal` serves nothing. */
function attachments(routing, parent, host) {
  const [{ api, namespace }, { gateway }] = [routing, parent];
  const rank = bestCover(
    parent.service ? [parent.service] : routing.hosts,
    gateway === "mesh" ? meshNames(host) : [host],
  );
  if (!rank) return [];
  const conditions = exportConditions(routing, gateway);
  const one = { routing, parent, api, gateway, host, rank, conditions };
  // An object for any host is no news where it does not serve one.
  const refused = (refusal) => (rank > specificity("*") ? [{ ...one, refusal }] : []);
  if (parent.isRefused) return refused(parent.problems.join("; "));
  if (parent.service && !parent.service.includes(`.${namespace.name}.svc.`)) {
    conditions.push(`the caller is in ${namespace.name}`);
  }
  if (parent.service && parent.port) conditions.push(`port ${parent.port}`);
  const protocols = [...new Set(routing.routes.map((route) => route.protocol))];
  if (gateway === "mesh" || api === "ingress") return protocols.map((protocol) => ({ ...one, protocol }));
  const known = gateways.find((it) => it.name === gateway && it.api === api);
  if (!known) return protocols.map((protocol) => ({ ...one, protocol, isUnknown: true }));
  const isChosen = (it) => (parent.section ?? it.name) === it.name && (parent.port ?? it.port) === it.port;
  const listeners = listenersFor(known, host).filter((it) => isChosen(it) && protocols.includes(it.takes));
  const attached = listeners.flatMap((listener) => {
    const open = listener.hosts.filter(([from]) => [null, "*", namespace.name].includes(from));
    const own = bestCover(hostsOf(open), [host]);
    const selected = open.some(([from]) => from === null) ? [`the listener selects ${namespace.name}`] : [];
    const place = { ...one, listener, protocol: listener.takes, rank: Math.max(rank, own) };
    return own ? [{ ...place, conditions: [...conditions, ...selected] }] : [];
  });
  return attached.length ? attached : refused("no listener takes such routes for this host from its namespace");
}

function gatewayApiOrder(a, b) {
  const count = (match, start) => (match.conditions ?? []).filter((it) => it.startsWith(start)).length;
  const keys = ({ match }) => [
    PATH_RANK[match.pathType] ?? 0,
    match.path.length,
    ...["method ", "headers ", "queryParams "].map((start) => count(match, start)),
  ];
  const [first, second] = [keys(a), keys(b)];
  return first.map((key, index) => second[index] - key).find(Boolean) ?? 0;
}

/** A proxy picks the most specific host first, and then looks only at that host's routes. */
function answer(attached, path) {
  const rank = attached.reduce((best, it) => Math.max(best, it.rank), 0);
  const winners = attached.filter((it) => it.rank === rank);
  winners.sort((a, b) => a.routing.created.localeCompare(b.routing.created));
  const [place] = winners;
  const stepsAt = (it) =>
    steps(it.routing, it, path).map((step) => ({
      ...step,
      root: it.routing,
      conditions: [...it.conditions, ...step.conditions],
      problems: it.parent.problems,
    }));
  const order = place.api === "istio" ? (a, b) => a.isLast - b.isLast : gatewayApiOrder;
  const all = winners.flatMap(stepsAt).sort(order);
  const certain = all.find((step) => !step.conditions.length);
  const isUnmerged = place.api === "istio" && place.gateway === "mesh";
  const rivals = isUnmerged
    ? winners.map((it) => it.routing)
    : all.filter((step) => certain && order(step, certain) === 0).map((step) => step.root);
  return {
    place,
    steps: certain ? all.slice(0, all.indexOf(certain) + 1) : all,
    certain,
    rivals: [...new Set(rivals)],
  };
}

/** What each gateway's port, and the sidecars, do with a request; and the objects that name the host in vain. */
export function serving(host, path) {
  const all = routings.flatMap((routing) => routing.parents.flatMap((parent) => attachments(routing, parent, host)));
  const places = new Map();
  for (const one of all.filter((it) => !it.refusal && !it.listener?.redirectsToHttps)) {
    const key = [one.api, one.gateway, one.listener?.port, one.protocol].join(" ");
    if (!places.has(key)) places.set(key, []);
    places.get(key).push(one);
  }
  const redirecting = (gateway) =>
    listenersFor(gateway, host)
      .filter((it) => it.redirectsToHttps)
      .map((listener) => ({ gateway: gateway.name, listener }));
  return {
    redirects: gateways.flatMap(redirecting),
    answers: [...places.values()].map((attached) => answer(attached, path)),
    refused: all.filter((it) => it.refusal),
  };
}
