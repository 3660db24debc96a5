//! Finds an example of an object that two claims both match.

use crate::glob::Glob;
use crate::k8s::{Kind, ObjectRef, kinds};
use crate::policy::claim::Claim;
use crate::policy::compiled::Policy;
use crate::policy::matcher::{Matcher, accepted, or_any};
use crate::policy::platform_zone::ISTIO_CONFIG_MAPS;

fn in_namespace<'a>(kind: Kind<'a>, namespace: &'a str, name: &'a str) -> ObjectRef<'a> {
    ObjectRef::new(
        kind,
        if kind.is_cluster_scoped() && kind != kinds::NAMESPACE {
            ""
        } else {
            namespace
        },
        name,
    )
}

fn shared_names<'a>(ours: &'a [Glob], theirs: &'a [Glob]) -> impl Iterator<Item = String> + 'a {
    ours.iter()
        .flat_map(move |a| theirs.iter().filter_map(move |b| a.overlap(b)))
}

pub fn shared_object(a: &Claim, b: &Claim) -> Option<String> {
    let a = &a.objects;
    let b = &b.objects;
    let selector = [a.selector.as_slice(), &b.selector].concat();
    if !selector.iter().all(|requirement| {
        accepted(&selector, &selector, &requirement.key)
            .next()
            .is_some()
    }) {
        return None;
    }
    let is_in =
        |matcher: &Matcher, kind: &String| matcher.kinds.is_empty() || matcher.kinds.contains(kind);
    let mut kinds: Vec<&str> = a
        .kinds
        .iter()
        .chain(&b.kinds)
        .filter(|kind| is_in(a, kind) && is_in(b, kind))
        .map(String::as_str)
        .collect();
    kinds.extend((a.kinds.is_empty() && b.kinds.is_empty()).then_some("ConfigMap"));

    let namespaces = common_names(&a.namespaces, &b.namespaces);
    let names = common_names(&a.names, &b.names);
    let namespace = namespaces.first()?;
    let name = names.first()?;
    kinds.into_iter().map(Kind::parse).find_map(|kind| {
        if kind != kinds::NAMESPACE {
            return Some(in_namespace(kind, namespace, name).to_string());
        }
        let name = namespace_for_both(a, b, namespaces.iter().chain(&names), name)?;
        Some(
            ObjectRef {
                kind,
                namespace: None,
                name,
            }
            .to_string(),
        )
    })
}

/// The parts of the platform zone that a claim reaches into, each with an example.
pub(super) fn zone_objects<'p>(
    policy: &'p Policy,
    claim: &Claim,
    tenants_near: &dyn Fn(&[Glob]) -> Vec<Glob>,
) -> Vec<(&'p Claim, String)> {
    let objects = &claim.objects;
    let mut found: Vec<(&Claim, String)> = Vec::new();
    let named: Vec<Kind> = objects.kinds.iter().map(|kind| Kind::parse(kind)).collect();
    for kind in if named.is_empty() {
        vec![kinds::NAMESPACE, kinds::SIDECAR]
    } else {
        named
    } {
        let is_by_name = kind == kinds::NAMESPACE && !objects.names.is_empty();
        let wanted = or_any(if is_by_name {
            &objects.names
        } else {
            &objects.namespaces
        });
        let mut zones = policy.platform_namespaces.clone();
        if kind == kinds::NAMESPACE || kind.is_platform_only() {
            zones.extend(tenants_near(&wanted));
        }
        zones.push(Glob::new("*"));
        let examples: Vec<Glob> = ["*"]
            .into_iter()
            .chain(ISTIO_CONFIG_MAPS)
            .map(Glob::new)
            .collect();
        let names: Vec<String> = shared_names(&examples, &or_any(&objects.names)).collect();
        for namespace in shared_names(&zones, &wanted) {
            for name in if kind == kinds::NAMESPACE {
                std::slice::from_ref(&namespace)
            } else {
                &names
            } {
                let target = in_namespace(kind, &namespace, name);
                for zone in policy.zone_claims(target) {
                    if objects.names(target)
                        && found.iter().all(|(known, _)| known.zone != zone.zone)
                    {
                        found.push((zone, target.to_string()));
                    }
                }
            }
        }
    }
    found
}

/// Examples of the names that fit both lists, of which an empty one takes any.
fn common_names(ours: &[Glob], theirs: &[Glob]) -> Vec<String> {
    shared_names(&or_any(ours), &or_any(theirs)).collect()
}

/// The name of a Namespace that both match. It is in itself, so one name has to fit both lists of
/// both. If no example does, but another name could, `fallback` stands for that.
fn namespace_for_both<'n>(
    a: &Matcher,
    b: &Matcher,
    mut examples: impl Iterator<Item = &'n String>,
    fallback: &'n String,
) -> Option<&'n String> {
    let lists = [&a.namespaces, &b.namespaces, &a.names, &b.names];
    let can_meet = !common_names(&a.namespaces, &b.names).is_empty()
        && !common_names(&a.names, &b.namespaces).is_empty();
    examples
        .find(|name| lists.iter().all(|list| fits(list, name)))
        .or(can_meet.then_some(fallback))
}

fn fits(globs: &[Glob], name: &str) -> bool {
    globs.is_empty() || globs.iter().any(|glob| glob.matches(name))
}
