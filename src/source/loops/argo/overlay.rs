//! The `kustomize edit` commands that Argo CD runs for a source.

use serde_json::{Value, json};

use super::environment::Environment;
use crate::source::fields::{append, at, is_true, items, merge, pairs, set, text, texts};
use crate::source::kustomization::Kustomization;
use crate::source::loops::edits;

pub fn edit(top: &mut Kustomization, settings: &Value, environment: &Environment<'_>) {
    for key in ["namespace", "namePrefix", "nameSuffix"] {
        edits::replace(top, key, text(settings, &format!("/{key}")));
    }
    let listed: &[Value] = items(&top.spec, "/components");
    let mut components: Vec<Value> = items(settings, "/components").to_vec();
    components.retain(|it| !listed.contains(it));
    let mut unlisted: Value = settings.clone();
    set(&mut unlisted, "components", components);
    edits::add_patches_and_components(top, &unlisted);

    for image in texts(settings, "/images") {
        let entry: Value = image_entry(&environment.expand(image), &top.spec);
        replace_entry(&mut top.spec, "images", entry);
    }
    for replicas in items(settings, "/replicas") {
        let count = at(replicas, "/count");
        let count = count.as_u64().or(text(count, "").parse().ok());
        let entry = json!({"name": text(replicas, "/name"), "count": count});
        replace_entry(&mut top.spec, "replicas", entry);
    }
    for (key, value) in pairs(settings, "/commonLabels") {
        let label: Value = json!({key: environment.expand(value)});
        if is_true(settings, "/labelWithoutSelector") {
            let templates: bool = is_true(settings, "/labelIncludeTemplates");
            let entry = json!({"pairs": label, "includeTemplates": templates});
            append(&mut top.spec, "labels", &[entry]);
        } else {
            merge(&mut top.spec, json!({"commonLabels": label}));
        }
    }
    for (key, written) in pairs(settings, "/commonAnnotations") {
        let value: String = if is_true(settings, "/commonAnnotationsEnvsubst") {
            environment.expand(written)
        } else {
            written.to_owned()
        };
        merge(&mut top.spec, json!({"commonAnnotations": {key: value}}));
    }
}

/// Puts an entry into a list, in place of any with its name. Kustomize keeps such a list sorted,
/// and one image's new name may be another's old one.
fn replace_entry(spec: &mut Value, key: &str, entry: Value) {
    let mut all: Vec<Value> = items(spec, &format!("/{key}")).to_vec();
    all.retain(|it| text(it, "/name") != text(&entry, "/name"));
    all.push(entry);
    all.sort_by(|a, b| text(a, "/name").cmp(text(b, "/name")));
    set(spec, key, all);
}

/// Reads `[NAME=]IMAGE[:TAG][@DIGEST]`. A part that is `*` stays as the kustomization has it.
fn image_entry(written: &str, spec: &Value) -> Value {
    let (name, image) = written.split_once('=').unwrap_or(("", written));
    let (image, digest) = image.split_once('@').unwrap_or((image, ""));
    let tagged = image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    let (image, tag) = tagged.unwrap_or((image, ""));
    let (name, new_name) = if name.is_empty() {
        (image, "")
    } else {
        (name, image)
    };
    let mut images = items(spec, "/images").iter();
    let own: Option<&Value> = images.find(|it| text(it, "/name") == name);
    let mut entry: Value = json!({"name": name});
    for (key, part) in [("newName", new_name), ("newTag", tag), ("digest", digest)] {
        if part != "*" {
            set(&mut entry, key, part);
        } else if let Some(kept) = own.and_then(|it| it.get(key)) {
            set(&mut entry, key, kept.clone());
        }
    }
    entry
}
