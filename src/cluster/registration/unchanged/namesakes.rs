//! A short form for the service accounts that are named after the namespaces they write in, as
//! `flux-system/shop` and `shop/flux` are after `shop` and `shop-pr-*`. Tenants that follow one
//! convention share a test, so each costs only its name, and the API server one lookup.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::teams::{namespaces, subjects};
use crate::cluster::registration::conditions::{all, any, matches_any};
use crate::glob::Glob;
use crate::k8s::names::service_account;
use crate::policy::{Policy, Subject, Team};

/// The part of an account that has the name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Named<'a> {
    /// Any account of the namespace with that name.
    Namespace,
    /// The account with that name, in this namespace.
    AccountIn(&'a str),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Convention<'a> {
    named: Named<'a>,
    /// What follows the name in the tenant's namespaces, as globs.
    endings: Vec<&'a str>,
}

/// CEL for such an account in a namespace of its own tenant.
pub fn is_at_home(policy: &Policy, tenants: &[&Team]) -> String {
    let mut conventions: BTreeMap<Convention<'_>, BTreeSet<&str>> = BTreeMap::new();
    for tenant in tenants {
        let homes: Vec<&Glob> = namespaces(&[tenant]);
        for (named, name) in accounts(policy, tenant) {
            let endings: Vec<&str> = homes
                .iter()
                .filter_map(|home| home.as_str().strip_prefix(name))
                .collect();
            if !endings.is_empty() {
                let names = conventions
                    .entry(Convention { named, endings })
                    .or_default();
                names.insert(name);
            }
        }
    }
    let is_account: &str = "u.size() == 4 && u[0] == \"system\" && u[1] == \"serviceaccount\"";
    let tests = conventions.iter().map(|(it, names)| follows(it, names));
    format!(
        "[request.userInfo.username.split(\":\")].all(u, {is_account} && {})",
        any(tests)
    )
}

/// The tenant's accounts that have no glob in their name.
fn accounts<'a>(policy: &'a Policy, tenant: &'a Team) -> Vec<(Named<'a>, &'a str)> {
    let mut accounts: Vec<(Named<'_>, &str)> = Vec::new();
    for home in namespaces(&[tenant])
        .into_iter()
        .filter(|it| it.is_literal())
    {
        accounts.push((Named::Namespace, home.as_str()));
    }
    for subject in subjects(policy, &[tenant]) {
        if let Subject::User(user) = subject
            && user.is_literal()
            && let Some((namespace, name)) = service_account(user.as_str())
        {
            accounts.push((Named::AccountIn(namespace), name));
        }
    }
    accounts
}

/// CEL in which `u` is the writer's name, split at its colons.
fn follows(convention: &Convention<'_>, names: &BTreeSet<&str>) -> String {
    let (is_placed, name): (String, &str) = match convention.named {
        Named::Namespace => ("true".to_owned(), "u[2]"),
        Named::AccountIn(namespace) => (format!("u[2] == {}", json!(namespace)), "u[3]"),
    };
    let endings: Vec<Glob> = convention.endings.iter().map(|it| Glob::new(it)).collect();
    all([
        is_placed,
        format!("{name} in {}", json!(names)),
        format!("request.namespace.startsWith({name})"),
        matches_any(
            &format!("request.namespace.substring({name}.size())"),
            &endings,
        ),
    ])
}
