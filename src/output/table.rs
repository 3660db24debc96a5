//! Columns for a terminal.

use crate::text::one_line;

/// The rows in aligned columns under their head. Empty where there are no rows.
pub fn table<const N: usize>(
    head: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    indent: &str,
) -> String {
    let mut lines: Vec<[String; N]> = vec![head.map(str::to_owned)];
    lines.extend(rows.map(|row| row.map(|cell| one_line(&cell).into_owned())));
    let widths: [usize; N] = std::array::from_fn(|column| {
        lines
            .iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
            .min(80)
    });
    let line = |row: &[String; N]| {
        let cells: String = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:<width$}  "))
            .collect();
        format!("{indent}{}\n", cells.trim_end())
    };
    if lines.len() > 1 {
        lines.iter().map(line).collect()
    } else {
        String::new()
    }
}
