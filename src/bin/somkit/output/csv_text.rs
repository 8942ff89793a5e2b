//! Makes users' names and labels safe to write to a CSV file.

use std::collections::HashSet;

/// Prevents CSV injection: prefixes an apostrophe if a spreadsheet would evaluate `cell`.
pub fn escape_formula(cell: &str) -> String {
    let is_formula = (cell.starts_with(['\t', '\r'])
        || cell.trim_start().starts_with(['=', '+', '-', '@']))
        && !cell.parse().is_ok_and(f64::is_finite);
    if is_formula { format!("'{cell}") } else { cell.into() }
}

/// Returns a header of `leading`, the user's `names` and `trailing`. A name that is taken, in any
/// letter case, gets its 1-based column number as a suffix.
pub fn build_header(leading: &[&str], names: &[String], trailing: &[&str]) -> Vec<String> {
    let mut used_names: HashSet<String> =
        leading.iter().chain(trailing).map(|name| name.to_lowercase()).collect();
    let mut header: Vec<String> = leading.iter().map(|&name| name.into()).collect();
    for name in names {
        let mut name = escape_formula(name);
        while !used_names.insert(name.to_lowercase()) {
            name = format!("{name}_{}", header.len() + 1);
        }
        header.push(name);
    }
    header.extend(trailing.iter().map(|&name| name.into()));
    header
}
