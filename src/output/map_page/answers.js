// One proxy's answer to a request. An answer that has doubts shows only what bears on it.

import { authorsOf, denialsCard, doubtsCard, mesh } from "./authors.js";
import { describePods, describeReason } from "./callers.js";
import { badge, code, element, faint, lines, link } from "./dom.js";
import { describeBackend, describeEffects, describeRoute, describeTimeout, entryRows, routesTable } from "./routes.js";
import { NO } from "./traffic/compare.js";
import { facts, list } from "./widgets.js";

const OUTCOME_WORDS = {
  "no-route": "No route of this host takes the request.",
  "needs-tls": "The gateway redirects it to HTTPS, since a server that covers this host has httpsRedirect.",
  refused: "The gateway refuses it.",
  aborted: "The route's fault answers every request.",
  answered: "The proxy answers it.",
  forwarded: "The route sends it on.",
  direct: "No route applies, so it goes straight to the Service.",
};

const statusBadge = (status) => [badge(status >= 400 ? "deny" : "patch", `${status}`), " "];

function describeArrival(arrival, isCertain) {
  const refusal = arrival.status ? `refused with ${arrival.status}` : "refused";
  const verdict = arrival.admits === NO ? badge("deny", refusal) : badge("declared", "allowed");
  return [describePods(arrival.pods), " ", isCertain && verdict, element("div", describeReason(arrival))];
}

function describeDelivery(delivery, route) {
  const { failure, status, arrivals, doubts } = delivery;
  const isCertain = !doubts.length;
  return [
    describeBackend({ ...delivery.backend, ...delivery }, route),
    failure && element("div", isCertain && statusBadge(status), failure),
    !isCertain && element("div.warn", "This page cannot tell what happens there. ", [...new Set(doubts)].join(" ")),
    list(arrivals, (arrival) => describeArrival(arrival, isCertain)),
  ];
}

function certainAnswer({ outcome, status, entry, verdict, deliveries = [], request }) {
  const route = entry?.route;
  const sent = deliveries[0]?.request;
  const partial = route?.abort?.percent > 0 && outcome !== "aborted";
  const authors = entry ? [...new Set([route.object, entry.routing.object])] : [];
  return facts([
    [
      "Answer",
      [
        status && statusBadge(status),
        OUTCOME_WORDS[outcome],
        " ",
        outcome === "answered" && code(route.answer ?? "no backend"),
      ],
    ],
    ["Why", verdict && describeReason(verdict)],
    ["Route", entry && describeRoute(entry)],
    [
      "Written by",
      authors.map((object, index) => [index > 0 && faint("and the route that delegates by"), authorsOf(object)]),
    ],
    ["Timeout", deliveries.length > 0 && (entry ? describeTimeout(entry) : badge("warn", "none"))],
    ["Effects", route && describeEffects(route)],
    ["Aborted", partial && `${route.abort.percent}% of requests get ${route.abort.status}.`],
    ["Sent as", sent?.path && sent.path !== request.path && code(sent.path)],
    ["Goes to", lines(deliveries.map((delivery) => describeDelivery(delivery, route)))],
  ]);
}

function doubtfulAnswer({ doubts, candidates, outcome, virtualHost, bindings = [], verdict }) {
  const named = virtualHost?.groups.flatMap((group) => group.objects) ?? bindings.map((it) => it.routing.object);
  const routings = outcome === "not-http" ? [...new Set(named)].map((it) => mesh.routingsByObject.get(it)) : [];
  const bearing = [
    entryRows(candidates),
    routesTable(routings),
    verdict && element("div.card.doubts", describeReason(verdict)),
  ];
  const isEmpty = !bearing.some(Boolean);
  return [
    doubtsCard(doubts),
    isEmpty
      ? element("p.lead", "No route that was read applies to the request.")
      : [element("h3", "What bears on it"), bearing],
  ];
}

/** The objects that decide an answer. Where no route takes the request, those are all that give the host routes. */
function decidingObjects({ outcome, candidates, table, verdict, deliveries = [] }) {
  const entries = outcome === "no-route" ? table : candidates;
  const verdicts = [verdict, ...deliveries.flatMap((delivery) => delivery.arrivals)];
  return [
    ...entries.flatMap((it) => [it.routing.object, it.route.object]),
    ...verdicts.flatMap((it) => it?.objects ?? []),
  ];
}

export function answerHeading({ proxy, chain, service, request }) {
  if (service) return ["Within the mesh, to ", link("object", service.object), ` port ${request.port}`];
  return `Gateway ${proxy.names.join(", ")}, port ${request.port} (${chain.protocol})`;
}

export function answerSection(answer) {
  const { callers, doubts, nearMisses } = answer;
  const isStopped = !doubts.length && !answer.entry && answer.candidates.length > 0;
  return element(
    "section.answer",
    element("h2", answerHeading(answer)),
    callers && facts([["From", list(callers, describePods)]]),
    denialsCard(decidingObjects(answer)),
    doubts.length ? doubtfulAnswer(answer) : certainAnswer(answer),
    isStopped && [element("h3", "The route that would otherwise take it"), entryRows(answer.candidates)],
    nearMisses.length > 0 && [element("h3", "With another method or other headers"), entryRows(nearMisses)],
  );
}
