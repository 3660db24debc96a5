// What the exporter's last comparison found.

import { badge, code, element, lines, link } from "./dom.js";
import { data, drift, indexBy, teamsToAsk } from "./model.js";
import { list, section, table, teamsWithContacts, teamWithContact } from "./widgets.js";

const status = (text) => badge({ applied: "declared", rejected: "deny", unknown: "audit" }[text] ?? "warn", text);

export const loopsNamed = indexBy(data.loops, (loop) => loop.name);

/** Those who are overruled, or else those who declare the object. */
export const teamsOfDrifted = (it) => (it.teams.length ? it.teams : teamsToAsk(it.object, it.tenant));

export function loopsTable(loops) {
  const cells = (it) => [
    link("loop", it.loop),
    status(it.status),
    teamWithContact(loopsNamed(it.loop)[0]?.team),
    code(it.applied ?? "nothing"),
    it.detail,
  ];
  return table(["Loop", "Status", "Team", "Applied", "Detail"], loops, cells);
}

export function driftedTable(isShown) {
  const cells = (it) => [
    link("object", it.object),
    status(it.status),
    teamsWithContacts(teamsOfDrifted(it)),
    it.detail,
  ];
  return table(["Object", "Status", "Team", "Detail"], drift?.objects?.filter(isShown) ?? [], cells);
}

export const isDrifted = (it) => it.status !== "unknown";

export function driftSections() {
  if (!drift) return null;
  if (!drift.time) return section("drift", "Drift", element("p.card.empty.deny", `Not known: ${drift.failure}`));
  const clean = drift.proxies ? "Git is in effect." : "No drift was found. The proxies were not asked.";
  const unknown = drift.objects.filter((it) => !isDrifted(it)).length;
  const verdict = element(
    "div.card.empty",
    drift.obstacles.length ? [element("strong.warn", "Git is not in effect."), lines(drift.obstacles)] : clean,
    unknown > 0 && element("div", `Of ${unknown} of the objects, nothing can be told.`),
    list(drift.notes, (note) => note),
  );
  const proxy = (it) => [it.proxy, status(it.status), teamWithContact(it.tenant), it.detail];
  const suspect = (it) => [link("object", it.object), teamsWithContacts(teamsToAsk(it.object, it.tenant)), it.reason];
  const late = drift.loops.filter((it) => it.status !== "applied");
  const isOverruled = (it) => it.status === "overruled";
  return [
    section("drift", "Drift", verdict, `As of ${drift.time}.`),
    section("proxies", "Proxies", table(["Proxy", "Status", "Team", "Detail"], drift.proxies ?? [], proxy)),
    section("suspects", "What may cause a rejection", table(["Object", "Team", "Why"], drift.suspects ?? [], suspect)),
    section("loops", "Loops", loopsTable(late)),
    section("overruled", "Who is being overruled", driftedTable(isOverruled)),
    section(
      "drifted",
      "Objects that are not as in Git",
      driftedTable((it) => isDrifted(it) && !isOverruled(it)),
    ),
  ];
}
