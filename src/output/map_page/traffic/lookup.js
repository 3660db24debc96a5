// Every answer for one URL: that of each gateway that serves its host, or those of the callers of its Service.

import { byDomain, globMatches, takesHost } from "./compare.js";
import { answerAtGateway, entrancesFor } from "./gateway.js";
import { requestDoubts, sentTo } from "./request.js";
import { answerInMesh, meshBindings, servicesNamed } from "./sidecar.js";

const isUnder = (path, outer) => `${path}/`.startsWith(`${outer}/`);

/** The most specific grants of a host. */
export function grantsOf(grants, host) {
  const all = byDomain(grants, (grant) => grant.host, host);
  return all.filter((grant) => grant.host === all[0].host);
}

/** Why a tenant's page has no answer for a request at a gateway, or `null` if it has. */
function whyWithheld({ only }, { host, path }) {
  if (!only) return null;
  const grants = grantsOf(only.hosts, host);
  if (grants.some((grant) => !grant.paths.length || grant.paths.some((own) => isUnder(path, own)))) return null;
  const what = grants.length ? "path" : "host";
  return `This ${what} is not granted to ${only.tenant}. Another team may serve it, which this page cannot tell.`;
}

/** The doubts that come of what is missing from the page, whichever proxy gets the request. */
export function gapsFor(mesh, request, host = request.host) {
  const doubts = [...mesh.doubts, ...requestDoubts(request)];
  for (const grant of grantsOf(mesh.grants, host).filter((it) => it.isUnread)) {
    doubts.push(`Not all manifests of ${grant.team} were read, and it may have routes for this host.`);
  }
  if (grantsOf(mesh.only?.hosts ?? [], host).some((grant) => grant.hasGaps)) {
    doubts.push("Some names under your wildcard are granted to another tenant.");
  }
  if (mesh.only?.contestedHosts.some((domain) => takesHost(domain, host))) {
    doubts.push("Another team also has routes for this host. They are withheld, and may take these requests first.");
  }
  return doubts;
}

function gatewayGaps(mesh, { proxy, virtualHost, request }) {
  const doubts = gapsFor(mesh, request);
  const isShared = grantsOf(mesh.only?.hosts ?? [], request.host).some((grant) => grant.paths.length);
  if (isShared && virtualHost?.domain !== request.host) {
    doubts.push("If another team has routes for this host, no wildcard's routes apply to it.");
  }
  const ingresses = proxy.api === "istio" ? mesh.routings.filter((it) => it.api === "ingress") : [];
  for (const { object } of ingresses.filter((it) => it.hosts.some((domain) => takesHost(domain, request.host)))) {
    doubts.push(`${object} has this host too, and this page does not follow Ingresses.`);
  }
  return doubts;
}

/** The answers of the gateways that have routes for the host. If none has, those of all that listen for it. */
function atGateways(mesh, request, isService) {
  const routed = (proxy) => proxy.chains.flatMap((chain) => chain.hosts.filter((it) => it.groups.length));
  const serves = (it) => takesHost(it.domain, request.host) && !(isService && it.domain === "*");
  const serving = mesh.gateways.filter((proxy) => routed(proxy).some(serves));
  const answers = [];
  const otherEntrances = [];
  for (const proxy of serving.length || isService ? serving : mesh.gateways) {
    for (const { scheme, port } of entrancesFor(proxy, request.host)) {
      if ((request.scheme ?? scheme) !== scheme || (request.port ?? port) !== port) {
        otherEntrances.push({ proxy, scheme, port });
        continue;
      }
      const answer = answerAtGateway(mesh, proxy, sentTo(request, scheme, port));
      answers.push({ ...answer, doubts: [...gatewayGaps(mesh, answer), ...answer.doubts] });
    }
  }
  const isWildcard = (answer) => answer.virtualHost?.domain !== request.host;
  return { answers: answers.sort((a, b) => isWildcard(a) - isWildcard(b)), otherEntrances };
}

/** What tells one answer from another. */
function signature({ outcome, status, candidates, deliveries = [], doubts }) {
  const routes = candidates.map(({ routing, route }) => [routing.object, route.object, route.name]);
  const arrivals = deliveries.map((it) => [it.status, it.doubts, it.arrivals.map((to) => [to.reason, to.objects])]);
  return JSON.stringify(doubts.length ? [routes, doubts] : [outcome, status, routes, arrivals]);
}

/** The answers for a Service, each with the `callers` that get it. Those that a route decides come first. */
function inMesh(mesh, request, service, from) {
  const isInReach = (pods) => request.host.includes(".") || pods.namespace === service.namespace.name;
  const isCaller = (pods) => (from ? pods.object === from : !["gateway", "waypoint"].includes(pods.proxy));
  const callers = mesh.pods.filter((pods) => isInReach(pods) && isCaller(pods));
  const bindings = meshBindings(mesh, service.host);
  const gaps = gapsFor(mesh, request, service.host);
  const answers = new Map();
  for (const port of request.port ? [request.port] : service.ports.map((it) => it.port)) {
    for (const caller of callers) {
      const answer = answerInMesh(mesh, caller, service, sentTo(request, request.scheme ?? "http", port), bindings);
      const key = `${port} ${signature(answer)}`;
      if (!answers.has(key))
        answers.set(key, { ...answer, bindings, doubts: [...gaps, ...answer.doubts], callers: [] });
      answers.get(key).callers.push(caller);
    }
  }
  const rank = (answer) => (answer.candidates.length ? 0 : 1);
  return [...answers.values()].sort((a, b) => rank(a) - rank(b) || b.callers.length - a.callers.length);
}

/** Why a host that names no Service of the page may still be one that callers within the mesh reach. */
function meshDoubts(mesh, host, from) {
  if (mesh.entryHosts.some((domain) => domain !== "*" && takesHost(domain, host))) {
    return ["A ServiceEntry has this host, and this page does not follow ServiceEntries."];
  }
  const [, namespace, ...rest] = host.split(".");
  const isNamespace =
    mesh.namespaces.has(namespace) || mesh.grantedNamespaces.some((it) => globMatches(it, namespace ?? ""));
  const isOfMesh = from || !namespace || `${host}.`.includes(".svc.") || (isNamespace && !rest.length);
  return isOfMesh ? ["No Service that was read has this name."] : [];
}

/** Why there may be an answer although the page has none. */
function silenceDoubts(mesh, request, services, from) {
  const doubts = [...gapsFor(mesh, request), ...services.flatMap((it) => mesh.destinations.get(it.host).doubts)];
  if (from && !mesh.pods.some((pods) => pods.object === from)) doubts.push(`It has no workload named "${from}".`);
  return services.length ? doubts : [...doubts, ...mesh.gateways.flatMap((proxy) => proxy.doubts)];
}

/**
 * `answers` are the proxies'. `unserved` are objects for the host that a gateway does not take, and `unfollowed` are
 * those of which the page cannot tell. `doubts` are about the answers that may be missing. `from` keeps the callers to
 * one workload.
 */
export function lookUp(mesh, request, from) {
  const services = servicesNamed(mesh, request.host);
  const covering = mesh.routings.filter((it) => it.hosts.some((domain) => takesHost(domain, request.host)));
  const named = covering.filter((it) => it.hosts.some((domain) => domain !== "*" && takesHost(domain, request.host)));
  const withheld = services.length ? null : whyWithheld(mesh, request);
  if (withheld) return { withheld, services, answers: [], unfollowed: named };
  const doubts = services.length ? [] : meshDoubts(mesh, request.host, from);
  const gateways = atGateways(mesh, request, services.length > 0 || doubts.length > 0);
  const answers = [...services.flatMap((service) => inMesh(mesh, request, service, from)), ...gateways.answers];
  if (!answers.length) doubts.push(...silenceDoubts(mesh, request, services, from));
  const unread = new Set(mesh.unserved.filter((it) => it.why === null).map((it) => it.object));
  const isUnfollowed = ({ api, object, parents }) =>
    api === "ingress" ||
    unread.has(object) ||
    (api === "istio" && !services.length && parents.some((parent) => parent.gateway === "mesh"));
  return {
    services,
    answers,
    doubts,
    otherEntrances: gateways.otherEntrances,
    unserved: mesh.unserved.filter((it) => it.why !== null && named.some((routing) => routing.object === it.object)),
    unfollowed: (answers.length ? named : covering).filter(isUnfollowed),
  };
}
