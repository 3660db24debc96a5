//! Markdown output.

/// The first column holds names, and the others figures.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    println!("| {} |", header.join(" | "));
    println!("|---|{}", "---:|".repeat(N - 1));
    for row in rows {
        println!("| {} |", row.join(" | "));
    }
    println!();
}

pub enum Goal {
    AtLeast(f64),
    AtMost(f64),
    None,
}

pub fn ratios(ratios: &[(impl AsRef<str>, f64, Goal)]) {
    let rows = ratios.iter().map(|(name, ratio, goal)| {
        let answer = |is_met: bool| if is_met { "yes" } else { "no" };
        let (goal, met) = match goal {
            Goal::AtLeast(bound) => (format!("at least {bound}"), answer(ratio >= bound)),
            Goal::AtMost(bound) => (format!("at most {bound}"), answer(ratio <= bound)),
            Goal::None => (String::new(), ""),
        };
        [
            name.as_ref().to_owned(),
            format!("{ratio:.2}"),
            goal,
            met.to_owned(),
        ]
    });
    table(["Ratio", "Measured", "Goal", "Met"], rows);
}
