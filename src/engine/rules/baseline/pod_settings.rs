//! What the rules about pods share.

use crate::engine::modes::Modes;
use crate::engine::prelude::*;
use crate::mesh::data_plane::MODE_LABEL;
use crate::policy::Use;

pub const ALLOW: Parameter = Parameter {
    name: "allow",
    of_type: ParameterType::ValuesByKey,
    default: None,
    meaning: "Labels and annotations that are fine all the same, each with its exact values.",
};

/// What a rule has against a label or annotation. The text follows the quoted value.
pub enum Objection {
    /// The value is refused. The text says what it does.
    Refused(String),
    /// The value has the wrong form. The text says what to write instead.
    Malformed(&'static str),
    /// The value only gets a warning. The text is whole sentences.
    Doubtful(String),
}

impl Objection {
    pub fn refused(why: &str) -> Option<Self> {
        Some(Self::Refused(why.to_owned()))
    }
}

/// What carries the labels and annotations that Istio reads: a workload's pod template, or else the
/// object.
pub fn marked<'a>(scan: &Scan<'a>) -> Node<'a> {
    if scan.is_workload() {
        scan.pod_template()
    } else {
        scan.object
    }
}

pub const INJECT: &str = "sidecar.istio.io/inject";
pub const REVISION: &str = "istio.io/rev";

/// The modes that the pod may be in: its namespace's, or one that its own labels ask for.
pub fn modes(scan: &Scan<'_>) -> Modes {
    let mut modes = Modes::of(scan.policy, scan.request);
    let pod = scan.pod_template();
    let inject = pod.label(INJECT);
    modes.sidecar |= inject == Some("true") || (inject.is_none() && pod.label(REVISION).is_some());
    modes.ambient |= pod.label(MODE_LABEL) == Some("ambient");
    modes
}

/// Whether the pod is in ambient mode, or is a gateway's in a namespace that is.
pub fn gets_no_sidecar(scan: &Scan<'_>) -> bool {
    let modes = modes(scan);
    let inject = scan.pod_template().label(INJECT);
    modes.ambient && (!modes.sidecar || inject.is_some_and(|it| it != "true"))
}

/// Reports each label and annotation that `judge` objects to, and that is not allowed.
pub fn report_marks(scan: &Scan<'_>, mut judge: impl FnMut(&str, &str) -> Option<Objection>) {
    // istiod copies some marks to the pods of a Gateway, and an operator to those of its workload.
    let of_gateway = (scan.request.kind == GATEWAY).then(|| scan.spec().get("infrastructure"));
    let holders = of_gateway.into_iter().chain(scan.used_as(Use::PodMetadata));
    let copied = holders.flat_map(|it| {
        it.get("labels")
            .entries()
            .chain(it.get("annotations").entries())
    });
    for mark in marked(scan).marks().chain(copied) {
        // A value that is not text is judged as an empty one, and reading it reports its type
        // instead.
        let Some(objection) = judge(mark.key(), mark.peek_text().unwrap_or_default()) else {
            continue;
        };
        let Some(text) = mark.text() else { continue };
        if scan
            .settings
            .values(ALLOW.name, mark.key())
            .iter()
            .any(|allowed| allowed == text)
        {
            continue;
        }
        let (value, platform) = (quoted(text), scan.policy.platform());
        match objection {
            Objection::Refused(why) => {
                scan.report(
                    mark,
                    format!("{value} {why}. Remove it, or ask {platform} to allow this value."),
                );
            }
            Objection::Malformed(wanted) => scan.report(mark, malformed(text, wanted)),
            Objection::Doubtful(why) => scan.warn(mark, format!("{value} {why}")),
        }
    }
}

pub fn malformed(text: &str, wanted: &str) -> String {
    format!(
        "Istio sets the proxy up from this value, and {} would alter or break it. Write {wanted}.",
        quoted(text)
    )
}

/// Whether the container stands where the injector puts its own: in a Pod, and not as an ephemeral
/// one.
pub fn could_be_injected(scan: &Scan<'_>, container: Node<'_>) -> bool {
    scan.request.kind == POD
        && pod::has_proxy_name(container)
        && container
            .parent()
            .is_some_and(|list| list.key() != "ephemeralContainers")
}

pub fn has_proxy_image(container: Node<'_>, proxy: &Settings) -> bool {
    container
        .get("image")
        .text()
        .is_some_and(|image| proxy.globs("images").iter().any(|glob| glob.matches(image)))
}
