// Which routes take a request, as Istio decides it. What a host and a path do not settle is kept as a condition.

import { data, gateways, routings, routingsNamed } from "./model.js";

const PATH_RANK = { exact: 3, segments: 2, regex: 1 };

const covers = (pattern, host) => (pattern.startsWith("*") ? host.endsWith(pattern.slice(1)) : pattern === host);
const specificity = (pattern) => (pattern.startsWith("*") ? pattern.length : Number.MAX_SAFE_INTEGER);

/** How specific the best pattern for one of the hosts is, or 0 if none covers any. */
function bestCover(patterns, hosts) {
  const covering = patterns.filter((pattern) => hosts.some((host) => covers(pattern, host)));
  return covering.reduce((best, pattern) => Math.max(best, specificity(pattern)), 0);
}

/** Within the mesh, a Service also answers to `name.namespace`. */
export function meshNames(host) {
  return [host, `${host}.svc.${data.clusterDomain}`, `${host}.${data.clusterDomain}`];
}

/** The conditions under which a match takes the path, or `null` if it never does. */
function conditionsOf(match, gateway, requested) {
  const fold = (text) => (match.ignoresCase && match.pathType !== "regex" ? text.toLowerCase() : text);
  const [path, own] = [fold(requested), fold(match.path)];
  const takes = {
    any: true,
    exact: path === own,
    prefix: path.startsWith(own),
    segments: `${path}/`.startsWith(`${own.replace(/\/$/, "")}/`),
    regex: path.startsWith(match.start),
  };
  if (!takes[match.pathType] || match.gateways?.includes(gateway) === false) return null;
  return [...(match.pathType === "regex" ? [`path regex ${match.path}`] : []), ...(match.conditions ?? [])];
}

function isCatchAll(match) {
  return !match.conditions && (match.pathType === "any" || (match.pathType === "prefix" && match.path === "/"));
}

/** The routes of one object that may take the path, in its order. Istio drops what follows a catch-all. */
function steps(routing, place, path, isDelegate = false) {
  const found = [];
  for (const route of routing.routes.filter((it) => place.protocols.includes(it.protocol))) {
    for (const match of route.matches) {
      const conditions = conditionsOf(match, place.gateway, path);
      if (!conditions) continue;
      const step = { routing, route, match, conditions, isLast: isCatchAll(match) };
      const delegate = !isDelegate && routingsNamed(route.delegate)[0];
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
  const targets = routing.exportTo.map((target) => (target === "." ? routing.namespace.name : target));
  if (!targets.length || targets.includes("*") || targets.includes(gateway.split("/")[0])) return [];
  return [`the ${gateway === "mesh" ? "caller" : "gateway's pod"} is in ${targets.join(" or ")}`];
}

/** Each place at which one parent lets an object serve the host. One with a `refusal` serves nothing. */
function attachments(routing, parent, host) {
  const { api, namespace } = routing;
  const { gateway } = parent;
  const hosts = gateway === "mesh" ? meshNames(host) : [host];
  const rank = bestCover(parent.service ? [parent.service] : routing.hosts, hosts);
  if (!rank) return [];
  const conditions = exportConditions(routing, gateway);
  const one = { routing, parent, api, gateway, rank, conditions, protocols: ["http", "tls"], port: "" };
  if (parent.isRefused) return [{ ...one, refusal: parent.problems.join("; ") }];
  if (parent.service && !parent.service.includes(`.${namespace.name}.svc.`)) {
    conditions.push(`the caller is in ${namespace.name}`);
  }
  if (parent.service && parent.port) conditions.push(`port ${parent.port}`);
  if (gateway === "mesh" || api === "ingress") return [one];
  const known = gateways.find((it) => it.name === gateway && it.api === api);
  if (!known) return [{ ...one, isUnknown: true }];
  const chosen = (it) => (parent.section ?? it.name) === it.name && (parent.port ?? it.port) === it.port;
  const attached = known.listeners.filter(chosen).flatMap((listener) => {
    const open = listener.hosts.filter(([from]) => [null, "*", namespace.name].includes(from));
    const own = bestCover(
      open.map(([, pattern]) => pattern),
      hosts,
    );
    const selected = open.some(([from]) => from === null) ? [`the listener selects ${namespace.name}`] : [];
    const place = {
      ...one,
      rank: Math.max(rank, own),
      conditions: [...conditions, ...selected],
      protocols: { TLS: ["tls"], TCP: [], HTTPS: ["http", "tls"] }[listener.protocol] ?? ["http"],
      port: `${listener.port} (${listener.protocol})`,
      redirects: listener.redirectsToHttps,
    };
    return own ? [place] : [];
  });
  return attached.length ? attached : [{ ...one, refusal: "no listener takes this host from its namespace" }];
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
  const all = routings
    .filter((routing) => routing.routes.some((route) => route.protocol !== "tcp"))
    .flatMap((routing) => routing.parents.flatMap((parent) => attachments(routing, parent, host)));
  const places = new Map();
  for (const one of all.filter((it) => !it.refusal && it.protocols.length)) {
    const key = [one.api, one.gateway, one.port].join(" ");
    if (!places.has(key)) places.set(key, []);
    places.get(key).push(one);
  }
  return {
    answers: [...places.values()].map((attached) => answer(attached, path)),
    refused: all.filter((it) => it.refusal),
  };
}
