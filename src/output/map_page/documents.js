// The views of Exceptions, and of the platform's own Rules.

import { link } from "./dom.js";
import { data } from "./model.js";
import { facts, list, table, teamWithContact } from "./widgets.js";

export function exceptionsTable(shown) {
  return table(["Exception", "What it does"], shown, (it) => [link("exception", it.name), it.text]);
}

export function rulesTable(shown) {
  return table(["Rule", "What it asks"], shown, (it) => [link("rule", it.name), it.text]);
}

/** On a tenant's page, several documents can have one withheld name. */
function documentView(kind, title, all, name) {
  const named = all.filter((it) => it.name === name);
  const describe = ({ text, tenants }) =>
    facts([
      [title, text],
      ["Tenants", tenants ? tenants.length > 0 && list(tenants, (tenant) => link("team", tenant)) : "all"],
      ["Whom to ask", teamWithContact(data.platform)],
    ]);
  return named.length ? [`${kind} ${name}`, named.map(describe)] : null;
}

export const exceptionView = (name) => documentView("Exception", "What it does", data.exceptions, name);
export const ruleView = (name) => documentView("Rule", "What it asks", data.rules, name);
