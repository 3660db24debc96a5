// The views of routes: what serves a host and path, and tables of routes.

import { address, badge, button, code, element, faint, lines, link } from "./dom.js";
import { data, drift, routings, routingsNamed, services, WITHHELD } from "./model.js";
import { meshNames, serving } from "./routing.js";
import { ownRoutesFor, scopeCaveats, scopeRefusal } from "./scope.js";
import { list, none, section, table, teamWithContact } from "./widgets.js";

const PATH_WORDS = { exact: "path is", prefix: "path starts with", segments: "path is under", regex: "path regex" };

const fullName = (service) => `${service.name}.${service.namespace.name}.svc.${data.clusterDomain}`;
const servicesByHost = new Map(services.map((service) => [fullName(service), service]));

export function hostLink(host) {
  return host.includes("*") ? code(host) : link("route", `${host}/`, host);
}

function describeMatch(match) {
  const path = match.pathType !== "any" && `${PATH_WORDS[match.pathType]} ${match.path}`;
  const others = [match.ignoresCase && "in any case", match.gateways && `on ${match.gateways.join(" or ")}`];
  return [path, ...others, ...(match.conditions ?? [])].filter(Boolean).join(", ") || "anything";
}

function describeBackend(backend, route, total) {
  const service = servicesByHost.get(backend.host);
  const share = total ? Number(((100 * backend.weight) / total).toFixed(2)) : 0;
  return [
    (route.backends.length > 1 || !total) && element("strong", `${share}% `),
    service ? link("object", service.object, backend.host) : code(backend.host),
    backend.port && ` port ${backend.port}`,
    backend.subset && ` subset ${backend.subset}`,
  ];
}

function outcome(route) {
  if (route.answer) return code(route.answer);
  if (route.delegate === WITHHELD) return code(WITHHELD);
  if (route.delegate) {
    const isRead = routingsNamed(route.delegate).length > 0;
    return ["the routes of ", link("object", route.delegate), !isRead && ", which was not read"];
  }
  const total = route.backends.reduce((sum, backend) => sum + backend.weight, 0);
  return [
    route.backends.length ? list(route.backends, (it) => describeBackend(it, route, total)) : "no backend",
    lines((route.effects ?? []).map((effect) => faint(effect))),
  ];
}

function timeout(route) {
  if (route.protocol !== "http" || !route.backends.length) return faint("does not apply");
  return route.timeout ? code(route.timeout) : badge("warn", "none");
}

export function routesTable(own, ifEmpty) {
  const rows = own.flatMap((routing) => routing.routes.map((route) => ({ routing, route })));
  const cells = ({ routing, route }) => [
    [link("object", route.object), " ", code(route.name), route.protocol !== "http" && faint(" ", route.protocol)],
    [
      list(routing.parents.some((it) => it.service) ? route.hosts : routing.hosts, hostLink),
      routing.hosts.length
        ? faint("on ", routing.parents.map((it) => it.gateway).join(", ") || "nothing")
        : faint("those of a route that delegates to it"),
    ],
    list(route.matches, describeMatch),
    outcome(route),
    timeout(route),
  ];
  return table(["Route", "Hosts", "Takes", "Goes to", "Timeout"], rows, cells, ifEmpty);
}

function caveats({ place, rivals }) {
  const names = rivals.map((routing) => routing.object).join(", ");
  const rule = place.gateway === "mesh" ? "A caller uses only one of them" : "The oldest of them wins";
  const isOrderKnown = place.gateway !== "mesh" && new Set(rivals.map((it) => it.created)).size === rivals.length;
  return [
    place.isUnknown && "That Gateway is not among the objects that were read, so this may serve nothing.",
    place.api === "ingress" && "This holds if Istio serves that class. An Ingress's default backend is not shown.",
    rivals.length > 1 && `These compete: ${names}. ${rule}${isOrderKnown ? "" : ", and which cannot be told here"}.`,
  ];
}

function placeHeading({ api, gateway, listener, protocol }) {
  const title =
    gateway === "mesh" ? "Within the mesh" : `${api === "ingress" ? "Ingress class" : "Gateway"} ${gateway}`;
  return element(
    "h2",
    title,
    listener ? `, port ${listener.port} (${listener.protocol})` : `, for ${protocol.toUpperCase()}`,
  );
}

function unmatched({ gateway, protocol }) {
  if (protocol !== "http") return "None of these routes takes any other connection.";
  if (gateway !== "mesh") return "No route of this host takes any other request, so the answer is 404.";
  return "Any other request gets a 404, or goes straight to the host if none of its routes is for that caller and port.";
}

function describeAnswer(found) {
  const { place, steps, certain } = found;
  const last = steps.length > 1 ? "Otherwise" : "Always";
  const cells = (step) => [
    step === certain ? element("strong", last) : ["If ", code(step.conditions.join(", and "))],
    [outcome(step.route), lines(step.problems.map((problem) => element("span.deny", problem)))],
    [link("object", step.route.object), " ", code(step.route.name)],
    teamWithContact(step.routing.namespace.team),
    timeout(step.route),
  ];
  return element(
    "section",
    placeHeading(place),
    caveats(found).map((text) => text && element("p.warn", text)),
    table(["When", "Goes to", "Route", "Team", "Timeout"], steps, cells),
    !certain && element("p.card.empty", unmatched(place)),
  );
}

function lookUp(text) {
  const [, host, path] = /^(?:[a-z]+:\/\/)?([^/:?#]*)(?::\d+)?([^?#]*)/i.exec(text.trim());
  const refusal = scopeRefusal(host.toLowerCase(), path || "/");
  if (refusal) {
    const own = routesTable(ownRoutesFor(host.toLowerCase()));
    return [element("p.card.empty", refusal), section("routes", "Your own routes for this host", own)];
  }
  const { redirects, answers, refused } = serving(host.toLowerCase(), path || "/");
  const service = meshNames(host.toLowerCase())
    .map((name) => servicesByHost.get(name))
    .find(Boolean);
  const direct = service && ["No route applies, so it goes straight to ", link("object", service.object), "."];
  const istioGateways = answers.filter((it) => it.place.api === "istio" && it.place.gateway !== "mesh");
  const unserved = (it) => [link("object", it.routing.object), it.gateway, it.refusal];
  return [
    scopeCaveats(host.toLowerCase()).map((text) => element("p.warn", text)),
    drift?.proxies?.some((proxy) => proxy.status === "rejected") &&
      element("p.warn", "A proxy rejects its configuration, so it may serve older routes than these."),
    new Set(istioGateways.map((it) => it.place.gateway)).size > 1 &&
      element("p.warn", "Gateways that select the same pods share their ports, and there the most specific host wins."),
    redirects.map((place) =>
      element("section", placeHeading(place), element("p.card.empty", "It redirects to HTTPS.")),
    ),
    answers.map(describeAnswer),
    !answers.length && !redirects.length && element("p.card.empty", direct || none(`route serves ${host}`)),
    section("unserved", "Routes for this host that are not served", table(["Object", "On", "Why"], refused, unserved)),
  ];
}

export function routeView(text = "") {
  const input = Object.assign(element("input"), { id: "url", value: text, placeholder: "shop.example.com/checkout" });
  const go = () => {
    location.hash = address("route", input.value);
  };
  input.onkeydown = (event) => {
    if (event.key === "Enter") go();
  };
  const form = element("div.form", element("label", "Host and path", input), button("Look up", go));
  const all = () => section("routes", "All routes", routesTable(routings, none("routes")));
  return [text ? `What serves ${text}` : "What serves a host and path", form, text ? lookUp(text) : all()];
}
