//! Changes to Rule documents, and to the modes and parameters of all rules.

use super::change::{Comparison, Doubt, Proof, Verb, Width, is_subset, proved_if, side_effect};
use super::patches;
use crate::engine;
use crate::glob::Glob;
use crate::k8s::Kind;
use crate::policy::installation::SWITCHES;
use crate::policy::{CustomRule, Matcher, Mode, Policy, Setting, Settings, Validation, Zone};

/// A Rule never patches, so one that is new, or that checks more, only refuses more.
pub fn documents(comparison: &mut Comparison<'_>, rules: &[CustomRule]) {
    let old = &comparison.old.rules;
    for is in rules {
        let proof = match old.iter().find(|was| was.name == is.name) {
            None => Ok(()),
            Some(was) if checks_all(is, was) && checks_all(was, is) => continue,
            Some(was) => proved_if(checks_all(is, was)),
        };
        comparison.document("Rule", &is.name, Width::Narrow, proof);
    }
    for was in old
        .iter()
        .filter(|was| rules.iter().all(|is| is.name != was.name))
    {
        comparison.document("Rule", &was.name, Width::Wide, Err(Doubt::Unproved));
    }
}

fn checks_all(outer: &CustomRule, inner: &CustomRule) -> bool {
    // `settings` compares the mode, which is all that `spec` holds.
    let CustomRule {
        name: _,
        spec: _,
        interpreter,
        templates: _,
        operations,
        params,
        conditions,
        location: _,
        objects,
        validations,
    } = inner;
    let is_judged_alike = |kind: &String| {
        outer.judges_template(Kind::parse(kind)) == inner.judges_template(Kind::parse(kind))
    };
    let [ours, theirs] =
        [conditions, &outer.conditions].map(|all| all.iter().map(|it| it.expression.text()));
    outer.objects.contains(objects)
        && objects.kinds.iter().all(is_judged_alike)
        && operations.iter().all(|it| outer.operations.contains(it))
        && *params == outer.params
        && ours.eq(theirs)
        && validations.iter().all(|one| {
            outer.validations.iter().any(|other| {
                let theirs = outer.interpreter.variables_of(&other.expression);
                is_same_check(one, other) && interpreter.variables_of(&one.expression).eq(theirs)
            })
        })
}

/// The path decides which Exceptions lift a finding, and whether it was already there.
fn is_same_check(one: &Validation, other: &Validation) -> bool {
    let Validation {
        expression,
        path,
        message: _,
        message_expression: _,
    } = one;
    expression.text() == other.expression.text() && *path == other.path
}

#[derive(PartialEq)]
struct SettingChange {
    what: String,
    width: Width,
    proof: Proof,
}

/// A tenant's settings are listed only where they change otherwise than the Mesh's.
pub fn settings(comparison: &mut Comparison<'_>, of_mesh: &[Settings]) {
    let old = comparison.old;
    let new = comparison.new;
    let everywhere = Matcher::default();
    let shared = changes(new, old.settings(Zone::Platform), of_mesh, &everywhere);
    for team in new.teams() {
        let Some(tenant) = &team.tenant else { continue };
        let earlier = old
            .team_named(&team.name)
            .and_then(|team| Some(Zone::Tenant(team, team.tenant.as_ref()?)));
        let before = old.settings(earlier.unwrap_or(Zone::Platform));
        let after = new.settings(Zone::Tenant(team, tenant));
        let objects = Matcher {
            namespaces: tenant.namespaces.clone(),
            ..Matcher::default()
        };
        for SettingChange { what, width, proof } in changes(new, before, after, &objects) {
            if !shared
                .iter()
                .any(|it| it.what == what && (proof.is_ok() || it.proof.is_err()))
            {
                comparison.add(
                    &format!("Tenant {}", team.name),
                    Verb::Changes,
                    what,
                    width,
                    proof,
                );
            }
        }
    }
    for SettingChange { what, width, proof } in shared {
        comparison.add("Mesh", Verb::Changes, what, width, proof);
    }
}

/// The changes of mode and parameters between two lists of settings, which hold for `objects`.
fn changes(
    policy: &Policy,
    before: &[Settings],
    after: &[Settings],
    objects: &Matcher,
) -> Vec<SettingChange> {
    let mut changes = Vec::new();
    for new in after {
        let Settings {
            rule,
            mode,
            own_mode,
            is_set_for_all: _,
            is_named,
            values: _,
        } = new;
        let (id, Some(old)) = (rule.id, before.iter().find(|old| old.rule.id == rule.id)) else {
            continue;
        };
        let proof: Proof = mode_tightens(policy, old, new, objects);
        // The row of the Mesh's `mode` stands for the rules that only follow it.
        let only_follows: bool = old.own_mode == *own_mode && (*mode < old.mode || proof.is_ok());
        // A mode that is lowered above the Mesh's takes effect when that is raised.
        let is_lowered: bool = *own_mode < old.own_mode;
        let (from, to, proof) = if is_lowered {
            (old.own_mode, *own_mode, proved_if(false))
        } else {
            (old.mode, *mode, proof)
        };
        if from != to && !only_follows {
            let what = format!("{id}: {} → {}", from.into_str(), to.into_str());
            let width = if from == Mode::Enforce {
                Width::Wide
            } else {
                Width::Narrow
            };
            changes.push(SettingChange { what, width, proof });
        }
        if id == "provenance/commit"
            && !policy.provenance.stamps
            && old.is_named != *is_named
            && old.mode != Mode::Off
        {
            let what = format!(
                "{id}: set by {}",
                if *is_named {
                    "its id, so it is on"
                } else {
                    "a glob, so it is off"
                }
            );
            changes.push(SettingChange {
                what,
                width: Width::Wide,
                proof: proved_if(*is_named),
            });
        }
        for name in rule.parameters.iter().map(|parameter| parameter.name) {
            let was = old.get(name);
            let is = new.get(name);
            if was != is {
                let [from, to] =
                    [was, is].map(|it| it.map_or("unset".to_owned(), Setting::describe));
                let what = format!("{id} {name}: {from} → {to}");
                let proof = proved_if(tightens(name, was, is));
                changes.push(SettingChange {
                    what,
                    width: Width::Narrow,
                    proof,
                });
            }
        }
    }
    changes
}

/// A stricter mode refuses more, but under `enforce` some rules also patch. `claims` judges the
/// rules that guard claims.
fn mode_tightens(policy: &Policy, old: &Settings, new: &Settings, objects: &Matcher) -> Proof {
    proved_if(new.mode > old.mode)?;
    if new.mode == Mode::Enforce && new.rule.id == "ownership/unclaimed" && policy.settles_unclaimed
    {
        return side_effect("so precedence puts back values that a rule would refuse");
    }
    if engine::has_default(new) {
        return patches::of_default_clear_nothing(policy, new.rule.id, objects);
    }
    Ok(())
}

/// Whether the parameter's new value surely admits no more. A parameter that is not known here may
/// admit more.
fn tightens(name: &str, was: Option<&Setting>, is: Option<&Setting>) -> bool {
    match (name, was, is) {
        ("default" | "allow" | "volumes", _, None) => true,
        (_, Some(Setting::Duration(was, _)), Some(Setting::Duration(is, _))) => {
            name.starts_with("max") && is <= was
        }
        (_, Some(Setting::Count(was)), Some(Setting::Count(is))) => {
            name.starts_with("max") && is <= was
        }
        (_, _, Some(Setting::Word(word))) => SWITCHES
            .iter()
            .any(|switch| switch.name == name && switch.strict == *word),
        ("ingressClasses", Some(Setting::Globs(was)), Some(Setting::Globs(is))) => contain(is, was),
        (
            "volumes" | "waypointNames" | "images",
            Some(Setting::Globs(was)),
            Some(Setting::Globs(is)),
        ) => contain(was, is),
        ("allow", Some(Setting::ValuesByKey(was)), Some(Setting::ValuesByKey(is))) => {
            is.iter().all(|(key, values)| {
                is_subset(values, was.get(key).map(Vec::as_slice).unwrap_or_default())
            })
        }
        _ => false,
    }
}

fn contain(outer: &[Glob], inner: &[Glob]) -> bool {
    inner
        .iter()
        .all(|glob| outer.iter().any(|wide| wide.contains(glob)))
}
