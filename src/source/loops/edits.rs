//! The edits that Flux and Argo CD both make to a kustomization before they build it.

use std::path::Path;

use serde_json::{Value, json};

use crate::source::fields::{append, items, set, text};
use crate::source::file::{Dialect, Source};
use crate::source::folder::shown;
use crate::source::kustomization::Kustomization;
use crate::source::tool::Failure;

/// Reads a folder's kustomization, to be edited. `None` if it has none.
pub fn open(folder: &Path) -> Result<Option<Kustomization>, Failure> {
    let Some(file) = Kustomization::file_in(folder) else {
        return Ok(None);
    };
    let Some(mut kustomization) = Kustomization::read(&file).or_else(|| empty(&file)) else {
        let why = format!("{} is not a valid kustomization", shown(&file));
        return Err(Failure::Broken(why));
    };
    // Kustomize refuses a kustomization that has no field at all.
    append(&mut kustomization.spec, "resources", &[]);
    kustomization.is_changed = true;
    Ok(Some(kustomization))
}

/// The kustomization of a file that holds only comments.
fn empty(file: &Path) -> Option<Kustomization> {
    let (documents, errors) = Source::open(file).ok()?.documents(Dialect::Manifest);
    (documents.is_empty() && errors.is_empty()).then(|| Kustomization {
        file: file.to_owned(),
        spec: json!({}),
        is_changed: true,
    })
}

/// Replaces a field of the kustomization, if the loop has a value for it.
pub fn replace(kustomization: &mut Kustomization, key: &str, value: &str) {
    if !value.is_empty() {
        set(&mut kustomization.spec, key, value);
    }
}

/// Adds the loop's `patches` and `components` after the kustomization's own.
pub fn add_patches_and_components(kustomization: &mut Kustomization, settings: &Value) {
    let mut components = items(settings, "/components").to_vec();
    if settings.get("ignoreMissingComponents") == Some(&json!(true)) {
        components.retain(|it| kustomization.folder().join(text(it, "")).exists());
    }
    append(&mut kustomization.spec, "components", &components);
    append(
        &mut kustomization.spec,
        "patches",
        items(settings, "/patches"),
    );
}

/// Adds an entry to `images`, or updates the one of its name.
pub fn set_image(kustomization: &mut Kustomization, image: &Value) {
    let mut images = items(&kustomization.spec, "/images").to_vec();
    let name = text(image, "/name");
    match images.iter_mut().find(|it| text(it, "/name") == name) {
        Some(own) => {
            let (tag, digest) = (text(image, "/newTag"), text(image, "/digest"));
            if !text(image, "/newName").is_empty() {
                set(own, "newName", text(image, "/newName"));
            }
            if !tag.is_empty() || !digest.is_empty() {
                set(own, "newTag", tag);
                set(own, "digest", digest);
            }
        }
        None => images.push(image.clone()),
    }
    set(&mut kustomization.spec, "images", images);
}
