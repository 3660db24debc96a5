// Indexes of the page's data. Nothing in this folder knows the document, so it also runs without a browser.

function byObject(items) {
  return new Map(items.map((item) => [item.object, item]));
}

export function indexMesh(data) {
  const namespaces = new Map(data.namespaces.map((namespace) => [namespace.name, namespace]));
  const all = (list) => data.namespaces.flatMap((it) => it[list].map((item) => Object.assign(item, { namespace: it })));
  // What a cluster stores has been admitted, whatever demarc would say of it now.
  const denials = data.source === "cluster" ? [] : data.findings.filter((finding) => finding.action === "deny");
  const routings = all("routing");
  return {
    ...data.traffic,
    only: data.only,
    grantedNamespaces: data.tenants.flatMap((tenant) => tenant.namespaces),
    trustDomain: data.trustDomain,
    clusterDomain: data.clusterDomain,
    root: namespaces.get(data.rootNamespace),
    namespaces,
    routings,
    routingsByObject: byObject(routings),
    policies: byObject(all("authorization")),
    sidecars: byObject(all("sidecars")),
    services: new Map(all("services").map((service) => [service.host, service])),
    denials: byObject(denials),
    destinations: new Map(Object.entries(data.traffic.destinations)),
    merged: new Map(Object.entries(data.traffic.merged)),
    automata: new Map(Object.entries(data.traffic.automata)),
  };
}
