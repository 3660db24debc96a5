// The page's data, and indexes of it.

export const data = JSON.parse(document.getElementById("map-data").textContent);
/** Only the exporter's page has it. */
export const drift = JSON.parse(document.getElementById("drift-data")?.textContent ?? "null");

for (const [position, entry] of data.objects.entries()) Object.assign(entry, data.entryDetails[position]);
for (const [position, finding] of data.findings.entries()) finding.ask = data.findingTeams[position];

/** On a tenant's page, this stands for a value of another team's. */
export const WITHHELD = "(withheld)";

/** Returns a function from a key to the items that have it. */
export function indexBy(items, keysOf) {
  const groups = new Map();
  for (const item of items) {
    for (const key of [keysOf(item)].flat()) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(item);
    }
  }
  return (key) => groups.get(key) ?? [];
}

function ofAllNamespaces(list) {
  return data.namespaces.flatMap((namespace) => namespace[list].map((item) => Object.assign(item, { namespace })));
}

export const routings = ofAllNamespaces("routing");
export const policies = ofAllNamespaces("authorization");
export const services = ofAllNamespaces("services");
export const workloads = ofAllNamespaces("workloads");

export const teamsNamed = indexBy(data.precedence, (team) => team.name);
export const claimsNamed = indexBy(data.claims, (claim) => claim.id);
export const entriesNamed = indexBy(data.objects, (entry) => entry.object);
export const routingsNamed = indexBy(routings, (routing) => routing.object);
export const namespacesOf = indexBy(data.namespaces, (namespace) => namespace.team);
/** The findings that a team is to be asked about, and those in its zone. */
export const findingsOf = indexBy(data.findings, (finding) => [...new Set([...finding.ask, finding.tenant])]);
export const rootNamespace = data.namespaces.find((namespace) => namespace.name === data.rootNamespace);

export const isComplete = !data.errors.length && !data.unreadTeams.length;
export const concerns = (item, tenant) => item.tenants?.includes(tenant) ?? true;

/** Whom to ask about an object. One that the map does not list has no writer but the team of its zone. */
export function teamsToAsk(object, zone) {
  const teams = entriesNamed(object).flatMap((entry) => entry.ask);
  return teams.length ? [...new Set(teams)] : [zone].filter(Boolean);
}

/** The teams that write an object or own a part of it. */
export function teamsOf(entry) {
  const owners = [entry.lifecycle, ...entry.fields.map((field) => field.owner)].map((owner) => owner?.team);
  return [...new Set([...entry.ask, ...owners, entry.zone])].filter(Boolean);
}
