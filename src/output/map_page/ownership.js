// Looks a field up in the claims' patterns. Which of two claims wins is in the data, as the engine decided it.

import { data } from "./model.js";

/** How much of a field a pattern covers. */
const [COVERS_NONE, COVERS_PART, COVERS_ALL] = [0, 1, 2];

/** A glob of the policy, in which `*` stands for any text and `?` for one character. */
export function fitsPolicyGlob(glob, text) {
  const wildcards = { "*": ".*", "?": "." };
  const source = glob.replace(/\W/g, (character) => wildcards[character] ?? `\\${character}`);
  return new RegExp(`^${source}$`, "s").test(text);
}

function stepCoverage(own, step) {
  if (own.type === "any") return COVERS_ALL;
  if (own.type === "where") {
    if (step.type !== "where" || step.key !== own.key) return COVERS_PART;
    return step.value === own.value ? COVERS_ALL : COVERS_NONE;
  }
  if (step.type === "any") return COVERS_PART;
  if (step.type !== "key") return COVERS_NONE;
  const isMatch = own.type === "glob" ? fitsPolicyGlob(own.glob, step.key) : own.key === step.key;
  return isMatch ? COVERS_ALL : COVERS_NONE;
}

function patternCoverage(pattern, field) {
  const steps = pattern.map((own, depth) => (field[depth] ? stepCoverage(own, field[depth]) : COVERS_PART));
  return Math.min(COVERS_ALL, ...steps);
}

function bestCoverage(patterns, field) {
  return Math.max(COVERS_NONE, ...patterns.map((pattern) => patternCoverage(pattern, field)));
}

/** What a claim says of a field, or `null` if it says nothing. `depth` is that of its closest pattern. */
function standingOf(claim, field) {
  const [covered, excepted, pinned] = [claim.covers, claim.excepts, claim.pins].map((it) => bestCoverage(it, field));
  if (!covered && !pinned) return null;
  const left = Math.max(pinned, Math.min(covered, COVERS_ALL - excepted));
  const met = [...claim.covers, ...claim.pins].filter((pattern) => patternCoverage(pattern, field));
  const depth = Math.max(...met.map((pattern) => Math.min(pattern.length, field.length)));
  return { claim, depth, isExcepted: left === COVERS_NONE, isPartial: left === COVERS_PART };
}

/** Lower is nearer to owning the field. */
function distanceFromOwning({ claim, isExcepted, isOutranked }) {
  if (isExcepted) return 4;
  if (claim.mode === "off") return 3;
  if (isOutranked) return 2;
  return claim.mode === "enforce" ? 0 : 1;
}

/**
 * The standing of each of these claims on a field, the owner's first. `isCertain` says whether a claim is known to
 * match the object in question. Each standing has the `winners` that it yields to, and in `owners` the teams to ask.
 */
export function claimsOnField(claims, field, isCertain = () => false) {
  if (bestCoverage(data.freeFields, field) === COVERS_ALL) return [];
  const all = claims.map((claim) => standingOf(claim, field)).filter(Boolean);
  const holding = new Map(all.filter((it) => !it.isExcepted && it.claim.mode !== "off").map((it) => [it.claim.id, it]));
  for (const standing of all) {
    const yielded = holding.has(standing.claim.id) ? standing.claim.yieldsTo : [];
    standing.winners = yielded
      .filter((it) => it.winsValues && holding.has(it.claim))
      .map((it) => ({
        ...it,
        matchesAll: it.matchesAll || isCertain(holding.get(it.claim).claim),
        takesAll: !holding.get(it.claim).isPartial,
      }));
    standing.isOutranked = standing.winners.some((it) => it.matchesAll && it.takesAll && !it.isHeld);
  }
  for (const standing of all) {
    const winners = standing.winners.map((it) => holding.get(it.claim));
    const holders = holding.has(standing.claim.id) ? [standing, ...winners] : [];
    standing.owners = [...new Set(holders.filter((it) => !it.isOutranked).map((it) => it.claim.owner))];
  }
  return all.sort(
    (a, b) => distanceFromOwning(a) - distanceFromOwning(b) || b.depth - a.depth || a.winners.length - b.winners.length,
  );
}
