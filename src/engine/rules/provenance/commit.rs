use crate::engine::prelude::*;
use crate::engine::request::Revision;
use crate::engine::{generated, provenance};
use crate::k8s::names::service_account;
use crate::policy::provenance::COMMIT;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "provenance/commit",
        summary: "Every mesh object says which commit it came from.",
        mode: Mode::Off,
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Refuses a mesh object with no annotation `demarc.dev/commit`. With `provenance: {stamp: true}` in the Mesh, demarc
writes it for Flux and Argo CD and removes it on a hand edit, so this refuses hand edits of what they apply. Other
pipelines supply it themselves, and so could a person. An object that an operator generates needs none.

With stamps, `demarc check` passes a manifest with no commit, since a loop's is stamped only in the cluster, unless `--as`
names a user that is not a service account. Without stamps, the rule is on only where its id is written out, and not by a glob such as `*`.
"#,
    check: Check::Everywhere(check, AlreadyThere::Spec(&[COMMIT])),
};

fn check(scan: &Scan<'_>) {
    let stamps = scan.policy.provenance.stamps;
    let is_excused = if stamps {
        may_get_one(scan.request)
    } else {
        !scan.settings.is_named
    };
    if is_excused || is_generated(scan) || provenance::commit(scan.object).is_some() {
        return;
    }
    let platform = scan.policy.platform();
    let message = match (stamps, provenance::names_kustomization(scan.object)) {
        (true, true) => format!(
            "this spec has no commit. Flux applies the object, so make the change in Git. If \
             this is Flux, demarc could not confirm that the writer is the account of the \
             Kustomization in the labels: should a retry fail too, ask {platform}."
        ),
        (true, false) => {
            "this spec has no commit. Make the change in Git, and have your pipeline set this \
             annotation to the new commit's hash; the one that the object had does not count."
                .to_owned()
        }
        (false, _) => {
            "this object has no commit. Have your pipeline set this annotation to the commit's \
             hash."
                .to_owned()
        }
    };
    scan.report(scan.object.annotation(COMMIT), message);
}

/// A generated object comes from its owner, whose commit stands for it. A person cannot be its
/// controller.
fn is_generated(scan: &Scan<'_>) -> bool {
    generated::is_generated(scan.request, scan.object) && !is_person(scan.request)
}

fn is_person(request: &Request<'_>) -> bool {
    matches!(request.writer, Writer::User { name, .. } if service_account(name).is_none())
}

fn may_get_one(request: &Request<'_>) -> bool {
    request.revision == Revision::ToCome && !is_person(request)
}
