use crate::engine::rules::prelude::*;
use crate::policy::Settings;

pub const ALLOW: Parameter = Parameter {
    name: "allow",
    of_type: ParameterType::ValuesByKey,
    default: None,
    meaning: "Labels and annotations that are fine all the same, each with its exact values.",
};

/// The Pod itself, or a workload's template for one.
pub fn template<'a>(scan: &Scan<'a>) -> Node<'a> {
    match scan.request.kind {
        POD => scan.object,
        CRON_JOB => scan.spec().get("jobTemplate").get("spec").get("template"),
        _ => scan.spec().get("template"),
    }
}

pub fn containers(template: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    ["initContainers", "containers", "ephemeralContainers"]
        .into_iter()
        .flat_map(move |list| template.get("spec").each(list))
}

/// Reports each label and annotation that is `refused` and not allowed. Only those of Istio are offered.
pub fn report_marks(scan: &Scan<'_>, refused: impl Fn(&str, &str) -> Option<String>) {
    for mark in template(scan).marks().filter(|mark| mark.key().contains("istio.io/")) {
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

pub fn has_proxy_name(container: Node<'_>) -> bool {
    matches!(container.get("name").text(), Some("istio-proxy" | "istio-init" | "istio-validation"))
}

/// Whether the container stands where the injector puts its own: in a Pod, and not as an ephemeral one.
pub fn could_be_injected(scan: &Scan<'_>, container: Node<'_>) -> bool {
    scan.request.kind == POD
        && has_proxy_name(container)
        && container.parent().is_some_and(|list| list.key() != "ephemeralContainers")
}

pub fn has_proxy_image(container: Node<'_>, proxy: &Settings) -> bool {
    container.get("image").text().is_some_and(|image| proxy.globs("images").iter().any(|glob| glob.matches(image)))
}
