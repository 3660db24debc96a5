// Finds teams, claims, hosts and objects, the closest names first.

import { counted, element, faint, link } from "./dom.js";
import { data, routings, services, workloads } from "./model.js";
import { globMatches } from "./traffic/compare.js";
import { none, table, teamWithContact } from "./widgets.js";

let searchIndex;

/** In the order in which equal matches are listed. */
function searchable() {
  const found = new Map();
  const add = (kind, view, name, team, words, keys = []) => {
    const id = `${view} ${name}`;
    if (!found.has(id))
      found.set(id, { kind, view, name, team, keys, folded: name.toLowerCase(), text: name.toLowerCase() });
    found.get(id).text += ` ${words.flat().join(" ").toLowerCase()}`;
  };
  for (const it of data.precedence) {
    add(it.isTenant ? "Tenant" : "Authority", "team", it.name, it.name, [it.contact, it.repository]);
  }
  for (const it of data.grants)
    add(
      "Tenant",
      "team",
      it.tenant,
      it.tenant,
      it.lists.map(([, text]) => text),
    );
  for (const it of data.claims) add("Claim", "claim", it.id, it.owner, [it.owns, it.objects], it.keys);
  for (const { hosts, namespace } of routings) {
    for (const host of hosts.filter((it) => !it.includes("*"))) add("Host", "route", host, namespace.team, []);
  }
  for (const it of data.objects) {
    add(
      "Object",
      "object",
      it.object,
      it.zone,
      it.fields.map((field) => [field.path, field.value].join(" ")),
    );
  }
  for (const it of [...services, ...workloads]) add("Object", "object", it.object, it.namespace.team, []);
  for (const it of data.findings) add("Object", "object", it.object, it.tenant, [it.rule, it.path, it.message]);
  return [...found.values()];
}

/** Lower is better, and -1 is no match. */
function rankOf(item, query, words) {
  const { folded, text, keys } = item;
  const parts = folded.split(/[\s/]/);
  return [
    folded === query,
    keys.some((key) => key !== "*" && globMatches(key.toLowerCase(), query)),
    parts.at(-1) === query,
    words.every((word) => parts.includes(word)),
    words.every((word) => parts.some((part) => part.startsWith(word))),
    words.every((word) => folded.includes(word)),
    words.every((word) => text.includes(word)),
  ].indexOf(true);
}

export function searchView(typed = "") {
  searchIndex ??= searchable();
  const query = typed.trim().toLowerCase();
  const words = query.split(/\s+/);
  const ranked = searchIndex.map((item) => ({ ...item, rank: rankOf(item, query, words) }));
  const results = ranked.filter((it) => it.rank >= 0).sort((a, b) => a.rank - b.rank);
  const cells = (it) => [link(it.view, it.name), faint(it.kind), teamWithContact(it.team)];
  const isAddress = /^\S+\.\S+\/\S*$/.test(query) && !results.length;
  return [
    `Search for ${typed.trim()}`,
    Object.assign(element("p.lead", counted(results.length, "result")), { id: "matches", role: "status" }),
    isAddress && element("p", link("route", typed.trim(), `See what serves ${typed.trim()}`)),
    table(["Name", "Kind", "Whom to ask"], results, cells, none("match")),
  ];
}
