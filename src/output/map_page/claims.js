// The views of claims: who owns what.

import { entriesTable } from "./attention.js";
import { badge, element, faint, link } from "./dom.js";
import { claimsNamed, data, teamsNamed } from "./model.js";
import { facts, list, none, section, table, teamWithContact } from "./widgets.js";

export function modeOfClaim(mode = "enforce") {
  return mode === "enforce" ? badge("declared", "enforced") : badge("warn", `not enforced: ${mode}`);
}

export function claimsTable(shown, ifEmpty) {
  const cells = (it) => [
    link("claim", it.id),
    teamWithContact(it.owner),
    [it.owns, faint(" of ", it.objects)],
    modeOfClaim(it.mode),
  ];
  return table(["Claim", "Owner", "Owns", "Mode"], shown, cells, ifEmpty);
}

export function claimsView() {
  const lead = "Where claims overlap, the team that comes first in the order of precedence owns the value.";
  return ["Who owns what", element("p.lead", lead), claimsTable(data.claims)];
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
      [
        "Another's change",
        claim.mode === "enforce" ? enforced : "is admitted, unless another claim or rule refuses it",
      ],
      ["Tenants", claim.tenants ? tenants : "all"],
    ]),
    section("objects", "Objects that it matches", entriesTable(entries, none("listed object matches it"))),
  ];
}
