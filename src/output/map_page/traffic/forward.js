// What a proxy does with a request once a route has taken it.

import { admit, callerIdentity } from "./access.js";
import { MAYBE, NO, takesHost } from "./compare.js";

/** The path that the backend gets, or `undefined` where a regex makes it. */
function rewrittenPath({ routing, route: { rewrite }, match }, path) {
  if (!rewrite) return path;
  if (rewrite.isUnknown) return undefined;
  if (rewrite.path !== null) return rewrite.path;
  if (rewrite.prefix === null) return path;
  if (routing.api === "gateway") {
    const [matched, replacement] = [match.path, rewrite.prefix].map((text) => text.replace(/\/$/, ""));
    // Istio puts a replacement in place of the slash of `/` too.
    return replacement + path.slice(matched.length || (replacement ? 1 : 0)) || "/";
  }
  if (match.pathType === "prefix") return rewrite.prefix + path.slice(match.path.length);
  return match.pathType === "any" && !match.path ? rewrite.prefix + path.slice(1) : rewrite.prefix;
}

function rewritten(entry, request) {
  const editedHeaders = entry.route.editedHeaders ?? [];
  const isHostEdited = editedHeaders.some((name) => ["host", ":authority"].includes(name));
  const authority = entry.route.rewrite?.authority ?? (isHostEdited ? undefined : request.authority);
  return { ...request, path: rewrittenPath(entry, request.path), authority, editedHeaders };
}

/** What each workload behind a Service makes of a request to one of its ports. */
export function arrive(mesh, sender, { host, port, subset }, request) {
  const destination = mesh.destinations.get(host);
  const doubts = [...destination.doubts, ...(subset ? destination.subsetDoubts : [])];
  const endpoints = destination.endpoints.filter((it) => !subset || it.subsets.includes(subset));
  const arrivals = endpoints.map((endpoint) => {
    const pods = mesh.pods[endpoint.pods];
    if (pods.object && !endpoint.ports[port])
      doubts.push(`${pods.object} has no port of the name that the Service targets.`);
    const call = { identity: callerIdentity(sender), port: endpoint.ports[port], request };
    const verdict = admit(mesh, pods, call, destination.tls ?? []);
    return { pods, ...verdict, status: statusOf(verdict, sender) };
  });
  for (const { pods, admits, objects } of arrivals) {
    doubts.push(...pods.doubts, ...pods.mtls.doubts);
    if (pods.proxy === "gateway") doubts.push("It is a gateway, which has routes of its own.");
    if (admits === MAYBE)
      doubts.push(`The page cannot tell whether the request meets the rules of ${objects.join(", ")}.`);
  }
  if (!arrivals.length && !doubts.length) doubts.push("No workload that was read is behind it.");
  if (!mesh.services.get(host).ports.find((it) => it.port === port).isHttp) {
    doubts.push(`Port ${port} does not carry HTTP.`);
  }
  return { arrivals, doubts };
}

/** The status that a sender gets for an arrival: `null` where the workload answers, and 0 for a closed connection. */
function statusOf({ admits, reason }, sender) {
  if (admits !== NO) return null;
  if (reason !== "mtls") return 403;
  return sender.proxy === "none" ? 0 : 503;
}

/** Follows one backend. Where the proxy has no cluster for it, the result has a `failure` and its `status`. */
function deliver(mesh, entry, backend, place, request) {
  const { host, subset } = backend;
  const [service, destination] = [mesh.services.get(host), mesh.destinations.get(host)];
  const isGateway = place.gateway !== "mesh";
  const onlyPort = isGateway && service?.ports.length === 1 ? service.ports[0].port : undefined;
  const port = backend.port ? Number(backend.port) : (onlyPort ?? place.port);
  const delivery = { backend, host, port, subset, request, arrivals: [], doubts: [] };
  const { api, namespace } = entry.routing;
  const status = api === "gateway" ? 500 : 503;
  if (!service) {
    const isOfService = host.endsWith(`.svc.${mesh.clusterDomain}`);
    const isMissing =
      isOfService && mesh.hasEveryService && mesh.entryHosts.every((domain) => !takesHost(domain, host));
    if (isMissing) return { ...delivery, failure: "There is no such Service.", status };
    return { ...delivery, doubts: ["It is no Service that was read."] };
  }
  const failing = (failure) => {
    const isUnread = mesh.unreadNamespaces.includes(destination.namespace);
    const doubts = isUnread ? [`Not all that is in ${destination.namespace} was read.`] : [];
    return { ...delivery, failure, status, doubts };
  };
  const isForeign = api === "gateway" && isGateway && destination.namespace !== namespace.name;
  if (isForeign && !destination.referrers.includes(namespace.name)) {
    return failing(`No ReferenceGrant lets routes of ${namespace.name} use it.`);
  }
  if (!service.ports.some((it) => it.port === port)) return failing(`The Service has no port ${port}.`);
  if (subset && !destination.subsets.includes(subset)) return failing(`No DestinationRule has the subset ${subset}.`);
  if (service.exportTo?.includes(place.pods.namespace) === false) {
    return { ...delivery, doubts: [`The Service is not exported to ${place.pods.namespace}.`] };
  }
  return { ...delivery, ...arrive(mesh, place.pods, delivery, request) };
}

/**
 * Completes an answer whose table has been searched. Its `outcome` is `no-route`, `aborted`, `answered` or
 * `forwarded`. Only the last has `deliveries`, and the others have a `status`.
 */
export function forward(mesh, picked, place, request) {
  const { entry } = picked;
  if (!entry) return { ...picked, outcome: "no-route", status: 404 };
  const { route } = entry;
  const doubts = [...picked.doubts];
  if (route.unknown) doubts.push(`The route has ${route.unknown}, which this page does not follow.`);
  if (route.abort?.percent >= 100) return { ...picked, doubts, outcome: "aborted", status: route.abort.status };
  if (route.status) return { ...picked, doubts, outcome: "answered", status: route.status };
  const sent = rewritten(entry, request);
  const backends = route.backends.filter((backend) => backend.weight > 0);
  if (!backends.length) doubts.push("The route has no destination.");
  const deliveries = backends.map((backend) => deliver(mesh, entry, backend, place, sent));
  return { ...picked, doubts, outcome: "forwarded", deliveries };
}
