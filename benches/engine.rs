//! What a review costs in process, from its bytes to the answer's bytes.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result};
use demarc::Webhook;
use serde_json::Value;

use crate::report::{self, Goal};
use crate::rounds::{self, ROUNDS, median, micros};
use crate::verdict::Verdict::{self, Admitted, Denied, Patched};
use crate::workload::deployment::{self, CLAIMS};
use crate::workload::route::{Fault, ROUTES, Write};
use crate::workload::{self, TENANTS, Tenant};

/// The same under every policy, so that the reviews themselves take the same room in the CPU's caches.
const REVIEWS: usize = 1000;
/// After this long, a policy is not loaded again.
const LOAD_TIME: Duration = Duration::from_secs(2);

pub fn run() -> Result<()> {
    let turn = rounds::turn(Duration::from_millis(500))?;
    let few = Policy::load("100 tenants", 100, &[])?;
    let usual = Policy::load("1,000 tenants", TENANTS, &[])?;
    let many = Policy::load("10,000 tenants", 10_000, &[])?;
    let spread = Policy::load(
        "1,000 tenants, 500 claims spread",
        TENANTS,
        &deployment::spread_claims(),
    )?;
    let matching = Policy::load(
        "1,000 tenants, 500 claims that all match",
        TENANTS,
        &deployment::matching_claims(),
    )?;

    let writes = |policy: &Policy| Tenant::rotation(policy.tenants, REVIEWS).map(Write::by);
    let sound = |policy| writes(policy).map(Write::review);
    let faulty = |fault| writes(&usual).map(move |write| write.with(fault).review());
    let routes = routes_for_ten_times_the_size();
    let large = writes(&usual)
        .take(REVIEWS / 10)
        .map(|write| Write { routes, ..write }.review());
    let mut cases = vec![
        few.case("VirtualService", VALIDATE, Admitted, sound(&few))?,
        usual.case("VirtualService", VALIDATE, Admitted, sound(&usual))?,
        many.case("VirtualService", VALIDATE, Admitted, sound(&many))?,
        usual.case(
            &format!("VirtualService of {routes} routes"),
            VALIDATE,
            Admitted,
            large,
        )?,
        usual.case(
            "VirtualService, denied",
            VALIDATE,
            Denied("isolation/host"),
            faulty(Fault::Host),
        )?,
        usual.case("VirtualService", MUTATE, Admitted, sound(&usual))?,
        usual.case(
            "VirtualService, patched",
            MUTATE,
            Patched("/timeout"),
            faulty(Fault::NoTimeout),
        )?,
    ];
    for policy in [&spread, &matching] {
        let reviews =
            |review: fn(Tenant) -> Vec<u8>| Tenant::rotation(CLAIMS, REVIEWS / 10).map(review);
        let restored = Patched("/containers/0/securityContext");
        cases.extend([
            policy.case(
                "Deployment",
                VALIDATE,
                Admitted,
                reviews(deployment::rollout),
            )?,
            policy.case("Deployment", MUTATE, Admitted, reviews(deployment::rollout))?,
            policy.case(
                "Deployment, restored",
                MUTATE,
                restored,
                reviews(deployment::trespass),
            )?,
        ]);
    }

    eprintln!("The verdicts are right. Measuring");
    for _ in 0..ROUNDS {
        for case in &mut cases {
            case.measure(turn)?;
        }
    }

    report::table(
        ["Review", "Policy", "Webhook", "Bytes", "Time (µs)"],
        cases.iter().map(Case::row),
    );
    let loads = [&few, &usual, &many, &spread, &matching];
    report::table(
        ["Policy", "Load (ms)"],
        loads.map(|it| [it.name.to_owned(), format!("{:.1}", it.load_micros / 1e3)]),
    );
    let [few, usual, many, large] = [0, 1, 2, 3].map(|index| cases[index].micros());
    report::ratios(&[
        (
            "10,000 tenants / 100 tenants",
            many / few,
            Goal::AtMost(1.25),
        ),
        (
            "Ten times the object / the object",
            large / usual,
            Goal::AtMost(12.0),
        ),
    ]);
    Ok(())
}

/// Metadata does not grow with the routes, so this is more than ten times as many.
fn routes_for_ten_times_the_size() -> usize {
    let size = |routes| {
        Write {
            routes,
            ..Write::by(Tenant(0))
        }
        .stored()
        .to_string()
        .len()
    };
    let mut routes = ROUTES;
    while size(routes) < 10 * size(ROUTES) {
        routes += 1;
    }
    routes
}

#[derive(Clone, Copy)]
struct Phase {
    name: &'static str,
    answer: fn(&Webhook, &[u8]) -> Result<Vec<u8>, String>,
}

const VALIDATE: Phase = Phase {
    name: "validate",
    answer: Webhook::validate,
};
const MUTATE: Phase = Phase {
    name: "mutate",
    answer: Webhook::mutate,
};

struct Policy {
    name: &'static str,
    tenants: usize,
    webhook: Webhook,
    load_micros: f64,
}

impl Policy {
    fn load(name: &'static str, tenants: usize, claims: &[Value]) -> Result<Self> {
        let folder = workload::policy(tenants, claims)?;
        eprintln!("Loading {name}");
        let (first, mut times) = (Instant::now(), Vec::new());
        loop {
            let start = Instant::now();
            let webhook = Webhook::load(folder.path()).map_err(Error::msg)?;
            times.push(micros(start.elapsed()));
            if times.len() == ROUNDS || first.elapsed() > LOAD_TIME {
                return Ok(Self {
                    name,
                    tenants,
                    webhook,
                    load_micros: median(times),
                });
            }
        }
    }

    /// Checks the verdict on every review, which is also the warm-up.
    fn case(
        &self,
        name: &str,
        phase: Phase,
        verdict: Verdict,
        reviews: impl Iterator<Item = Vec<u8>>,
    ) -> Result<Case<'_>> {
        let reviews = Vec::from_iter(reviews);
        for review in &reviews {
            let answer = (phase.answer)(&self.webhook, review).map_err(Error::msg)?;
            verdict
                .check(review, &answer)
                .with_context(|| format!("{name}, {}, {}", self.name, phase.name))?;
        }
        Ok(Case {
            name: name.to_owned(),
            policy: self,
            phase,
            reviews,
            rounds: Vec::new(),
        })
    }
}

struct Case<'a> {
    name: String,
    policy: &'a Policy,
    phase: Phase,
    reviews: Vec<Vec<u8>>,
    /// The mean time of a review in each round.
    rounds: Vec<f64>,
}

impl Case<'_> {
    fn measure(&mut self, turn: Duration) -> Result<()> {
        const BETWEEN_CLOCK_READS: usize = 20;
        let (start, mut count) = (Instant::now(), 0);
        let mut reviews = self.reviews.iter().cycle();
        while count == 0 || start.elapsed() < turn {
            for review in reviews.by_ref().take(BETWEEN_CLOCK_READS) {
                black_box((self.phase.answer)(&self.policy.webhook, black_box(review)))
                    .map_err(Error::msg)?;
            }
            count += BETWEEN_CLOCK_READS;
        }
        self.rounds.push(micros(start.elapsed()) / count as f64);
        Ok(())
    }

    fn micros(&self) -> f64 {
        median(self.rounds.iter().copied())
    }

    fn row(&self) -> [String; 5] {
        let bytes = self.reviews.iter().map(Vec::len).sum::<usize>() / self.reviews.len();
        let (policy, phase) = (self.policy.name.to_owned(), self.phase.name.to_owned());
        [
            self.name.clone(),
            policy,
            phase,
            bytes.to_string(),
            format!("{:.1}", self.micros()),
        ]
    }
}
