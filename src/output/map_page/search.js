"use strict";

const search = document.getElementById("search");
const matches = document.getElementById("matches");
const MOST_UNFOLDED = 20;

// With spaces between the pieces, so that a word cannot match across two cells.
function textOf(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const pieces = [];
  while (walker.nextNode()) pieces.push(walker.currentNode.data);
  return pieces.join(" ").toLowerCase();
}

const index = (selector) => Array.from(document.querySelectorAll(selector), (element) => [element, textOf(element)]);
const items = index(".item");
const edges = index(".edge");
const columns = { caller: document.querySelectorAll(".caller"), service: document.querySelectorAll(".service") };
const graph = document.querySelector("svg");
const rowHeight = graph && graph.viewBox.baseVal.height / Math.max(columns.caller.length, columns.service.length);
let unfolded = [];

// Closes the gaps between the nodes that are left, so that both ends of an edge are in view.
function layOut(shown) {
  const sides = ["caller", "service"];
  const kept = sides.map((side) => new Set(shown.map((edge) => Number(edge.dataset[side]))));
  const height = rowHeight * Math.max(...kept.map((rows) => rows.size));
  const [callers, services] = sides.map((side, column) => {
    let place = 0;
    return Array.from(columns[side], (node, row) => {
      if (node.toggleAttribute("hidden", !kept[column].has(row))) return null;
      const y = (height * (place++ + 0.5)) / kept[column].size;
      node.setAttribute("transform", `translate(0 ${y})`);
      return y;
    });
  });
  const left = columns.caller[0].querySelector("rect").width.baseVal.value;
  const right = columns.service[0].querySelector("rect").x.baseVal.value;
  const bend = (left + right) / 2;
  for (const edge of shown) {
    const [from, to] = [callers[edge.dataset.caller], services[edge.dataset.service]];
    edge.setAttribute("d", `M${left} ${from}C${bend} ${from} ${bend} ${to} ${right} ${to}m-7 -4l7 4l-7 4`);
  }
  graph.viewBox.baseVal.height = height;
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const isMatch = (text) => words.every((word) => text.includes(word));
  for (const [element, text] of [...items, ...edges]) element.toggleAttribute("hidden", !isMatch(text));
  const calls = Array.from(document.querySelectorAll(".edge:not([hidden])"));
  if (calls.length) layOut(calls);

  const found = words.length ? items.map(([element]) => element).filter((element) => !element.hidden) : [];
  for (const details of unfolded) details.open = false;
  unfolded = found.slice(0, MOST_UNFOLDED).flatMap((element) => element.closest("details:not([open])") ?? []);
  for (const details of unfolded) details.open = true;

  for (const section of document.querySelectorAll("section")) {
    section.hidden = words.length > 0 && !section.querySelector(".item:not([hidden]), .edge:not([hidden])");
  }
  document.getElementById("totals").hidden = words.length > 0;
  const count = found.length + calls.length;
  matches.value = words.length ? `${count} ${count === 1 ? "match" : "matches"}` : "";
}

search.addEventListener("input", filter);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
