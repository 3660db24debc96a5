// Puts requests to the model of a map's page, without a browser: `node ask.mjs PAGE <REQUESTS`.
// A request has a `url`, and may have a `method`, `headers`, and the `gateway` or the workload (`from`) that gets it.

import { readFileSync } from "node:fs";
import { answerAtGateway } from "../../src/output/map_page/traffic/gateway.js";
import { gapsFor, lookUp } from "../../src/output/map_page/traffic/lookup.js";
import { indexMesh } from "../../src/output/map_page/traffic/mesh.js";
import { parseRequest, sentTo } from "../../src/output/map_page/traffic/request.js";

const page = readFileSync(process.argv[2], "utf8");
const mesh = indexMesh(JSON.parse(/<script id="map-data"[^>]*>(.*?)<\/script>/s.exec(page)[1]));

/** The ways in which a delivery can end. */
function endsOf({ host, port, subset, status, arrivals, request }) {
  const backend = { host, port, subset };
  if (status) return [{ status, backend }];
  return arrivals.map((arrival) => ({
    status: arrival.status ?? 200,
    backend,
    reason: arrival.reason,
    objects: arrival.objects,
    pods: arrival.pods.object,
    path: request.path,
  }));
}

function summary({ outcome, status, verdict, entry, deliveries, doubts }) {
  return {
    outcome,
    doubts: [...doubts, ...(deliveries ?? []).flatMap((delivery) => delivery.doubts)],
    isRouteCertain: !doubts.length,
    object: entry?.route.object,
    route: entry?.route.name,
    timeout: entry?.route.timeout,
    tryTimeout: entry?.route.tryTimeout,
    ends: deliveries?.flatMap(endsOf) ?? [{ status, reason: verdict?.reason, objects: verdict?.objects }],
  };
}

function answers({ url, method, headers, gateway, from }) {
  const lines = Object.entries(headers ?? {}).map(([name, value]) => `${name}: ${value}`);
  const request = parseRequest(url, method, lines.join("\n"));
  const shown = lookUp(mesh, request, from).answers;
  if (from) return shown.filter((answer) => answer.callers);
  if (!gateway) return shown;
  const own = shown.filter((answer) => answer.proxy?.names.includes(gateway));
  if (own.length) return own;
  // The page leaves out a gateway that has no routes for the host, or no server.
  const proxy = mesh.gateways.find((it) => it.names.includes(gateway));
  const answer = answerAtGateway(mesh, proxy, sentTo(request, request.scheme, request.port));
  return [{ ...answer, doubts: [...gapsFor(mesh, request), ...answer.doubts] }];
}

const requests = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(requests.map((request) => answers(request).map(summary))));
