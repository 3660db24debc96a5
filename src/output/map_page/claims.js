// The views of claims: who owns what.

import { entriesTable } from "./attention.js";
import { exceptionsTable } from "./documents.js";
import { badge, element, faint, lines, link } from "./dom.js";
import { claimsNamed, data, teamsNamed } from "./model.js";
import { facts, list, none, section, table, teamWithContact } from "./widgets.js";

export function modeOfClaim(mode = "enforce") {
  return mode === "enforce" ? badge("declared", "enforced") : badge("warn", `not enforced: ${mode}`);
}

function describeWinner({ claim, winsValues, matchesAll, takesAll, isHeld }) {
  const extent = winsValues ? !takesAll && " where both cover a value" : " on the lifecycle";
  return [
    element("span.warn", "yields to "),
    link("claim", claim),
    ` of ${claimsNamed(claim)[0].owner}`,
    extent,
    !matchesAll && ", on the objects that both match",
    isHeld && ", if that team has set the value",
  ];
}

/** All that keeps a claim from holding as it reads. `winners` are the claims that it yields to. */
export function claimLimits(claim, winners = claim.yieldsTo) {
  const lifted = (name) => [faint("can be lifted by "), link("exception", name)];
  return [
    lines(claim.limits.map((limit) => faint(limit))),
    winners.length > 0 && list(winners, describeWinner),
    claim.exceptions.length > 0 && list(claim.exceptions, lifted),
  ];
}

export const whatItOwns = (claim) => [claim.owns, faint(" of ", claim.objects)];

export function claimsTable(shown, ifEmpty) {
  const cells = (it) => [
    link("claim", it.id),
    teamWithContact(it.owner),
    [whatItOwns(it), claimLimits(it)],
    modeOfClaim(it.mode),
  ];
  return table(["Claim", "Owner", "Owns", "Mode"], shown, cells, ifEmpty);
}

/** Each claim yields only to those that are on the object too. */
export function claimsOnObject(entry) {
  const onObject = (claim) => {
    const winners = claim.yieldsTo.filter((it) => entry.claims.includes(it.claim));
    return { ...claim, yieldsTo: winners.map((it) => ({ ...it, matchesAll: true })) };
  };
  return claimsTable(entry.claims.flatMap((id) => claimsNamed(id)).map(onObject));
}

export function claimsView() {
  const lead = "Where enforced claims overlap, the team that comes first in the order of precedence owns the value.";
  return [
    "Who owns what",
    element("p.lead", lead),
    claimsTable(data.claims),
    section("exceptions", "Exceptions", exceptionsTable(data.exceptions)),
  ];
}

export function claimView(id) {
  const [claim] = claimsNamed(id);
  if (!claim) return null;
  const enforced = claim.restores ? "is put back" : "is refused";
  const entries = data.objects.filter((entry) => entry.claims.includes(id));
  const tenants = claim.tenants?.length ? list(claim.tenants, (name) => link("team", name)) : "none";
  return [
    `Claim ${id}`,
    facts([
      ["Owner", teamWithContact(claim.owner)],
      ["Repository", teamsNamed(claim.owner)[0]?.repository],
      ["Owns", claim.owns],
      ["Of", claim.objects],
      ["Mode", modeOfClaim(claim.mode)],
      ["Limits", claimLimits(claim)],
      [
        "Another's change",
        claim.mode === "enforce" ? enforced : "is admitted, unless another claim or rule refuses it",
      ],
      ["Tenants", claim.tenants ? tenants : "all"],
    ]),
    section("objects", "Objects that it matches", entriesTable(entries, none("listed object matches it"))),
  ];
}
