// Who may call a workload, whatever the request.

import { admit, callerIdentity, combined, namedIdentities, UNNAMED } from "./access.js";
import { MAYBE, NO } from "./compare.js";
import { whyUnknownTo } from "./sidecar.js";

/** What stands out comes first. */
const REASONS = ["deny", "depends", "allow", "no-policy", "no-allow", "mtls"];

/** `target` has the `pods`, and where they are asked about as a Service's, the `service` and its `endpoint`. */
function verdictOn(mesh, { pods, service, endpoint }, identity) {
  const ports = service?.ports.length ? service.ports : [{ isHttp: true }];
  const tls = (service && mesh.destinations.get(service.host).tls) ?? [];
  const verdicts = ports.map(({ port }) =>
    admit(mesh, pods, { identity, port: endpoint?.ports[port], request: {} }, tls),
  );
  const verdict = combined(verdicts);
  const doubts = [];
  if (verdicts.some((it) => it.reason === "tls")) doubts.push("The two ends may not agree on TLS.");
  if (ports.some((port, index) => !port.isHttp && verdicts[index].admits === MAYBE)) {
    doubts.push("On a port without HTTP, Istio drops an ALLOW that asks about requests, and widens such a DENY.");
  }
  return { ...verdict, doubts };
}

function verdictOnCaller(mesh, target, caller) {
  const unknown = target.service && caller.proxy === "sidecar" && whyUnknownTo(mesh, caller, target.service);
  const verdict = verdictOn(mesh, target, unknown ? null : callerIdentity(caller));
  // A sidecar that does not know a Service blocks the call or sends it as plain text.
  if (verdict.admits === MAYBE && caller.account === null) verdict.doubts.push("Its pods were not read.");
  if (unknown) return verdict.admits === NO ? { ...verdict, note: unknown } : { ...verdict, doubts: [unknown] };
  return { ...verdict, doubts: [...verdict.doubts, ...caller.doubts] };
}

/**
 * One row for the `callers` of a namespace that get one verdict, and then one for each `identity` that stands for
 * callers which are not on the page. A row holds only if it has no `doubts`.
 */
export function callersOf(mesh, target) {
  const callers = mesh.pods.filter((pods) => pods.object || pods.proxy === "gateway");
  const rows = new Map();
  for (const caller of callers.filter((pods) => pods.proxy !== "waypoint")) {
    const verdict = verdictOnCaller(mesh, target, caller);
    const key = JSON.stringify([caller.namespace, verdict]);
    if (!rows.has(key)) rows.set(key, { ...verdict, callers: [] });
    rows.get(key).callers.push(caller);
  }
  const known = new Set(callers.map((pods) => `${pods.namespace}/${pods.account}`));
  const named = namedIdentities(mesh, target.pods).filter((it) => !known.has(`${it.namespace}/${it.account}`));
  const others = [...named, { namespace: UNNAMED, account: UNNAMED }, null];
  return [
    ...[...rows.values()].sort((a, b) => REASONS.indexOf(a.reason) - REASONS.indexOf(b.reason)),
    ...others.map((identity) => ({ ...verdictOn(mesh, target, identity), identity })),
  ];
}
