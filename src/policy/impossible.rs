//! Finds keys and names that Kubernetes would never store. What a policy says of them has no
//! effect.

use super::documents::Documents;
use super::field::Field;
use super::format::{self, Gateway, Host, IntegrationChoice, Match, Rules, Subject, SubjectKind};
use super::spelling::Spelling;
use crate::k8s::pattern::Segment;
use crate::k8s::{Kind, json_path, kinds, names};
use crate::text::quoted;

pub(super) fn report(documents: &Documents<'_>) {
    for written in &documents.meshes {
        mesh(&written.spec, &written.at);
    }
    for written in &documents.authorities {
        subjects(&written.spec.subjects, "subjects", &written.at);
    }
    for written in &documents.tenants {
        tenant(&written.spec, &written.at);
    }
    for written in &documents.claims {
        claim(&written.spec, &written.at);
    }
    for written in &documents.exceptions {
        exception(&written.spec, &written.at);
    }
    for written in &documents.rules {
        rule(&written.spec, &written.at);
    }
}

fn refuse(text: &str, spelling: Spelling, at: &Field<'_>) {
    let (what, rule) = spelling.describe();
    at.lint_error(format!(
        "{} matches no {what}, so this has no effect. {rule}",
        quoted(text)
    ));
}

fn literal(text: &str, spelling: Spelling, at: &Field<'_>) {
    if !spelling.allows(text) {
        refuse(text, spelling, at);
    }
}

fn glob(text: &str, spelling: Spelling, at: &Field<'_>) {
    if !spelling.allows_glob(text) {
        refuse(text, spelling, at);
    }
}

fn globs(list: &[String], spelling: Spelling, key: &str, at: &Field<'_>) {
    for (text, at) in at.each(key, list) {
        glob(text, spelling, &at);
    }
}

/// Checks `NAMESPACE/NAME`. Any other form is an error of loading.
fn namespaced(text: &str, spelling: Spelling, at: &Field<'_>) {
    if let Some((namespace, name)) = text.split_once('/') {
        literal(namespace, Spelling::Namespace, at);
        literal(name, spelling, at);
    }
}

fn listed<T>(list: &Option<Vec<T>>) -> &[T] {
    list.as_deref().unwrap_or_default()
}

fn mesh(spec: &format::Mesh, at: &Field<'_>) {
    if let Some(name) = &spec.root_namespace {
        literal(name, Spelling::Namespace, &at.key("rootNamespace"));
    }
    globs(
        &spec.platform.namespaces,
        Spelling::Namespace,
        "namespaces",
        &at.key("platform"),
    );
    subjects(&spec.controllers, "controllers", at);
    subjects(&spec.diff_accounts, "diffAccounts", at);
    for (choice, at) in at.each("integrations", &spec.integrations) {
        if let IntegrationChoice::Installed { subjects: own, .. } = choice {
            subjects(listed(own), "subjects", &at);
        }
    }
    for (set, at) in at.each("enrollment", &spec.enrollment) {
        for (key, value) in set {
            literal(key, Spelling::LabelKey, &at.key(key));
            glob(value, Spelling::LabelValue, &at.key(key));
        }
    }
    if let Some(name) = &spec.provenance.argo_namespace {
        literal(
            name,
            Spelling::Namespace,
            &at.key("provenance").key("argoNamespace"),
        );
    }
    match (
        &spec.provenance.flux_account,
        at.key("provenance").key("fluxAccount"),
    ) {
        (Some(account), at) if account.contains('/') => namespaced(account, Spelling::Name, &at),
        (Some(name), at) => literal(name, Spelling::Name, &at),
        (None, _) => {}
    }
    parameters(&spec.rules, at);
}

fn tenant(spec: &format::Tenant, at: &Field<'_>) {
    subjects(&spec.subjects, "subjects", at);
    globs(&spec.namespaces, Spelling::Namespace, "namespaces", at);
    for (host, at) in at.each("hosts", &spec.hosts) {
        if let Host::Part { namespaces, .. } = host {
            globs(listed(namespaces), Spelling::Namespace, "namespaces", &at);
        }
    }
    for (gateway, at) in at.each("gateways", &spec.gateways) {
        match gateway {
            Gateway::Whole(name) => namespaced(name, Spelling::Name, &at),
            Gateway::Part { name, .. } => namespaced(name, Spelling::Name, &at.key("name")),
        }
    }
    for (text, at) in at
        .each("dependencies", &spec.dependencies)
        .chain(at.each("waypoints", &spec.waypoints))
    {
        namespaced(text, Spelling::Name, &at);
    }
    parameters(&spec.rules, at);
}

fn claim(spec: &format::Claim, at: &Field<'_>) {
    let kinds = listed(&spec.objects.kinds);
    objects(&spec.objects, &at.key("match"));
    parts([&spec.labels, &spec.annotations, &spec.fields], kinds, at);
    if let Some(except) = &spec.except {
        parts(
            [&except.labels, &except.annotations, &except.fields],
            kinds,
            &at.key("except"),
        );
    }
}

fn exception(spec: &format::Exception, at: &Field<'_>) {
    subjects(listed(&spec.subjects), "subjects", at);
    if let Some(written) = &spec.objects {
        objects(written, &at.key("match"));
    }
    let kinds = spec
        .objects
        .as_ref()
        .map(|it| listed(&it.kinds))
        .unwrap_or_default();
    parts([&spec.labels, &spec.annotations, &spec.fields], kinds, at);
    if spec.labels.is_some() && spec.annotations.is_none() && spec.fields.is_none() {
        for (value, at) in at.each("values", listed(&spec.values)) {
            if value == "*" || !Spelling::LabelValue.allows_glob(&value.replace("$namespace", "a"))
            {
                refuse(value, Spelling::LabelValue, &at);
            }
        }
    }
}

fn rule(spec: &format::Rule, at: &Field<'_>) {
    objects(&spec.objects, &at.key("match"));
    for (validation, at) in at.each("validations", &spec.validations) {
        if let Some(Ok(pattern)) = validation.path.as_deref().map(json_path::parse_field) {
            path(&pattern, listed(&spec.objects.kinds), &at.key("path"));
        }
    }
}

fn subjects(list: &[Subject], key: &str, at: &Field<'_>) {
    for (
        Subject {
            kind,
            name,
            namespace,
            ..
        },
        at,
    ) in at.each(key, list)
    {
        let (reserved, spelling) = match kind {
            SubjectKind::ServiceAccount => ("", Spelling::Name),
            SubjectKind::User => (names::SERVICE_ACCOUNT, Spelling::Account),
            SubjectKind::Group => ("system:serviceaccounts:", Spelling::Namespace),
        };
        if name
            .strip_prefix(reserved)
            .is_some_and(|rest| !spelling.allows_glob(rest))
        {
            refuse(name, spelling, &at.key("name"));
        }
        if let Some(namespace) = namespace {
            glob(namespace, Spelling::Namespace, &at.key("namespace"));
        }
    }
}

fn objects(written: &Match, at: &Field<'_>) {
    globs(
        listed(&written.namespaces),
        Spelling::Namespace,
        "namespaces",
        at,
    );
    let mut spellings = Vec::from_iter(
        listed(&written.kinds)
            .iter()
            .map(|it| Spelling::of_name(Kind::parse(it))),
    );
    spellings.extend(spellings.is_empty().then_some(Spelling::LooseName));
    for (name, at) in at.each("names", listed(&written.names)) {
        if let Some(first) = spellings.first()
            && !spellings.iter().any(|spelling| spelling.allows_glob(name))
        {
            refuse(name, *first, &at);
        }
    }
    let Some(selector) = &written.selector else {
        return;
    };
    for (key, value) in &selector.match_labels {
        let at = at.key("selector").key("matchLabels").key(key);
        literal(key, Spelling::LabelKey, &at);
        literal(value, Spelling::LabelValue, &at);
    }
    for (requirement, at) in at
        .key("selector")
        .each("matchExpressions", &selector.match_expressions)
    {
        literal(&requirement.key, Spelling::LabelKey, &at.key("key"));
        for (value, at) in at.each("values", &requirement.values) {
            literal(value, Spelling::LabelValue, &at);
        }
    }
}

fn parts(
    [labels, annotations, fields]: [&Option<Vec<String>>; 3],
    kinds: &[String],
    at: &Field<'_>,
) {
    globs(listed(labels), Spelling::LabelKey, "labels", at);
    globs(
        listed(annotations),
        Spelling::AnnotationKey,
        "annotations",
        at,
    );
    for (text, at) in at.each("fields", listed(fields)) {
        if let Ok(pattern) = json_path::parse(text) {
            path(&pattern, kinds, &at);
        }
    }
}

/// Checks the keys of the maps that Kubernetes restricts, at any depth, as in a pod template's
/// labels.
fn path(pattern: &[Segment], kinds: &[String], at: &Field<'_>) {
    let holds_data =
        |kind: &String| [kinds::CONFIG_MAP, kinds::SECRET].contains(&Kind::parse(kind));
    let is_of_data = !kinds.is_empty() && kinds.iter().all(holds_data);
    let mut names: Vec<&str> = Vec::new();
    for (depth, segment) in pattern.iter().enumerate() {
        let spelling = match names.as_slice() {
            [.., "metadata", "labels"] | [.., "matchLabels"] => Some(Spelling::LabelKey),
            [.., "metadata", "annotations"] => Some(Spelling::AnnotationKey),
            ["data" | "binaryData" | "stringData"] if is_of_data => Some(Spelling::DataKey),
            _ => None,
        };
        if let Some(spelling) = spelling {
            return key_of_text(segment, depth + 1 < pattern.len(), spelling, at);
        }
        if let (
            [.., "spec", "containers" | "initContainers" | "volumes"],
            Segment::Where(key, value),
        ) = (names.as_slice(), segment)
            && key.accepts_key("name")
            && let Some(name) = value.as_str()
        {
            literal(name, Spelling::ShortName, at);
        }
        names.push(if let Segment::Key(name) = segment {
            name.as_str()
        } else {
            ""
        });
    }
}

/// Checks the step into a map whose values are text.
fn key_of_text(segment: &Segment, goes_further: bool, spelling: Spelling, at: &Field<'_>) {
    if goes_further || matches!(segment, Segment::Where(..)) {
        at.lint_error(
            "this goes below a value that is text, so it has no effect. Put a key with \
            dots in brackets.",
        );
    } else if let Segment::Key(key) = segment {
        literal(key.as_str(), spelling, at);
    }
}

/// Checks the parameters that hold keys or names. A value of the wrong type is an error of loading.
fn parameters(rules: &Rules, at: &Field<'_>) {
    for (rule, settings) in rules {
        for (name, value) in settings {
            let at = at.key("rules").key(rule).key(name);
            match name.as_str() {
                "allow" => keys_of(value, Spelling::AnnotationKey, &at),
                "sharedLabels" => keys_of(value, Spelling::LabelKey, &at),
                "waypointNames" => entries_of(value, Spelling::Name, &at),
                "volumes" => entries_of(value, Spelling::ShortName, &at),
                _ => {}
            }
        }
    }
}

fn keys_of(map: &serde_json::Value, spelling: Spelling, at: &Field<'_>) {
    for (key, values) in map.as_object().into_iter().flatten() {
        literal(key, spelling, &at.key(key));
        if spelling == Spelling::LabelKey {
            entries_of(values, Spelling::LabelValue, &at.key(key));
        }
    }
}

fn entries_of(list: &serde_json::Value, spelling: Spelling, at: &Field<'_>) {
    for (index, entry) in list.as_array().into_iter().flatten().enumerate() {
        if let Some(text) = entry.as_str() {
            glob(text, spelling, &at.index(index));
        }
    }
}
