//! Tests the examples' CSV reader on the formats that spreadsheets, R, pandas and loggers write.

#[expect(dead_code, reason = "the examples use the rest")]
#[path = "../../src/bin/somkit/table/mod.rs"]
pub mod table;

mod layouts;
mod logger_files;
mod variations;

use table::sentinels::Sentinels;
use table::{ColumnOptions, Table};

use crate::support::read_test_input;

pub fn parse(text: &str) -> anyhow::Result<Table> {
    Table::parse(text, &ColumnOptions::default(), None)
}

/// Formats the feature names and the values. A missing value appears as NaN.
fn format_table(table: &Table) -> String {
    format!("{} {:?}", table.features.join(" "), table.values)
}

#[test]
fn equivalent_formats_parse_identically() {
    let texts = [
        "a,b,label\n1.5,-2,猫\n0.25,4,x\n",
        "\u{feff}a,b,LABEL\r\n1.5,-2,猫\r\n\r\n0.25,4,x",
        "a;b;Label\n1,5;-2;猫\n0,25;4;x\n",
        "a\tb\tlabel\n1.5\t\u{2212}2\t猫\n0.25\t4\tx\n",
        "Readings, 2026\n\n\"a\", b ,label,\n\"1.5\", -2 ,\"猫\",\n2.5e-1,+4,x,\n",
        "Readings,,\nlabel,a,b\n猫,\"1,5\",-2\nx,\"0,25\",4\n",
        "a,remark,b,label\n1.5,fine,-2,猫\n0.25,,4,x\n",
        "Bench test log\na, b, label\n1.5, -2, 猫\n0.25, 4, x\n",
        "# a b label\n1.5 -2 猫\n0.25 4 x\n",
        "a,b,label,remark\n1.5,-2,猫,ok; 5\n0.25,4,x,\"one,\nFlat 2, 14, High St, 6\"\n",
        "1.5,-2,猫\n0.25,4,x\n",
        "  a   b label\n1.5  -2 \"猫\"\n0.25  4 x \n",
        "\"\",\"a\",\"b\",\"day\",\"label\"\n\"7\",1.5,-2,3 Jan 2024,猫\n\"2\",0.25,4,04.01.2024,x\n",
    ];
    for text in texts {
        let table = parse(text).unwrap_or_else(|error| panic!("{text:?}: {error:#}"));
        assert_eq!(table.values, [1.5, -2.0, 0.25, 4.0], "{text:?}");
        assert_eq!(table.labels.unwrap(), ["猫", "x"], "{text:?}");
    }
}

#[test]
fn empty_cells_are_missing_and_the_label_is_selected_by_name_or_number() {
    for label in ["KIND", "1"] {
        let options = ColumnOptions { label: Some(label.into()), ..ColumnOptions::default() };
        let table = Table::parse("kind,a,b\n007,,2\n1.0,3,\n", &options, None).unwrap();
        assert_eq!(format_table(&table), "a b [NaN, 2.0, 3.0, NaN]");
        assert_eq!(table.labels.unwrap(), ["007", "1.0"]);
    }
}

#[test]
fn malformed_or_ambiguous_input_is_rejected_with_its_location() {
    let cases = [
        ("a,b\n1,2\n\n3,oops\n", r#"line 4, column "b": "oops" is not"#),
        ("a,b\r\n1,2\r\n3,1e999\r\n", r#"line 3, column "b": "1e999" is not"#),
        ("a,b\n1,2\n3\n", "line 3 has 1 cells, expected 2"),
        ("a,b\n1,2\n3,4,5\n", "line 3 has 3 cells, expected 2"),
        ("a;b\n1,234;2\n", r#"line 2, column "a": "1,234" could contain"#),
        ("a;b\n1,5;2.5\n", r#"line 2, column "b": "2.5" is not"#),
        ("1,ERR,ERR\n2,3,4\n", "line 1 could be a header or data"),
        ("a,b\n1.23.4567,2\n3,4\n5,6\n", r#"line 2 is incomplete"#),
        (&read_test_input("cr-only.csv"), r#"line 4, column "b""#),
        ("0,1,2\n5,6,7\n", "line 1 could be a header or data"),
        ("a,b\n1,2 kg\n", r#""2 kg" is not"#),
        ("a,b\n1,\"big\n2,small\n", "line 2 has an unclosed quote"),
        ("v\n11,26\n3,5\n", "line 2 could be two columns, or one"),
        ("a,b\n", "no rows"),
        ("", "no rows"),
    ];
    for (text, expected) in cases {
        let message = format!("{:#}", parse(text).unwrap_err());
        assert!(message.contains(expected), "{text:?}: {message}");
    }
}

#[test]
fn files_from_r_pandas_and_loggers_are_parsed() {
    let two_features = "a b [1.5, 2.0, 2.5, 1.0, 0.5, 3.0]";
    let with_missing_value = "a b [1.5, NaN, 2.5, 1.0, 0.5, 3.0]";
    let cases = [
        ("index-shuffled.csv", two_features, "row numbers"),
        ("index-named.csv", two_features, "row numbers"),
        ("r-write-table.tsv", two_features, "row numbers"),
        ("timestamp-labelled.csv", two_features, "dates"),
        ("na.csv", with_missing_value, ""),
        ("booleans.csv", "a on [1.5, 1.0, 2.5, 0.0, 0.5, 1.0]", "labels"),
        ("mostly-text.csv", "size [1.5, 2.5, 0.5]", "text"),
        ("all-missing-row.csv", "a b [1.5, 2.0, NaN, NaN, 0.5, 3.0, 2.5, 1.0]", ""),
        ("spaces.txt", "column 1 column 2 [1.5, 2.0, 2.5, 1.0, 0.5, 3.0]", "no header"),
        ("pad-quote2.csv", "a b [1.5, 2.0, 2.5, 1.0]", ""),
    ];
    for (file_name, expected_table, expected_note) in cases {
        let table = parse(&read_test_input(file_name)).unwrap();
        assert_eq!(format_table(&table), expected_table, "{file_name}");
        assert!(table.notes.concat().contains(expected_note), "{file_name}: {:?}", table.notes);
    }
    for marker in ["?", "NaN", "n/a"] {
        let table = parse(&read_test_input("na.csv").replace("NA", marker)).unwrap();
        assert_eq!(format_table(&table), with_missing_value, "{marker}");
    }

    let with_decimal_commas = parse("a b\n1,5 2,0\n2,5 1,0\n0,5 3,0\n").unwrap();
    assert_eq!(format_table(&with_decimal_commas), two_features);

    // The first row must not be mistaken for a header.
    let headerless = parse(&read_test_input("first-row-eaten.csv")).unwrap();
    assert_eq!(headerless.line_numbers, [1, 2, 3, 4]);
    assert_eq!(headerless.feature_count(), 4);
}

#[test]
fn row_indices_and_timestamps_are_excluded_unless_kept() {
    let rows = (0..25).map(|row| {
        format!("{},{},{},{}\n", row + 1, 1_700_000_000 + 7 * row, row * 5 % 7, row * row)
    });
    let text = format!("n,stamp,a,b\n{}", rows.collect::<String>());
    assert_eq!(parse(&text).unwrap().features, ["a", "b"]);

    let options = ColumnOptions {
        ignored_columns: vec!["A".into()],
        raw_columns: vec!["1".into()],
        ..ColumnOptions::default()
    };
    assert_eq!(Table::parse(&text, &options, None).unwrap().features, ["n", "b"]);
}

/// Returns whether a column called `name`, with 120 generated values, is selected as a feature.
fn is_feature(name: &str, generate_value: fn(i64) -> i64) -> bool {
    let rows = (0..120).map(|row| format!("{},{}\n", generate_value(row), row * 5 % 7));
    let table = parse(&format!("{name},a\n{}", rows.collect::<String>())).unwrap();
    let is_selected = table.features == [name, "a"];
    assert!(is_selected || table.features == ["a"], "{name}: {:?}", table.features);
    is_selected
}

#[test]
fn row_indices_and_timestamps_are_detected_by_name_unit_or_count() {
    assert!(!is_feature("X", |row| row));
    assert!(!is_feature("packet", |row| row + 1));
    assert!(!is_feature("index", |row| row * 17 % 149));
    assert!(!is_feature("sampleId", |row| row * row * 9));
    assert!(!is_feature("created", |row| 1_700_000_000 - row / 2));
    assert!(!is_feature("Time.s.", |row| row / 9));
    assert!(!is_feature("millis", |row| row % 70 * 10));
    for name in ["seconds_elapsed", "gps_time", "Zeit [s]", "Temps (ms)", "zeit_s", "t", "ms"] {
        assert!(!is_feature(name, |row| 50 + row * 10), "{name}");
    }
    let table = parse(&read_test_input("second-clock-normal.csv")).unwrap();
    assert_eq!(table.features, ["z", "y", "x"]);
}

#[test]
fn sorted_measurements_are_features() {
    assert!(is_feature("dose_mg", |row| row * 5));
    assert!(is_feature("age", |row| row + 18));
    assert!(is_feature("rpm", |row| 100 * (row + row / 9) + row % 3));
    assert!(is_feature("wavelength (nm)", |row| 700 - row));
    assert!(is_feature("frequency", |row| 2_400_000_000 + row * 1000));
    assert!(is_feature("population", |row| row * row * 9));
    for name in ["v [m/s]", "speed_m_s", "m/s", "EC [mS]", "ax_min"] {
        assert!(is_feature(name, |row| row * 5), "{name}");
    }
}

#[test]
fn unsorted_durations_and_distinct_integers_are_features() {
    for name in ["time", "duration_s", "lap_time", "Zeit [s]"] {
        assert!(is_feature(name, |row| row * 3 % 11), "{name}");
        assert!(is_feature(name, |row| row * 17 % 149), "{name}");
    }
    assert!(is_feature("X", |row| row * 17 % 149));
}

#[test]
fn quoted_empty_cell_in_a_single_column_file_is_a_missing_value() {
    assert_eq!(format_table(&parse("v\n1.5\n\"\"\n2\n\n").unwrap()), "v [1.5, NaN, 2.0]");
}

/// Formats a single column: `extra_values`, followed by 200 readings from 15.0 to 24.9.
fn format_readings(extra_values: &[f64]) -> String {
    let readings = (0..200).map(|row| 15.0 + f64::from(row * 37 % 100) / 10.0);
    let rows = extra_values.iter().copied().chain(readings).map(|value| format!("{value}\n"));
    format!("a\n{}", rows.collect::<String>())
}

/// Returns the values that sentinel detection masks in `table`, and its notes.
fn detect_sentinels(table: &Table) -> (Vec<f64>, String) {
    let sentinels = Sentinels::detect(table);
    let cells = table.values.iter().zip(sentinels.to_masked_table().missing_mask());
    let masked_values = cells.filter_map(|(&value, is_missing)| is_missing.then_some(value));
    (masked_values.collect(), sentinels.format_notes().join("\n"))
}

#[test]
fn repeated_isolated_negative_values_are_masked_at_any_frequency() {
    for sentinel in [-127.0, -200.0, -999.9, -9999.0, -1e30] {
        for count in [2, 50, 600] {
            let expected = vec![sentinel; count];
            let (masked, notes) = detect_sentinels(&parse(&format_readings(&expected)).unwrap());
            assert_eq!(masked, expected);
            assert!(notes.ends_with(&format!("as missing: {count}; see --keep")), "{notes}");
        }
    }
    let table = parse(&format_readings(&[-9999.0, -127.0, 9999.0].repeat(60))).unwrap();
    assert_eq!(detect_sentinels(&table).0, [-9999.0, -127.0].repeat(60));

    let table = parse(&read_test_input("code-minus-200.csv")).unwrap();
    assert_eq!(detect_sentinels(&table).0, [-200.0; 26]);
}

#[test]
fn other_isolated_values_are_data_and_the_note_names_the_missing_option() {
    let cases = [(999.0, 16), (9999.0, 1), (32767.0, 5), (-9999.0, 1), (-128.0, 5), (-32768.0, 5)];
    for (value, count) in cases {
        let table = parse(&format_readings(&vec![value; count])).unwrap();
        let (masked, notes) = detect_sentinels(&table);
        assert!(masked.is_empty(), "{value}");
        assert!(notes.contains(r#"at line 2, column "a""#), "{notes}");
        assert!(notes.ends_with(&format!("--missing={value:?}")), "{notes}");
    }
}

#[test]
fn frequent_sentinels_are_masked_but_similar_ordinary_values_are_not() {
    let rows = (0..200).map(|row| {
        let reading = if row % 4 == 0 { -999 } else { 20 + row as i32 * 5 % 7 };
        let balance = if row < 4 { [-999, -850, -1100, -999][row] } else { row as i32 * 3 % 11 };
        let flag = [-999, 0][row % 2];
        let tier = [-49, -99, -199, -999][row % 4];
        let sign = [-1, 0, 1][row % 3];
        format!("{reading},{balance},{flag},{tier},{sign}\n")
    });
    let table = parse(&format!("a,balance,flag,tier,sign\n{}", rows.collect::<String>())).unwrap();
    let missing_mask = Sentinels::detect(&table).to_masked_table().missing_mask();

    // The balance -999 has neighbors, `flag` is binary, and `tier` and `sign` are discrete.
    let expected: Vec<bool> = (0..1000).map(|index| index % 20 == 0).collect();
    assert_eq!(missing_mask, expected);
}

#[test]
fn keep_and_missing_options_override_sentinel_detection() {
    let text = format_readings(&[-200.0, -200.0, 9999.0]);
    let options = ColumnOptions { raw_columns: vec!["a".into()], ..ColumnOptions::default() };
    let table = Table::parse(&text, &options, None).unwrap();
    assert_eq!(detect_sentinels(&table), (vec![], String::new()));

    let options = ColumnOptions { missing_values: vec![9999.0], ..ColumnOptions::default() };
    let table = Table::parse(&text, &options, None).unwrap();
    assert_eq!(table.missing_mask()[..4], [false, false, true, false]);
}

#[test]
fn values_in_the_range_of_a_trained_map_are_not_sentinels() {
    let table = parse(&format_readings(&[-20.0, -20.0])).unwrap();
    for (scale, expected) in [(3.0, true), (15.0, false)] {
        let scaler = somkit::Scaler::new(vec![20.0], vec![scale]).unwrap();
        let masked = Sentinels::detect(&table).without_inliers(&scaler).to_masked_table();
        assert_eq!(masked.values[0].is_nan(), expected, "scale {scale}");
    }
}

#[test]
fn expected_features_are_matched_by_name() {
    let expected_features = ["b", "absent", "A"].map(String::from);
    let options = ColumnOptions::default();
    let table = Table::parse("a,extra,b\n1,2,3\n", &options, Some(&expected_features)).unwrap();
    assert_eq!(format_table(&table), "b absent A [3.0, NaN, 1.0]");
    assert_eq!(table.absent_features, ["absent"]);
}
