// What becomes of a request that a workload sends to a Service.

import { byDomain, takesHost } from "./compare.js";
import { arrive, forward } from "./forward.js";
import { entriesOf, pickEntry } from "./table.js";

const byText = (a, b) => (a > b) - (a < b);

/** The Services that a host can name. A short name is one in the caller's own namespace. */
export function servicesNamed(mesh, host) {
  if (!host.includes(".")) return [...mesh.services.values()].filter((service) => service.name === host);
  const names = [host, `${host}.${mesh.clusterDomain}`, `${host}.svc.${mesh.clusterDomain}`];
  return names.flatMap((name) => mesh.services.get(name) ?? []).slice(0, 1);
}

/** Whether a caller's Sidecar lets in an object of a namespace that is about one of these hosts. */
function isImported(mesh, caller, namespace, hosts) {
  const imports = mesh.sidecars.get(caller.sidecar)?.imports ?? [["*", "*"]];
  const isFrom = (from) => from === "*" || (from === "." ? caller.namespace : from) === namespace;
  const overlaps = (domain) => hosts.some((host) => takesHost(domain, host) || takesHost(host, domain));
  return imports.some(([from, domain]) => isFrom(from) && overlaps(domain));
}

/** Why a caller's sidecar knows nothing of a Service, or `null` if it does. */
export function whyUnknownTo(mesh, caller, service) {
  if (service.exportTo?.includes(caller.namespace) === false) return `It is not exported to ${caller.namespace}.`;
  if (!isImported(mesh, caller, service.namespace.name, [service.host])) return `${caller.sidecar} does not import it.`;
  return null;
}

/** Each way in which an object gives routes within the mesh to a host: its `domain`, and the `port` of its parent. */
export function meshBindings(mesh, host) {
  return mesh.routings.flatMap((routing) =>
    routing.parents.flatMap(({ gateway, service, port, isRefused }) => {
      const [domain] = byDomain(service ? [service] : routing.hosts, (it) => it, host);
      return gateway === "mesh" && domain && !isRefused ? [{ routing, domain, port }] : [];
    }),
  );
}

/** Istio's order: private objects, those exported by name, the caller's own HTTPRoutes, and then the rest. */
function visibility({ api, exportTo, namespace }, caller) {
  const isHere = namespace.name === caller.namespace;
  if (exportTo) return isHere ? 0 : 1;
  return isHere && api === "gateway" ? 2 : 3;
}

/** The groups of objects that a caller has for a Service, in order. A sidecar uses only the first that has routes. */
function groupsFor(mesh, caller, service, port, bindings) {
  const isVisible = ({ routing: { api, exportTo, namespace, hosts } }) =>
    exportTo?.includes(caller.namespace) !== false &&
    (api === "istio" || [caller.namespace, service.namespace.name].includes(namespace.name)) &&
    isImported(mesh, caller, namespace.name, api === "istio" ? hosts : [service.host]);
  const visible = byDomain(bindings.filter(isVisible), (it) => it.domain, service.host);
  const closest = visible.filter((it) => it.domain === visible[0].domain && (it.port ?? port) === port);
  closest.sort((a, b) => byText(a.routing.age, b.routing.age));
  // HTTPRoutes of one second are ordered by names that istiod makes up.
  const hasHttpRoutes = closest.some((it) => it.routing.api === "gateway");
  const ageOf = ({ age }) => (hasHttpRoutes ? age.split(" ")[0] : age);
  const groups = new Map();
  for (const { routing, port: own } of closest) {
    const key = routing.api === "istio" ? routing.object : `${routing.namespace.name} ${own}`;
    if (!groups.has(key)) groups.set(key, { objects: [], tier: `${visibility(routing, caller)} ${ageOf(routing)}` });
    groups.get(key).objects.push(routing.object);
  }
  return [...groups.values()].sort((a, b) => byText(a.tier, b.tier));
}

function direct(mesh, caller, service, request) {
  const target = { host: service.host, port: request.port, subset: null };
  return { outcome: "direct", deliveries: [{ ...target, request, ...arrive(mesh, caller, target, request) }] };
}

/**
 * The answer for one caller. Besides those of `forward`, its `outcome` can be `direct`, where no route applies, or
 * `not-http`. It holds only if it has no `doubts`.
 */
export function answerInMesh(mesh, caller, service, request, bindings = meshBindings(mesh, service.host)) {
  const base = { service, request, candidates: [], nearMisses: [], table: [], doubts: [...caller.doubts] };
  const unread = (doubt) => ({ ...base, outcome: "not-http", doubts: [...base.doubts, doubt] });
  const port = service.ports.find((it) => it.port === request.port);
  if (!port) return unread(`${service.object} has no port ${request.port}.`);
  if (!port.isHttp || request.scheme === "https") return unread("A sidecar passes this connection on unread.");
  if (caller.proxy === "none") return { ...base, ...direct(mesh, caller, service, request) };
  const unknown = whyUnknownTo(mesh, caller, service);
  if (unknown) return unread(`${unknown} The caller's sidecar blocks the request, or sends it without mutual TLS.`);
  if (mesh.unreadNamespaces.includes(service.namespace.name)) {
    base.doubts.push(`Not all that is in ${service.namespace.name} was read.`);
  }
  const isForAlias = (routing) =>
    routing.hosts.includes(request.host) && routing.parents.some((it) => it.gateway === "mesh");
  const alias = request.host !== service.host && mesh.routings.find(isForAlias);
  if (alias) base.doubts.push(`${alias.object} has routes for this short name, and not for the Service's full one.`);
  const place = { pods: caller, gateway: "mesh", port: request.port };
  const groups = groupsFor(mesh, caller, service, request.port, bindings);
  const tables = groups.map((group) => entriesOf(mesh, group, place)).filter((entries) => entries.length);
  if (!tables.length) return { ...base, ...direct(mesh, caller, service, request) };
  const rivals = tables.filter(([first]) => first.group.tier === tables[0][0].group.tier);
  const answer = forward(mesh, pickEntry(mesh, tables[0], request), place, request);
  const names = rivals.map(([first]) => first.routing.object);
  if (rivals.length > 1) {
    answer.doubts.push(
      `A caller uses only the oldest of ${names.join(" and ")}, and which that is cannot be told here.`,
    );
    answer.candidates = rivals.flatMap((table) => pickEntry(mesh, table, request).candidates);
  }
  if (rivals.flat().some((entry) => entry.routing.kind === "GRPCRoute")) {
    answer.doubts.push("It has a GRPCRoute, which this page does not follow.");
  }
  return { ...base, ...answer, doubts: [...base.doubts, ...answer.doubts] };
}
