//! Renders one table in random combinations of ordinary variations. Each must parse to that table
//! or fail with a line number.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64;

use super::parse;
use crate::support::make_rng;

const CASE_COUNT: u64 = 2000;

/// Rejecting every file must not pass the test.
const MIN_ACCEPTED_FRACTION: f64 = 0.75;

const NAMES: [&str; 4] = ["pressure", "flow", "torque", "speed"];
const UNITS: [&str; 4] = ["hPa", "l/min", "Nm", "[rpm]"];
const CLASSES: [&str; 3] = ["idle", "run", "fault"];

type Line = Vec<String>;

/// The table, and the choices that affect its cells.
#[derive(Debug)]
struct Case {
    /// The values in hundredths, so that their sums are exact.
    rows: Vec<Vec<i64>>,
    decimal_mark: &'static str,
    group_separator: &'static str,
    has_header: bool,
    has_dates: bool,
    label_position: Option<LabelPosition>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum LabelPosition {
    First,
    Last,
}

fn choose<T: Copy>(rng: &mut Pcg64, options: &[T]) -> T {
    *options.choose(rng).unwrap()
}

fn to_line(cells: &[&str]) -> Line {
    cells.iter().map(|&cell| cell.into()).collect()
}

impl Case {
    fn generate(rng: &mut Pcg64) -> Self {
        let feature_count = rng.random_range(2..=NAMES.len());
        let max_value = choose(rng, &[9_000, 900_000]);
        let row_count = rng.random_range(8..40);
        let mut generate_row =
            |_| (0..feature_count).map(|_| rng.random_range(-500..max_value)).collect();
        let rows = (0..row_count).map(&mut generate_row).collect();
        let formats = [(".", ""), (".", ""), (",", ""), (".", ","), (",", "."), (",", "\u{a0}")];
        let (decimal_mark, group_separator) = choose(rng, &formats);
        Self {
            rows,
            decimal_mark,
            group_separator,
            has_header: rng.random_bool(0.85),
            has_dates: rng.random_bool(0.3),
            label_position: choose(
                rng,
                &[None, Some(LabelPosition::First), Some(LabelPosition::Last)],
            ),
        }
    }

    fn feature_count(&self) -> usize {
        self.rows[0].len()
    }

    fn format_number(&self, hundredths: i64) -> String {
        let mut integer = (hundredths.abs() / 100).to_string();
        if integer.len() > 3 {
            integer.insert_str(integer.len() - 3, self.group_separator);
        }
        let sign = if hundredths < 0 { "-" } else { "" };
        format!("{sign}{integer}{}{:02}", self.decimal_mark, hundredths.abs() % 100)
    }

    /// Adds the date and label columns to `features`, if the table has them.
    fn complete_line(&self, mut features: Line, date: &str, label: &str) -> Line {
        match self.label_position {
            Some(LabelPosition::First) => features.insert(0, label.into()),
            Some(LabelPosition::Last) => features.push(label.into()),
            None => {}
        }
        if self.has_dates {
            features.insert(0, date.into());
        }
        features
    }

    fn format_row(&self, values: &[i64], date: &str, label: &str) -> Line {
        self.complete_line(
            values.iter().map(|&value| self.format_number(value)).collect(),
            date,
            label,
        )
    }

    /// Returns the cells of each line. An empty line is blank.
    fn generate_lines(&self, rng: &mut Pcg64) -> Vec<Line> {
        let count = self.feature_count();
        let preambles: [&[&[&str]]; _] = [
            &[],
            &[],
            &[&["Report"]],
            &[&["Pump test bench"], &[]],
            &[&["Run 12, March 2026"]],
            &[&["Device", "PX-7"], &["Rate", "50"], &[]],
            &[&["Operator:", "Kim"], &["Date:", "2026-03-02"]],
            &[&["# exported by logger 2.1"], &["# gain 4"]],
        ];
        let mut lines: Vec<Line> =
            choose(rng, &preambles).iter().map(|cells| to_line(cells)).collect();

        let mut header = Vec::new();
        if self.has_header {
            header.push(self.complete_line(to_line(&NAMES[..count]), "when", "state"));
            if rng.random_bool(0.3) {
                header.push(self.complete_line(to_line(&UNITS[..count]), "-", "-"));
            }
        }
        let page_len = choose(rng, &[6, usize::MAX, usize::MAX]);
        for (index, row) in self.rows.iter().enumerate() {
            if index % page_len == 0 {
                lines.extend(header.clone());
            }
            let date = format!("2026-03-02T10:{index:02}:00");
            lines.push(self.format_row(row, &date, CLASSES[index % CLASSES.len()]));
        }

        if rng.random_bool(0.3) {
            let sums: Vec<i64> =
                (0..count).map(|column| self.rows.iter().map(|row| row[column]).sum()).collect();
            let name = choose(rng, &["Total", "Totaal", ""]);
            lines.push(self.format_row(&sums, name, if self.has_dates { "" } else { name }));
        }
        let footers: [&[&[&str]]; _] =
            [&[], &[], &[&["End of file"]], &[&[], &["Samples", "30"]], &[&["Page 1 of 1"]]];
        lines.extend(choose(rng, &footers).iter().map(|cells| to_line(cells)));
        lines
    }
}

/// Joins `lines` in a random dialect.
fn render_lines(lines: &[Line], has_header: bool, rng: &mut Pcg64) -> String {
    let delimiter = choose(rng, &[",", ", ", ";", "\t", "|", " "]);
    let symbol = &delimiter[..1];
    let line_ending = choose(rng, &["\n", "\r\n", "\r"]);
    let cell_width = if delimiter == " " { choose(rng, &[0, 12]) } else { 0 };
    let quotes_all = rng.random_bool(0.2);
    // Some programs write decimal commas between commas without quotes. Only a header shows that.
    let quotes_delimiters = !has_header || rng.random_bool(0.8);
    let trailer = choose(rng, &["", "", delimiter]);
    // A spreadsheet pads every line to the same length.
    let min_len = choose(rng, &[0, lines.iter().map(Vec::len).max().unwrap()]);

    let mut text = String::from(choose(rng, &["", "\u{feff}"]));
    if delimiter == ";" && rng.random_bool(0.3) {
        text += &format!("sep=;{line_ending}");
    }
    for line in lines {
        let cells = (0..line.len().max(min_len)).map(|column| {
            let cell = line.get(column).map_or("", String::as_str);
            let is_quoted = quotes_all || (quotes_delimiters && cell.contains(symbol));
            let cell = if is_quoted { format!("\"{cell}\"") } else { cell.into() };
            format!("{cell:>cell_width$}")
        });
        text += &(cells.collect::<Vec<_>>().join(delimiter) + trailer + line_ending);
    }
    text
}

#[test]
fn every_variation_gives_the_clean_table_or_an_error() {
    let mut accepted_count = 0;
    for seed in 0..CASE_COUNT {
        let mut rng = make_rng(seed);
        let case = Case::generate(&mut rng);
        let text = render_lines(&case.generate_lines(&mut rng), case.has_header, &mut rng);
        let context = format!("seed {seed}:\n{}", text.replace('\r', "\n"));
        let table = match parse(&text) {
            Ok(table) => table,
            Err(error) => {
                assert!(error.to_string().contains("line "), "{error} in {context}");
                continue;
            }
        };
        accepted_count += 1;

        let values: Vec<f64> =
            case.rows.concat().iter().map(|&value| value as f64 / 100.0).collect();
        assert_eq!(table.values, values, "{context}");
        let classes = CLASSES.into_iter().cycle().take(case.rows.len()).map(String::from);
        assert_eq!(table.labels, case.label_position.map(|_| classes.collect()), "{context}");
        if case.has_header {
            assert_eq!(table.features, NAMES[..case.feature_count()], "{context}");
        } else {
            assert!(table.features.iter().all(|name| name.starts_with("column ")), "{context}");
        }
    }
    assert!(
        f64::from(accepted_count) >= MIN_ACCEPTED_FRACTION * CASE_COUNT as f64,
        "{accepted_count}"
    );
}
