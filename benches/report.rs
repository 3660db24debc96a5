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
}

pub fn ratios(ratios: &[(&str, f64, Goal)]) {
    let rows = ratios.iter().map(|(name, ratio, goal)| {
        let (goal, is_met) = match goal {
            Goal::AtLeast(bound) => (format!("at least {bound}"), ratio >= bound),
            Goal::AtMost(bound) => (format!("at most {bound}"), ratio <= bound),
        };
        [
            (*name).to_owned(),
            format!("{ratio:.2}"),
            goal,
            if is_met { "yes" } else { "no" }.to_owned(),
        ]
    });
    table(["Ratio", "Measured", "Goal", "Met"], rows);
}
