//! The benchmarks. `scripts/bench` runs them, and `contributing/benchmarks.md` gives their method.

mod api_server;
mod audit;
mod client;
mod cluster;
mod drift;
mod engine;
mod floor;
mod growth;
mod istiod;
mod load;
mod neighbours;
mod opa;
mod page;
mod process;
mod report;
mod rounds;
#[path = "../tests/cost/shapes.rs"]
pub mod shapes;
mod verdict;
mod workload;
mod worst;

use anyhow::{Context, Result};

/// The binary's allocator, so that the engine and the floor pay what `demarc serve` pays.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Benchmark = (&'static str, fn() -> Result<()>);

const BENCHMARKS: [Benchmark; 9] = [
    ("opa", opa::run),
    ("engine", engine::run),
    ("api-server", api_server::run),
    ("worst", worst::run),
    ("neighbours", neighbours::run),
    ("growth", growth::run),
    ("page", page::run),
    ("audit", audit::run),
    ("drift", drift::run),
];

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, address, cert, key] = arguments.as_slice()
        && flag == floor::FLAG
    {
        return floor::serve(address, cert, key);
    }
    // `cargo bench` passes this, and `cargo test` does not.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let find = |name: &String| {
        let found = BENCHMARKS.into_iter().find(|(known, _)| known == name);
        found.with_context(|| {
            format!(
                "no benchmark is called {name}; there are {}",
                BENCHMARKS.map(|(name, _)| name).join(", ")
            )
        })
    };
    let named = arguments
        .iter()
        .filter(|argument| *argument != "--bench")
        .map(find)
        .collect::<Result<Vec<_>>>()?;
    if cfg!(debug_assertions) {
        eprintln!("This is a debug build: it tries the harness, and its figures mean nothing.");
    }
    for (name, run) in if named.is_empty() {
        BENCHMARKS.to_vec()
    } else {
        named
    } {
        println!("\n## {name}\n");
        run().with_context(|| format!("the {name} benchmark failed"))?;
    }
    Ok(())
}
