//! What the rules about pods share.

use crate::engine::prelude::*;

pub const ALLOW: Parameter = Parameter {
    name: "allow",
    of_type: ParameterType::ValuesByKey,
    default: None,
    meaning: "Labels and annotations that are fine all the same, each with its exact values.",
};

/// Reports each label and annotation that is `refused` and not allowed. Only those of Istio are offered.
pub fn report_marks(scan: &Scan<'_>, refused: impl Fn(&str, &str) -> Option<String>) {
    for mark in scan.pod_template().marks().filter(|mark| mark.key().contains("istio.io/")) {
        let (key, text) = (mark.key(), mark.peek_text());
        let is_allowed = |text: &str| scan.settings.values(ALLOW.name, key).iter().any(|allowed| allowed == text);
        // A value that is not text is judged as an empty one, and reading it reports its type instead.
        if let Some(why) = refused(key, text.unwrap_or_default())
            && mark.text().is_some_and(|text| !is_allowed(text))
        {
            let (value, platform) = (quoted(text.unwrap_or_default()), scan.policy.platform());
            scan.report(mark, format!("{value} {why}. Remove it, or ask {platform} to allow this value."));
        }
    }
}

/// Whether the container stands where the injector puts its own: in a Pod, and not as an ephemeral one.
pub fn could_be_injected(scan: &Scan<'_>, container: Node<'_>) -> bool {
    scan.request.kind == POD
        && pod::has_proxy_name(container)
        && container.parent().is_some_and(|list| list.key() != "ephemeralContainers")
}

pub fn has_proxy_image(container: Node<'_>, proxy: &Settings) -> bool {
    container.get("image").text().is_some_and(|image| proxy.globs("images").iter().any(|glob| glob.matches(image)))
}
