// Every answer for one URL: that of each gateway that serves its host, or those of the callers of its Service.

import { byDomain, takesHost } from "./compare.js";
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

/** The objects that name a host more closely than by `*`. */
function routingsFor(mesh, host) {
  return mesh.routings.filter((routing) => routing.hosts.some((domain) => domain !== "*" && takesHost(domain, host)));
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

/**
 * `answers` are the proxies'. `unserved` are objects for the host that a gateway does not take, and `unfollowed` are
 * those of which the page cannot tell. `from` keeps the callers to one workload.
 */
export function lookUp(mesh, request, from) {
  const services = servicesNamed(mesh, request.host);
  const own = routingsFor(mesh, request.host);
  const withheld = services.length ? null : whyWithheld(mesh, request);
  if (withheld) return { withheld, services, answers: [], otherEntrances: [], unserved: [], unfollowed: own };
  const { answers, otherEntrances } = atGateways(mesh, request, services.length > 0);
  const unserved = mesh.unserved.filter((it) => own.some((routing) => routing.object === it.object));
  const isUnfollowed = ({ api, object, parents }) =>
    api === "ingress" ||
    unserved.some((it) => it.object === object && it.why === null) ||
    (!services.length && parents.some((parent) => parent.gateway === "mesh"));
  return {
    services,
    answers: [...services.flatMap((service) => inMesh(mesh, request, service, from)), ...answers],
    otherEntrances,
    unserved: unserved.filter((it) => it.why !== null),
    unfollowed: own.filter(isUnfollowed),
  };
}
