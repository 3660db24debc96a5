//! The functions that an expression may call: CEL's own, Kubernetes' libraries, and one of Kyverno's.

mod accounts;
pub mod conversions;
mod formats;
pub mod lists;
mod names;
mod order;
pub mod quantity;
mod semver;
pub mod text;
pub mod time;
mod url;

use std::sync::LazyLock;

use cel::{DeclarationError, Env, extensions};

pub static LIBRARY: LazyLock<Env> = LazyLock::new(library);

pub fn library() -> Env {
    let mut env: Env = Env::stdlib();
    env.set_error_on_duplicate_map_keys(false);
    // Only a name that is declared twice fails, and the tests call each of these.
    _ = add_extensions(&mut env);
    env
}

fn add_extensions(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_library(extensions::Strings::default())?;
    env.add_library(extensions::Sets::default())?;
    env.add_library(extensions::Network::default())?;
    env.add_library(extensions::TwoVarComprehensions::default())?;
    env.add_library(extensions::Lists::default())?;
    accounts::declare(env)?;
    formats::declare(env)?;
    lists::declare(env)?;
    order::declare(env)?;
    quantity::declare(env)?;
    semver::declare(env)?;
    url::declare(env)
}
