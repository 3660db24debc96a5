// Finds teams, claims, hosts, loops and objects, the closest first, and says whom to ask about each.

import { claimLimits, modeOfClaim, whatItOwns } from "./claims.js";
import { badge, code, counted, element, faint, link } from "./dom.js";
import { claimsNamed, data, drift, entriesNamed, routings, services, teamsToAsk, workloads } from "./model.js";
import { claimsOnField, fitsPolicyGlob } from "./ownership.js";
import { fieldSteps, keyStep, readQuery } from "./query.js";
import { none, table, teamsWithContacts } from "./widgets.js";

/** How a result was found, the closest first. */
const FOUND = { url: 0, fieldOfTarget: 1, name: 2, field: 3, value: 4, grant: 5, words: 6, guess: 20 };

const ANY_OBJECT = "Each claim holds only for the objects that it names. To ask about one, put KIND/NAME first.";

let searchIndex;

function describeClaim(claim, winners) {
  const mode = claim.mode !== "enforce" && [" ", modeOfClaim(claim.mode)];
  return [whatItOwns(claim), mode, claimLimits(claim, winners)];
}

/** The kind, namespace and name in `KIND NAMESPACE/NAME` or `KIND NAME`. */
function identityOf(object) {
  const [, kind, namespace, name] = /^(\S+) (?:([^/]*)\/)?(.*)$/s.exec(object) ?? [];
  return { kind, namespace, name: name?.toLowerCase() };
}

function claimItem(claim) {
  const winners = claim.yieldsTo.filter((it) => it.matchesAll && it.takesAll && !it.isHeld);
  const owners = winners.length ? winners.map((it) => claimsNamed(it.claim)[0].owner) : [claim.owner];
  return { kind: "Claim", view: "claim", name: claim.id, ask: [...new Set(owners)], note: () => describeClaim(claim) };
}

/** In the order in which equal matches are listed. */
function searchable() {
  const found = new Map();
  const add = (item, words = []) => {
    const id = `${item.view} ${item.name}`;
    const folded = item.name.toLowerCase();
    if (!found.has(id)) found.set(id, { ...item, folded, text: folded, aliases: [] });
    found.get(id).text += ` ${words.flat().join(" ").toLowerCase()}`;
    return found.get(id);
  };
  const addTeam = (name, kind, words) => add({ kind, view: "team", name, ask: [name] }, words);
  const addObject = (name, zone, words) =>
    add({ kind: "Object", view: "object", name, ask: teamsToAsk(name, zone), identity: identityOf(name) }, words);
  const addLoop = (name, team) =>
    add({ kind: "Loop", view: "loop", name, ask: team ? [team] : [], identity: identityOf(name) });
  const addDocument = (kind, view, { name, text }) =>
    add({ kind, view, name, ask: [data.platform], note: () => text }, [text]);

  for (const it of data.precedence) addTeam(it.name, it.isTenant ? "Tenant" : "Authority", [it.contact, it.repository]);
  for (const it of data.grants)
    addTeam(
      it.tenant,
      "Tenant",
      it.lists.map(([, text]) => text),
    );
  for (const it of data.inputs) addTeam(it.team, "Tenant", [it.path]);
  for (const it of data.claims) add(claimItem(it), [it.owns, it.objects]);
  for (const it of data.exceptions) addDocument("Exception", "exception", it);
  for (const it of data.rules) addDocument("Rule", "rule", it);
  for (const { object, hosts, namespace } of routings) {
    for (const name of hosts.filter((it) => !it.includes("*"))) {
      const host = add({ kind: "Host", view: "route", name, ask: [] });
      host.ask = [...new Set([...host.ask, ...teamsToAsk(object, namespace.team)])];
    }
  }
  for (const it of data.loops) addLoop(it.name, it.team);
  for (const it of drift?.loops ?? []) addLoop(it.loop);
  for (const it of data.objects) {
    const fields = it.fields.map((field) => [field.path, field.value].join(" "));
    addObject(it.object, it.zone, [fields, it.declaredBy.map((by) => (data.source === "cluster" ? by.through : ""))]);
  }
  for (const it of workloads) addObject(it.object, it.namespace.team);
  for (const it of services) {
    const short = `${it.name}.${it.namespace.name}`;
    addObject(it.object, it.namespace.team).aliases = [short, `${short}.svc`, `${short}.svc.${data.clusterDomain}`];
  }
  for (const it of data.findings) addObject(it.object, it.ask[0], [it.rule, it.path, it.message]);
  for (const it of drift?.objects ?? []) addObject(it.object, it.teams[0] ?? it.tenant, [it.status]);
  return found;
}

function isTarget({ identity, name: object }, { kinds, name, namespace }) {
  if (!identity || (name && name !== identity.name)) return false;
  if (namespace && identity.namespace && namespace !== identity.namespace) return false;
  const groups = entriesNamed(object).map((entry) => entry.group);
  return kinds.some((kind) => kind.name === identity.kind && (!groups.length || groups.includes(kind.group)));
}

/** `undefined` is no match. */
function rankByName(item, { folded: query, target, key, url }) {
  const { folded, text, aliases } = item;
  if (folded === query || (url && aliases.includes(url.host))) return FOUND.name;
  if (target && !key && isTarget(item, target)) return target.name ? FOUND.name : FOUND.grant;
  const words = query.split(/\s+/);
  if (!words.every((word) => text.includes(word))) return undefined;
  const parts = folded.split(/[\s/]/);
  const closeness = [
    parts.at(-1) === query,
    words.every((word) => parts.includes(word)),
    words.every((word) => parts.some((part) => part.startsWith(word))),
    words.every((word) => folded.includes(word)),
    true,
  ];
  return FOUND.words + closeness.indexOf(true);
}

/** The team that is granted a namespace, whether or not the map holds that namespace. */
function resultsByNamespace({ folded, target, url }) {
  const labels = url?.host.replace(`.svc.${data.clusterDomain}`, ".svc").split(".");
  const ofService = labels?.length === 3 && labels[2] === "svc" ? labels[1] : undefined;
  const isNamespace = target?.kinds.some((kind) => kind.name === "Namespace");
  const namespace = (isNamespace ? target.name : target?.namespace) ?? ofService ?? folded;
  if (!/^[a-z\d-]+$/.test(namespace)) return [];
  const zones = [...data.tenants, { name: data.platform, namespaces: data.platformNamespaces }];
  return zones.flatMap(({ name, namespaces }) => {
    const glob = namespaces.find((it) => fitsPolicyGlob(it, namespace));
    const note = () => [faint("has the namespaces "), code(glob)];
    return glob ? [{ ...searchIndex.get(`team ${name}`), rank: FOUND.grant, note }] : [];
  });
}

/** Whether a claim's `match`, apart from its selector, can take in the objects that a query names. */
function mayMatchTarget({ scope }, { kinds, name, namespace }) {
  const takes = (globs, text) => !text || !globs.length || globs.some((glob) => fitsPolicyGlob(glob, text));
  const takesKind = (kind) =>
    (!scope.kinds.length || scope.kinds.includes(kind.group ? `${kind.name}.${kind.group}` : kind.name)) &&
    takes(scope.namespaces, kind.name === "Namespace" ? name : namespace);
  return scope && kinds.some(takesKind) && takes(scope.names, name);
}

function shareKind(a, b) {
  const [ours, theirs] = [a, b].map((claim) => claim.scope?.kinds ?? []);
  return !ours.length || !theirs.length || ours.some((kind) => theirs.includes(kind));
}

/** The fields that a query can mean, each with the claims that may be on it. A key alone is wherever a claim names it. */
function fieldsMeant({ key, field, target }, claims) {
  const meant = [];
  const isPath = field && (target || field.length > 1) && !/^[^[]*\//.test(key);
  const isNamed = (steps, depth) => claimsOnField(claims, steps).some((it) => it.depth >= depth);
  if (isPath && isNamed(field, 1)) meant.push({ field, claims });
  for (const map of ["labels", "annotations"]) {
    const mark = ["metadata", map, key].map(keyStep);
    if (/^[\w./-]+$/.test(key) && isNamed(mark, mark.length)) meant.push({ field: mark, claims });
  }
  const seen = new Set();
  for (const claim of claims) {
    for (const pattern of [...claim.covers, ...claim.excepts].filter((it) => it.at(-1)?.key === key)) {
      const id = JSON.stringify([pattern, claim.scope?.kinds]);
      if (!seen.has(id)) meant.push({ field: pattern, claims: claims.filter((it) => shareKind(it, claim)) });
      seen.add(id);
    }
  }
  if (target && field && !meant.length) meant.push({ field: isPath ? field : [keyStep(key)], claims });
  return meant;
}

function standingResult({ claim, owners, winners, isExcepted, isPartial }, rank) {
  const extent = isExcepted ? "leaves this field out" : isPartial && "covers a part of this field";
  const note = () => [extent && [badge("warn", extent), " "], describeClaim(claim, winners)];
  return { ...claimItem(claim), rank, ask: owners, note };
}

/** The standings of the claims on an object of the map, on each field that a query can mean. */
function standingsOnEntry(query, entry) {
  const isOnIt = (it) => entry.claims.includes(it.id) || (it.mode === "off" && mayMatchTarget(it, query.target));
  const meant = fieldsMeant(query, data.claims.filter(isOnIt));
  return meant.flatMap((it) => claimsOnField(it.claims, it.field, () => true));
}

/** The same for objects of which only the query tells. A claim with `pins` has a selector, which may not match. */
function standingsByName(query) {
  const { target } = query;
  const claims = target ? data.claims.filter((it) => mayMatchTarget(it, target)) : data.claims;
  const isOne = target?.name && (target.namespace || target.kinds[0].name === "Namespace");
  const isCertain = (claim) => Boolean(isOne) && !claim.pins.length;
  return fieldsMeant(query, claims).flatMap((it) => claimsOnField(it.claims, it.field, isCertain));
}

function resultsByClaim(query, named) {
  const entries = query.target?.name ? named.flatMap((item) => entriesNamed(item.name)) : [];
  const standings = entries.length === 1 ? standingsOnEntry(query, entries[0]) : standingsByName(query);
  // A claim on whole objects covers any field, which is worth saying only of objects that were named.
  const shown = standings.filter((it) => query.target || it.depth > 0);
  const rankOf = ({ owners }) => (query.target && owners.length ? FOUND.fieldOfTarget : FOUND.field);
  return shown.map((it) => standingResult(it, rankOf(it)));
}

/** Whether one of an object's fields is the one that a query names, by its path or by its last key. */
function isFieldMeant({ path, value }, query) {
  if (!path.includes(query.field.at(-1).key ?? "") || (query.value && query.value !== value)) return false;
  const steps = fieldSteps(path);
  return steps?.at(-1).key === query.key || JSON.stringify(steps) === JSON.stringify(query.field);
}

/** What an object has in the label or field that a query names, and whose that is. `null` if it has nothing there. */
function valueResult(entry, query) {
  const [metadata, map, mark] = query.field.map((step) => step.key);
  const label = metadata === "metadata" && map === "labels" ? mark : query.key;
  const field = entry.fields.find((it) => isFieldMeant(it, query));
  if (field) {
    const teams = field.owner ? [field.owner.team] : Object.keys(field.declared);
    return {
      ask: teams.length ? teams : entry.ask,
      note: () => [code(field.path), !field.owner && faint(" is unclaimed")],
    };
  }
  if (!Object.hasOwn(entry.labels, label) || (query.value && query.value !== entry.labels[label])) return null;
  const claims = entry.claims.flatMap((id) => claimsNamed(id));
  const [standing] = claimsOnField(claims, ["metadata", "labels", label].map(keyStep), () => true);
  return {
    ask: standing?.owners.length ? standing.owners : entry.ask,
    note: () => code(`${label}=${entry.labels[label]}`),
  };
}

function resultsByValue(query, named) {
  const results = [];
  for (const item of query.target ? named : searchIndex.values()) {
    const entries = item.view === "object" ? entriesNamed(item.name) : [];
    const found = entries.map((entry) => valueResult(entry, query)).find(Boolean);
    if (found) results.push({ ...item, ...found, rank: query.target ? FOUND.name : FOUND.value });
  }
  return results;
}

/** An object that a query names with a field, and whose that field is. */
function targetResult(query, item) {
  const standings = entriesNamed(item.name).flatMap((entry) => standingsOnEntry(query, entry));
  const owned = standings.find((it) => it.owners.length);
  if (!owned) return { ...item, rank: FOUND.name, note: () => [faint("No claim covers "), code(query.key)] };
  const ask = owned.isPartial ? [...new Set([...owned.owners, ...item.ask])] : owned.owners;
  return { ...item, rank: FOUND.name, ask };
}

/** Which route takes a path, and so whom to ask about it, is for the view of routes to say. */
function resultsByAddress({ url }, typed, others) {
  const host = searchIndex.get(`route ${url.host}`);
  if (host?.folded === typed.toLowerCase()) return [];
  const isService = others.some((it) => it.aliases?.includes(url.host));
  const isSure = url.isUrl || host || (isService && url.path);
  if (!isSure && !url.hasPort && others.length) return [];
  const ask = host && (url.path ?? "/") === "/" ? host.ask : null;
  const note = () => faint("See what serves it");
  return [{ kind: "Address", view: "route", name: typed, ask, note, rank: isSure ? FOUND.url : FOUND.guess }];
}

function resultsFor(typed, query) {
  const items = [...searchIndex.values()];
  const results = [];
  if (query.field) {
    const named = query.target ? items.filter((item) => isTarget(item, query.target)) : [];
    results.push(resultsByClaim(query, named), resultsByValue(query, named));
    if (query.target?.name && !query.value) results.push(named.map((item) => targetResult(query, item)));
  }
  for (const item of items) {
    const rank = rankByName(item, query);
    if (rank !== undefined) results.push({ ...item, rank });
  }
  results.push(resultsByNamespace(query));
  if (query.url) results.push(resultsByAddress(query, typed, results.flat()));
  const closest = new Map();
  for (const result of results.flat().sort((a, b) => a.rank - b.rank)) {
    const id = `${result.view} ${result.name}`;
    if (!closest.has(id)) closest.set(id, result);
  }
  return [...closest.values()];
}

function resultCells({ view, name, kind, ask, note }) {
  return [link(view, name), faint(kind), ask?.length > 0 && teamsWithContacts(ask), note?.()];
}

export function searchView(typed = "") {
  searchIndex ??= searchable();
  const query = readQuery(typed);
  const results = resultsFor(typed.trim(), query);
  const isAboutField = !query.target && results.some((it) => it.rank === FOUND.field);
  return [
    `Search for ${typed.trim()}`,
    Object.assign(element("p.lead", counted(results.length, "result")), { id: "matches", role: "status" }),
    isAboutField && element("p.lead", ANY_OBJECT),
    table(["Name", "Kind", "Whom to ask", "Detail"], results, resultCells, none("match")),
  ];
}
