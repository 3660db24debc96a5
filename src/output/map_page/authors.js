// The mesh that the page's model reads, and who wrote each of its objects.

import { code, element, faint, lines, link } from "./dom.js";
import { data } from "./model.js";
import { indexMesh } from "./traffic/mesh.js";
import { teamWithContact } from "./widgets.js";

export const mesh = indexMesh(data);

const homeOf = (object) => mesh.namespaces.get(object.split(/[ /]/)[1]);

/** The teams whose loops declare an object. Where none does, it is the team of its namespace, and says so. */
export function authorsOf(object) {
  const authors = homeOf(object)?.authors[object] ?? [];
  if (authors.length) return lines(authors.map(teamWithContact));
  return element("div", teamWithContact(homeOf(object)?.team), faint(" (by its namespace)"));
}

export function objectWithAuthors(object) {
  const authors = homeOf(object)?.authors[object] ?? [];
  return [link("object", object), authors.map((team, index) => [index ? " and " : " of ", teamWithContact(team)])];
}

/** What the page cannot tell, and why. */
export function doubtsCard(doubts, title = "This page cannot tell.") {
  const items = [...new Set(doubts)].map((doubt) => element("li", doubt));
  return items.length ? element("div.card.doubts", element("strong.warn", title), element("ul", items)) : null;
}

/** An answer takes every manifest for stored. This says which of those that it rests on would not be. */
export function denialsCard(objects) {
  const denials = [...new Set(objects)].flatMap((object) => mesh.denials.get(object) ?? []);
  const item = (it) => element("li", link("object", it.object), " ", code(it.rule), ": ", it.message);
  const title = "demarc denies an object that this answer depends on. The answer assumes that it is stored.";
  return denials.length
    ? element("div.card.doubts", element("strong.deny", title), element("ul", denials.map(item)))
    : null;
}
