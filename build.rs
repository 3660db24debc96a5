//! Lists the files of `integrations/`, so that adding one takes no code.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=integrations");
    let mut names: Vec<String> = Vec::new();
    for entry in fs::read_dir("integrations")? {
        names.extend(
            entry?
                .file_name()
                .to_string_lossy()
                .strip_suffix(".yaml")
                .map(str::to_owned),
        );
    }
    names.sort();
    let entry = |name: &String| {
        format!(
            "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/integrations/{name}.yaml\"))),"
        )
    };
    let list = format!("&[{}]", names.iter().map(entry).collect::<String>());
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("integrations.rs"),
        list,
    )?)
}
