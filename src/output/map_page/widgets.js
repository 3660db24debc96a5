// Parts that several views use.

import { badge, button, code, element, faint, lines, link } from "./dom.js";
import { isComplete, teamsNamed } from "./model.js";

const FIRST_SHOWN = 10;
const FURTHER_SHOWN = 100;
const SEVERITY = ["deny", "warn", "patch", "audit"];

/** Fills `holder` with the first items, and returns a button that adds more. */
export function paged(holder, items, draw) {
  const more = button("", () => {
    const first = add(FURTHER_SHOWN);
    first.tabIndex = -1;
    first.focus();
  });
  more.className = "more";
  function add(count) {
    const nodes = items.slice(holder.children.length, holder.children.length + count).map((item) => draw(item));
    holder.append(...nodes);
    const left = items.length - holder.children.length;
    more.textContent = left > FURTHER_SHOWN ? `Show ${FURTHER_SHOWN} of ${left} more` : `Show ${left} more`;
    more.hidden = left === 0;
    return nodes[0];
  }
  add(FIRST_SHOWN);
  return more;
}

export function list(items, draw) {
  const holder = element("div");
  return [holder, paged(holder, items, (item) => element("div", draw(item)))];
}

/** `cells` gives a row's cells. On a narrow screen each stands under the last, with its column's name. */
export function table(head, rows, cells, ifEmpty) {
  if (!rows.length) return ifEmpty && element("p.card.empty", ifEmpty);
  const cell = (content, column) => {
    const node = element("td", element("div", content));
    node.dataset.label = head[column];
    return node;
  };
  const names = head.map((name) => Object.assign(element("th", name), { scope: "col" }));
  const body = element("tbody");
  const more = paged(body, rows, (row) => element("tr", cells(row).map(cell)));
  return element("div.card", element("table", element("thead", element("tr", names)), body), more);
}

/** Left out if it has no content. */
export function section(id, title, content, lead) {
  if (![content].flat(Infinity).some(Boolean)) return null;
  return Object.assign(element("section", element("h2", title), lead && element("p.lead", lead), content), { id });
}

export function facts(pairs) {
  const given = pairs.filter(([, value]) => [value].flat(Infinity).some(Boolean));
  return element(
    "dl.card.facts",
    given.map(([name, value]) => [element("dt", name), element("dd", value)]),
  );
}

/** That there is none is known only if everything was read. */
export function none(what) {
  return isComplete ? `No ${what}.` : `No ${what} in what was read.`;
}

export function teamWithContact(name) {
  if (!name) return faint("no team");
  const [team] = teamsNamed(name);
  return team ? [link("team", name), team.contact && faint(" ", team.contact)] : name;
}

export function teamsWithContacts(names) {
  return names.length ? lines(names.map(teamWithContact)) : faint("no team");
}

export function copyable(text) {
  const block = element("pre", text);
  const copy = button("Copy", async () => {
    getSelection().selectAllChildren(block);
    // The exporter serves plain HTTP, where a browser has only the older way.
    const written = navigator.clipboard?.writeText(text).then(() => true);
    const isCopied = (await written?.catch(() => false)) || document.execCommand("copy");
    copy.textContent = isCopied ? "Copied" : "Selected";
  });
  return element("div.card.copyable", copy, block);
}

export function findingsTable(findings, ifEmpty) {
  const sorted = [...findings].sort((a, b) => SEVERITY.indexOf(a.action) - SEVERITY.indexOf(b.action));
  const cells = (finding) => [
    [badge(finding.action, finding.action), " ", code(finding.rule)],
    [link("object", finding.object), element("div.faint", code(finding.path))],
    teamsWithContacts(finding.ask),
    finding.message,
  ];
  return table(["Finding", "Object", "Whom to ask", "Message"], sorted, cells, ifEmpty);
}
