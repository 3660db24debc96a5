// A proxy's table of routes for one host, and the entry of it that takes a request.
// An entry is one `match` of one `route` of one `routing`, which is an object with routes.

import { allOf, compare, MAYBE, NO, not, surely, YES } from "./compare.js";
import { headerOf, parameterOf } from "./request.js";

/** A withheld path may have any rank, so it goes first, where it casts doubt on all others. */
const PATH_RANKS = { withheld: 4, exact: 3, segments: 2, regex: 1, any: 1 };
/** What istiod settles when it builds the table. The proxy never sees these conditions. */
const OF_THE_PROXY = ["port", "sourceLabels", "sourceNamespace"];

const testsOf = (match, ...subjects) => (match.tests ?? []).filter((test) => subjects.includes(test.subject));
const withoutSlash = (path) => path.replace(/\/$/, "");

/** Whether the proxy gets a match at all. `place` has its `pods`, the name of its `gateway`, and its `port`. */
function isBuiltFor(match, { pods, gateway, port }) {
  if (testsOf(match, "port").some((test) => test.value !== `${port}`)) return false;
  if (match.gateways) return match.gateways.includes(gateway);
  return (
    testsOf(match, "sourceLabels").every((test) => pods.labels[test.name] === test.value) &&
    testsOf(match, "sourceNamespace").every((test) => pods.namespace === test.value)
  );
}

function isCatchAll(match) {
  const takesEveryPath =
    match.pathType === "any" || (["prefix", "segments"].includes(match.pathType) && match.path === "/");
  return takesEveryPath && (match.tests ?? []).every((test) => OF_THE_PROXY.includes(test.subject));
}

/** The Gateway API's order, as Istio has it. Zero means that the older object goes first. */
function byRank({ match: a }, { match: b }) {
  const keys = (match) => [
    PATH_RANKS[match.pathType],
    (match.pathType === "segments" ? withoutSlash(match.path) || "/" : match.path).length,
    ...["method", "headers", "queryParams"].map((subject) => testsOf(match, subject).length),
  ];
  const [first, second] = [keys(a), keys(b)];
  return first.map((key, index) => second[index] - key).find(Boolean) ?? 0;
}

/** The entries of a group of objects, which come oldest first. Istio drops whatever follows a catch-all. */
export function entriesOf(mesh, group, place) {
  const entries = [];
  for (const routing of group.objects.map((object) => mesh.routingsByObject.get(object))) {
    for (const route of mesh.merged.get(routing.object) ?? routing.routes) {
      const matches = route.protocol === "http" ? route.matches.filter((match) => isBuiltFor(match, place)) : [];
      // The routes of a delegate that was not read may be narrower than the match that leads to them.
      for (const match of matches)
        entries.push({ group, routing, route, match, isLast: !route.delegate && isCatchAll(match) });
    }
  }
  if (entries[0]?.routing.api === "gateway") entries.sort(byRank);
  const last = entries.find((entry) => entry.isLast);
  const isKept = (entry, index) => !last || index <= entries.indexOf(last) || (entry.isLast && isRival(last, entry));
  return entries.filter(isKept);
}

/** One table from several groups, with the catch-all routes at its end. */
export function tableOf(lists) {
  const entries = lists.flat();
  return [...entries.filter((entry) => !entry.isLast), ...entries.filter((entry) => entry.isLast)];
}

/** Whether only the ages of two entries' objects order them, and those ages are not known to differ. */
function isRival(first, second) {
  if (first.routing === second.routing || first.isLast !== second.isLast) return false;
  if (first.group !== second.group) return first.group.tier === second.group.tier;
  return byRank(first, second) === 0 && first.routing.age === second.routing.age;
}

function pathMatches(mesh, { pathType, path, ignoresCase }, requested) {
  if (pathType === "any") return YES;
  if (pathType === "segments") return surely(`${requested}/`.startsWith(`${withoutSlash(path)}/`));
  const fold = (text) => (ignoresCase && pathType !== "regex" ? text.toLowerCase() : text);
  if (pathType === "withheld") return fold(requested).startsWith(fold(path)) ? MAYBE : NO;
  return compare(mesh, { comparison: pathType, value: fold(path) }, fold(requested));
}

function conditionHolds(mesh, test, request) {
  switch (test.subject) {
    case "headers":
      return compare(mesh, test, headerOf(request, test.name));
    case "withoutHeaders": {
      const value = headerOf(request, test.name);
      return not(compare(mesh, test, value === null && test.comparison !== "present" ? "" : value));
    }
    case "queryParams":
      return compare(mesh, test, parameterOf(request, test.name));
    case "method":
    case "authority":
    case "scheme":
      return compare(mesh, test, request[test.subject]);
    default:
      return OF_THE_PROXY.includes(test.subject) ? YES : MAYBE;
  }
}

function entryMatches(mesh, { match }, request) {
  const conditions = (match.tests ?? []).map((test) => conditionHolds(mesh, test, request));
  return allOf([pathMatches(mesh, match, request.path), ...conditions]);
}

/**
 * The `entry` that takes a request, if any. `candidates` are all that may take it, and `nearMisses` are earlier ones
 * that would with another method or other headers.
 */
export function pickEntry(mesh, table, request) {
  const results = table.map((entry) => entryMatches(mesh, entry, request));
  const position = results.findIndex((result, index) => result === YES && !table[index].route.delegate);
  const entry = table[position];
  const before = entry ? table.slice(0, position) : table;
  const unsure = before.filter((_, index) => results[index] !== NO);
  const rivals = entry
    ? table.filter((it, index) => index > position && results[index] !== NO && isRival(entry, it))
    : [];
  const doubts = unsure.map(({ route }) =>
    route.delegate
      ? `${route.object} delegates to ${route.delegate}, whose routes are not on this page.`
      : `The page cannot tell whether the request meets the match of ${route.object} ${route.name}.`,
  );
  if (rivals.length) {
    const names = new Set([entry, ...rivals].map((it) => it.routing.object));
    doubts.push(`${[...names].join(" and ")} each take it. The oldest wins, and which that is cannot be told here.`);
  }
  const candidates = [...unsure, ...(entry ? [entry] : []), ...rivals];
  const otherwise = { ...request, method: undefined, headers: undefined };
  const nearMisses = before.filter((it, index) => results[index] === NO && entryMatches(mesh, it, otherwise) !== NO);
  return { entry, candidates, nearMisses, table, doubts };
}
