// What a gateway does with a request from outside the mesh.

import { authorize } from "./access.js";
import { byDomain, MAYBE, NO, takesHost } from "./compare.js";
import { forward } from "./forward.js";
import { entriesOf, pickEntry, tableOf } from "./table.js";

/** The chains of a port that a connection can get. With TLS, the most specific server name picks them. */
function chainsFor(proxy, { scheme, port, host }) {
  const chains = proxy.chains.filter((chain) => chain.ports.includes(port) && chain.hasTls === (scheme === "https"));
  if (scheme !== "https") return chains;
  const names = chains.flatMap((chain) => chain.serverNames);
  const [best] = byDomain(names, (name) => name, host);
  return chains.filter((chain) => chain.serverNames.includes(best));
}

/** The most specific virtual host that istiod builds for a host. It builds none that would have no routes. */
function virtualHostFor(mesh, chain, pods, host) {
  for (const virtualHost of byDomain(chain.hosts, (it) => it.domain, host)) {
    const table = tableOf(virtualHost.groups.map((group) => entriesOf(mesh, group, { ...group, pods })));
    if (table.length || virtualHost.requiresTls || chain.takes !== "http") return { ...virtualHost, table };
  }
  return { domain: null, groups: [], table: [], doubts: [] };
}

/**
 * The answer of one gateway. Besides those of `forward`, its `outcome` can be `no-listener`, `not-http`, `refused` or
 * `needs-tls`. It holds only if it has no `doubts`.
 */
export function answerAtGateway(mesh, proxy, request) {
  const pods = mesh.pods[proxy.pods];
  const [chain, ...sameName] = chainsFor(proxy, request);
  const base = { proxy, chain, request, candidates: [], nearMisses: [], table: [] };
  const doubts = [...proxy.doubts, ...pods.doubts];
  if (!chain) return { ...base, outcome: "no-listener", status: 0, doubts };
  const virtualHost = virtualHostFor(mesh, chain, pods, request.host);
  Object.assign(base, { virtualHost, table: virtualHost.table });
  doubts.push(...chain.doubts, ...virtualHost.doubts);
  if (sameName.length) doubts.push("Several servers with TLS have this host, and Istio may drop any but one.");
  if (chain.takes !== "http") {
    return { ...base, outcome: "not-http", doubts: [...doubts, `It passes ${chain.takes.toUpperCase()} on unread.`] };
  }
  const picked = pickEntry(mesh, virtualHost.table, request);
  // A request that does not get as far as the routes still shows the one that would take it.
  base.candidates = picked.candidates;
  const verdict = authorize(mesh, pods, { identity: null, port: chain.targetPort ?? undefined, request });
  if (verdict.admits === NO) return { ...base, outcome: "refused", status: 403, verdict, doubts };
  if (verdict.admits === MAYBE) {
    doubts.push(`The page cannot tell whether the request meets the rules of ${verdict.objects.join(", ")}.`);
  }
  if (virtualHost.requiresTls && request.scheme === "http")
    return { ...base, outcome: "needs-tls", status: 301, doubts };
  const answer = forward(mesh, picked, { ...picked.entry?.group, pods }, request);
  return { ...base, ...answer, doubts: [...doubts, ...answer.doubts] };
}

/** The schemes and ports on which a gateway has a server for a host, with TLS first. */
export function entrancesFor(proxy, host) {
  const chains = proxy.chains.filter((chain) => chain.serverNames.some((name) => takesHost(name, host)));
  const all = chains.flatMap((chain) => chain.ports.map((port) => ({ scheme: chain.hasTls ? "https" : "http", port })));
  const distinct = new Map(all.map((it) => [`${it.scheme} ${it.port}`, it]));
  return [...distinct.values()].sort((a, b) => b.scheme.localeCompare(a.scheme) || a.port - b.port);
}
