// The view of what serves a URL.

import { answerHeading, answerSection } from "./answers.js";
import { doubtsCard, mesh, objectWithAuthors } from "./authors.js";
import { button, code, element, faint, link } from "./dom.js";
import { drift, routings } from "./model.js";
import { entryRows, routesTable } from "./routes.js";
import { grantsOf, lookUp } from "./traffic/lookup.js";
import { parseRequest } from "./traffic/request.js";
import { list, none, section, table, teamWithContact } from "./widgets.js";

const UNFOLLOWED = "The page cannot tell what these do: their Gateway or Service was not read, or they are Ingresses.";

function grantsTable(host) {
  const cells = (grant) => [grant.paths.length ? list(grant.paths, code) : "every path", teamWithContact(grant.team)];
  return table(["Granted", "To"], grantsOf(mesh.grants, host), cells);
}

/** Each distinct table of routes among the answers, in the proxy's order. */
function pathTables(answers) {
  const tables = new Map();
  for (const answer of answers.filter((it) => it.table.length && it.outcome !== "needs-tls")) {
    const key = JSON.stringify(answer.table.map(({ route }) => [route.object, route.name]));
    if (!tables.has(key)) tables.set(key, [element("p.lead", answerHeading(answer)), entryRows(answer.table)]);
  }
  return [...tables.values()];
}

function withoutAnswer(request, { services, otherEntrances, unfollowed, doubts }) {
  if (unfollowed.length || doubts.length) return doubtsCard(doubts.length ? doubts : [UNFOLLOWED]);
  if (services.length) return element("p.card.empty", none("workload can call it by that name"));
  const place = otherEntrances.length ? " with that scheme and port" : "";
  return element("p.card.empty", `No gateway that was read listens for ${request.host}${place}.`);
}

function entranceLink({ proxy, scheme, port }, { host, path, query }) {
  return [
    link("route", `${scheme}://${host}:${port}${path}${query && `?${query}`}`),
    faint(" on ", proxy.names.join(", ")),
  ];
}

function lookupResult(request, from) {
  const found = lookUp(mesh, request, from);
  if (found.withheld) {
    const own = routesTable(found.unfollowed);
    return [element("p.card.empty", found.withheld), section("routes", "Routes of this page for the host", own)];
  }
  // A host alone asks who has which path, and not what becomes of `/`.
  const isOverview = (answer) => !request.hasPath && answer.outcome === "no-route" && answer.table.length > 0;
  const answers = found.answers.filter((answer) => !isOverview(answer));
  const hasRejected = drift?.proxies?.some((proxy) => proxy.status === "rejected");
  const stale = hasRejected ? ["A proxy rejects its configuration, so it may serve older routes than these."] : [];
  const paths = section("paths", "Who has which path", [grantsTable(request.host), pathTables(found.answers)]);
  const unserved = (it) => [objectWithAuthors(it.object), it.gateway, it.why];
  const gateways = new Set(answers.map((answer) => answer.proxy).filter(Boolean));
  return [
    !request.hasPath && paths,
    found.answers.length > 0 && doubtsCard(found.doubts, "This page cannot tell what a caller within the mesh gets."),
    gateways.size > 1 &&
      element("p.lead", "Several gateways have this host. DNS decides which of them a client reaches."),
    answers.length > 0 &&
      element(
        "p.lead",
        `For a ${request.method} of ${request.path}${request.query && `?${request.query}`} with ${request.headers.size ? "only the given" : "no"} headers.`,
      ),
    element(
      "div.answers",
      list(answers, (answer) => answerSection({ ...answer, doubts: [...stale, ...answer.doubts] })),
    ),
    !found.answers.length && [
      withoutAnswer(request, found),
      list(found.otherEntrances, (it) => entranceLink(it, request)),
    ],
    section(
      "unserved",
      "Routes for this host that a gateway does not take",
      table(["Object", "Gateway", "Why"], found.unserved, unserved),
    ),
    section("unfollowed", "Other routes for this host", routesTable(found.unfollowed), UNFOLLOWED),
    request.hasPath && paths,
  ];
}

function requestForm(asked) {
  const field = (tag, name, placeholder) =>
    Object.assign(element(tag), { name, placeholder, value: asked.get(name) ?? "" });
  const url = Object.assign(field("input", "route", "https://shop.example.com/checkout"), { id: "url" });
  const [method, headers] = [field("input", "method", "GET"), field("textarea", "headers", "x-beta: 1")];
  const from = field("input", "from", "Deployment shop/web");
  const names = mesh.pods.filter((pods) => pods.object).map((pods) => new Option(pods.object));
  from.setAttribute("list", "workloads");
  const go = () => {
    const given = [url, method, headers, from].filter((it) => it === url || it.value.trim());
    location.hash = `#${new URLSearchParams(given.map((it) => [it.name, it.value]))}`;
  };
  for (const input of [url, method, from]) {
    input.onkeydown = (event) => {
      if (event.key === "Enter") go();
    };
  }
  const details = element(
    "details.request",
    element("summary", "Method, headers and caller"),
    element("label", "Method", method),
    element("label", "Headers", headers),
    element("label", "Caller", from),
    Object.assign(element("datalist", names), { id: "workloads" }),
  );
  details.open = [method, headers, from].some((it) => it.value);
  return [element("div.form", element("label", "URL or host", url), button("Look up", go)), details];
}

export function routeView(text = "") {
  const asked = new URLSearchParams(location.hash.slice(1));
  if (!text.trim()) {
    return [
      "What serves a URL",
      requestForm(asked),
      section("routes", "All routes", routesTable(routings, none("routes"))),
    ];
  }
  const request = parseRequest(text, asked.get("method") ?? "", asked.get("headers") ?? "");
  const result = request
    ? lookupResult(request, asked.get("from")?.trim())
    : element("p.card.empty", "That is no URL of HTTP or HTTPS.");
  return [`What serves ${text}`, requestForm(asked), result];
}
