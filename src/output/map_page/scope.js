// What a tenant's page can say of a host and path, although it lacks the other teams' routes.

import { data, namespacesOf } from "./model.js";
import { bestCover, covers, meshNames } from "./routing.js";

const isBelow = (path, outer) => `${path}/`.startsWith(`${outer}/`);

function isOwnService(host) {
  const endings = namespacesOf(data.only.tenant).map((it) => `.${it.name}.svc.${data.clusterDomain}`);
  return meshNames(host).some((name) => endings.some((ending) => name.endsWith(ending)));
}

/** The tenant's most specific grants of a host. */
function grantsOf(host) {
  const patterns = data.only.hosts.map((grant) => grant.host);
  const best = bestCover(patterns, [host]);
  return data.only.hosts.filter((grant) => best && bestCover([grant.host], [host]) === best);
}

/** Why the page has no answer for a request, or `null` if it has one. */
export function scopeRefusal(host, path) {
  if (!data.only || isOwnService(host)) return null;
  const grants = grantsOf(host);
  if (grants.some((grant) => !grant.paths.length || grant.paths.some((own) => isBelow(path, own)))) return null;
  const what = grants.length ? "path" : "host";
  return `This ${what} is not granted to ${data.only.tenant}. Another team may serve it, which this page cannot tell.`;
}

/** Why the answer for one of the tenant's hosts may not hold. */
export function scopeCaveats(host) {
  if (!data.only) return [];
  const caveats = [];
  if (grantsOf(host).some((grant) => grant.hasGaps)) {
    caveats.push("Some names under your wildcard are granted to another tenant. For those, this answer does not hold.");
  }
  if (bestCover(data.only.contestedHosts, meshNames(host))) {
    caveats.push("Another team also has routes for this host. They are withheld, and may take these requests first.");
  }
  return caveats;
}

export function ownRoutesFor(host) {
  const own = namespacesOf(data.only.tenant).flatMap((namespace) => namespace.routing);
  return own.filter((routing) => routing.hosts.some((it) => meshNames(host).some((name) => covers(it, name))));
}
