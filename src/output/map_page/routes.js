// Tables of routes.

import { authorsOf, mesh } from "./authors.js";
import { badge, code, element, faint, lines, link } from "./dom.js";
import { WITHHELD } from "./model.js";
import { list, table } from "./widgets.js";

const PATH_WORDS = {
  exact: "path is",
  prefix: "path starts with",
  segments: "path is under",
  regex: "path regex",
  withheld: `path ${WITHHELD}, under`,
};

export function hostLink(host) {
  return host.includes("*") ? code(host) : link("route", host);
}

function describeMatch(match) {
  const path = match.pathType !== "any" && `${PATH_WORDS[match.pathType]} ${match.path}`;
  const others = [match.ignoresCase && "in any case", match.gateways && `on ${match.gateways.join(" or ")}`];
  return [path, ...others, ...(match.conditions ?? [])].filter(Boolean).join(", ") || "anything";
}

/** `route` is left out where no route chose the backend. */
export function describeBackend({ host, port, subset, weight }, route) {
  const service = mesh.services.get(host);
  const total = route?.backends.reduce((sum, backend) => sum + backend.weight, 0);
  const share = total ? Number(((100 * weight) / total).toFixed(2)) : 0;
  return [
    route && (route.backends.length > 1 || !total) && element("strong", `${share}% `),
    service ? link("object", service.object, host) : code(host),
    port && ` port ${port}`,
    subset && ` subset ${subset}`,
  ];
}

export const describeEffects = (route) => lines((route.effects ?? []).map((effect) => faint(effect)));

function outcome(route) {
  if (route.answer) return code(route.answer);
  if (route.delegate === WITHHELD) return code(WITHHELD);
  if (route.delegate) {
    const isRead = mesh.routingsByObject.has(route.delegate);
    return [
      "the routes of ",
      link("object", route.delegate),
      !isRead && ", which was not read",
      describeEffects(route),
    ];
  }
  return [
    route.backends.length ? list(route.backends, (it) => describeBackend(it, route)) : "no backend",
    describeEffects(route),
  ];
}

export function describeTimeout({ routing, route }) {
  if (route.protocol !== "http" || route.status || (route.delegate && !route.timeout)) return faint("does not apply");
  const unset = routing.hosts.length ? badge("warn", "none") : faint("that of the route that delegates to it");
  return [
    route.timeout ? code(route.timeout) : unset,
    route.inherited?.includes("timeout") && faint(" from the route that delegates"),
    route.tryTimeout && [faint(", and "), code(route.tryTimeout), faint(" for each try")],
  ];
}

export function describeRoute({ routing, route }) {
  return [
    link("object", route.object),
    " ",
    code(route.name),
    route.protocol !== "http" && faint(" ", route.protocol),
    mesh.denials.has(route.object) && [" ", badge("deny", "denied by demarc")],
    route.object !== routing.object && element("div", faint("through "), link("object", routing.object)),
  ];
}

/** Entries of a proxy's table, in its order. */
export function entryRows(entries) {
  const cells = (entry) => [
    describeMatch(entry.match),
    outcome(entry.route),
    describeRoute(entry),
    authorsOf(entry.route.object),
    describeTimeout(entry),
  ];
  return table(["Takes", "Goes to", "Route", "Written by", "Timeout"], entries, cells);
}

export function routesTable(own, ifEmpty) {
  const rows = own.flatMap((routing) => routing.routes.map((route) => ({ routing, route })));
  const cells = ({ routing, route }) => [
    [describeRoute({ routing, route }), authorsOf(routing.object)],
    [
      list(routing.parents.some((it) => it.service) ? route.hosts : routing.hosts, hostLink),
      routing.hosts.length
        ? faint("on ", routing.parents.map((it) => it.gateway).join(", ") || "nothing")
        : faint("those of a route that delegates to it"),
      lines(routing.parents.flatMap((it) => it.problems).map((problem) => element("span.deny", problem))),
    ],
    list(route.matches, describeMatch),
    outcome(route),
    describeTimeout({ routing, route }),
  ];
  return table(["Route", "Hosts", "Takes", "Goes to", "Timeout"], rows, cells, ifEmpty);
}
