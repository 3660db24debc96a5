//! The example under `examples/estate`, and YAML to add to it.

use crate::Folder;

pub const MAP: &str = "map --policy policy --repo platform=platform --repo security=security --repo data=data --repo shop=application";

/// A copy of `examples/estate`.
pub fn example() -> Folder {
    let (folder, root) = (
        Folder::new(),
        concat!(env!("CARGO_MANIFEST_DIR"), "/examples/estate"),
    );
    for file in walkdir::WalkDir::new(root)
        .into_iter()
        .map(Result::unwrap)
        .filter(|it| it.file_type().is_file())
    {
        folder.write(
            file.path().strip_prefix(root).unwrap().to_str().unwrap(),
            std::fs::read(file.path()).unwrap(),
        );
    }
    folder
}

pub fn object(api_version: &str, kind: &str, name: &str, rest: &str) -> String {
    format!(
        "---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: shop}}\n{rest}\n"
    )
}

pub fn claim(name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: demarc.dev/v1\nkind: Claim\nmetadata: {{name: {name}}}\nspec: {spec}\n"
    )
}
