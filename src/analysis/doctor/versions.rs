//! Whether a Claim's paths hold in every version of its kind. A review has the object in the
//! version that the writer chose.

use std::collections::BTreeSet;

use anyhow::Context;
use serde_json::Value;

use super::report::Problems;
use crate::cluster::Reader;
use crate::k8s::Kind;
use crate::k8s::pattern::{self, Segment};
use crate::policy::{Claim, Policy};
use crate::text::listed;

const CODE: &str = "claim-version";

/// One served version of an API group, with the schemas of its OpenAPI document by name.
struct Version {
    name: String,
    schemas: Value,
}

pub async fn check(reader: &Reader, policy: &Policy, report: &mut Problems) {
    let kinds = Vec::from_iter(policy.claims.kinds.iter().map(|kind| Kind::parse(kind)));
    for group in BTreeSet::from_iter(kinds.iter().map(|kind| kind.group)) {
        let versions = match several_versions(reader, group).await {
            Ok(versions) => versions,
            Err(error) => {
                report.unread(CODE, &format!("the versions of {group}"), &error);
                continue;
            }
        };
        for claim in policy.claims.documents.iter().filter(|it| !it.is_off()) {
            let kinds = claim.objects.kinds.iter().map(|kind| Kind::parse(kind));
            for kind in kinds.filter(|kind| kind.group == group) {
                check_claim(claim, kind, &versions, report);
            }
        }
    }
}

/// The versions of a group, or none if there is only one.
async fn several_versions(reader: &Reader, group: &str) -> anyhow::Result<Vec<Version>> {
    let groups = reader.groups().await?.iter();
    let served = groups.filter(|it| it.name == group && it.versions.len() > 1);
    let mut versions = Vec::new();
    for version in served.flat_map(|it| &it.versions) {
        let name = version.group_version.clone();
        let request = http::Request::get(format!("/openapi/v3/apis/{name}")).body(Vec::new())?;
        let document = reader.client.request::<Value>(request).await;
        let mut document = document.with_context(|| format!("cannot read the schema of {name}"))?;
        let schemas = document.pointer_mut("/components/schemas").map(Value::take);
        versions.push(Version {
            name,
            schemas: schemas.unwrap_or_default(),
        });
    }
    Ok(versions)
}

/// Reports each version that lacks some of the claim's paths, and has no path in their place.
fn check_claim(claim: &Claim, kind: Kind<'_>, versions: &[Version], report: &mut Problems) {
    let mut paths_by_version = Vec::new();
    for version in versions {
        if let Some(schema) = version.schema_of(kind) {
            let known = claim.written().filter(|path| version.has(schema, path));
            let paths = BTreeSet::from_iter(known.map(|path| pattern::describe(path)));
            paths_by_version.push((&version.name, paths));
        }
    }
    for (version, paths) in &paths_by_version {
        let mut others = paths_by_version.iter().map(|(_, other)| other);
        if let Some(more) = others.find(|other| *other != paths && other.is_superset(paths)) {
            let problem = format!(
                "claim {} names {}, which a {} does not have in {version}, so a write in that \
                 version can get round it",
                claim.name,
                listed(more.difference(paths)),
                kind.name
            );
            let cure = "Add the path that the field has there, claim a value above it that every \
                version has, or stop serving that version.";
            report.warn(CODE, problem, cure);
        }
    }
}

impl Version {
    fn schema_of(&self, kind: Kind<'_>) -> Option<&Value> {
        let is_its = |schema: &&Value| {
            let found = schema.pointer("/x-kubernetes-group-version-kind/0");
            found.is_some_and(|it| {
                it.get("kind").is_some_and(|name| name == kind.name)
                    && it.get("group").is_some_and(|group| group == kind.group)
            })
        };
        self.schemas.as_object()?.values().find(is_its)
    }

    /// Whether the schema allows a value at this path.
    fn has(&self, schema: &Value, path: &[Segment]) -> bool {
        let Some((segment, rest)) = path.split_first() else {
            return true;
        };
        let schema = self.resolve(schema);
        let properties = schema.get("properties").and_then(Value::as_object);
        let named = properties.into_iter().flatten().filter_map(|(key, child)| {
            let is_named = !matches!(segment, Segment::Key(_)) || segment.accepts_key(key);
            is_named.then_some(child)
        });
        let unnamed = ["items", "additionalProperties"].map(|key| schema.get(key));
        let mut children = named.chain(unnamed.into_iter().flatten());
        schema.get("x-kubernetes-preserve-unknown-fields") == Some(&Value::Bool(true))
            || children.any(|child| self.has(child, rest))
    }

    /// Follows a reference, which Kubernetes wraps in `allOf` where it has a description.
    fn resolve<'a>(&'a self, schema: &'a Value) -> &'a Value {
        let reference = schema.get("$ref").or(schema.pointer("/allOf/0/$ref"));
        let name = reference.and_then(|it| it.as_str()?.rsplit('/').next());
        name.and_then(|name| self.schemas.get(name))
            .unwrap_or(schema)
    }
}
