// Shows the view that the address names, such as `#team=shop`.

import { attentionView, findingsView } from "./attention.js";
import { servicesView } from "./callers.js";
import { claimsView, claimView } from "./claims.js";
import { exceptionView, ruleView } from "./documents.js";
import { address, element } from "./dom.js";
import { routeView } from "./lookup.js";
import { data } from "./model.js";
import { loopView, objectsView, objectView } from "./objects.js";
import { leavePlace, resumePlace } from "./place.js";
import { searchView } from "./search.js";
import { teamsView, teamView } from "./teams.js";

/** Each takes the address's value, and gives a title and then content, or `null` if there is no such thing. */
const VIEWS = new Map([
  ["attention", attentionView],
  ["findings", findingsView],
  ["tenants", teamsView],
  ["team", teamView],
  ["route", routeView],
  ["services", servicesView],
  ["claims", claimsView],
  ["claim", claimView],
  ["exception", exceptionView],
  ["rule", ruleView],
  ["loop", loopView],
  ["objects", objectsView],
  ["object", objectView],
  ["search", searchView],
]);

const searchBox = document.getElementById("search");

function show() {
  const [[name, value] = []] = new URLSearchParams(location.hash.slice(1));
  const view = VIEWS.get(name) ?? attentionView;
  const [title, ...content] = view(value) ?? ["Not in this map", element("p.lead", `It has no ${name} ${value}.`)];
  const heading = Object.assign(element("h1", title), { tabIndex: -1 });
  document.querySelector("main").replaceChildren(element("div", heading, content));
  document.title = `${title} · ${data.mesh} · demarc map`;
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = VIEWS.get(tab.hash.slice(1)) === view ? "page" : null;
  }
  const query = name === "search" ? value : "";
  if (searchBox.value.trim() !== query.trim()) searchBox.value = query;
  resumePlace();
  return heading;
}

addEventListener("hashchange", () => show().focus({ preventScroll: true }));

// A search is one entry of the history, however many keys it takes.
searchBox.addEventListener("input", () => {
  const target = searchBox.value.trim() ? address("search", searchBox.value) : address("attention");
  leavePlace();
  history[location.hash.startsWith("#search=") ? "replaceState" : "pushState"](null, "", target);
  show();
});

searchBox.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && searchBox.value.trim()) document.querySelector("main a")?.click();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  }
});

show();
