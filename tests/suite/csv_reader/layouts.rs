//! Tests the detection of headers, comments, footers, malformed lines and number formats.

use super::{format_table, parse};

/// Formats `row_count` rows of two numbers.
fn format_rows(row_count: usize) -> String {
    (0..row_count).map(|row| format!("{}.25,{}.75\n", row * 7 % 11, row * 5 % 13)).collect()
}

fn assert_error(text: &str, expected: &str) {
    let message = format!("{:#}", parse(text).expect_err(text));
    assert!(message.contains(expected), "{text:?}: {message}");
}

#[test]
fn comments_and_directives_are_skipped() {
    let texts = [
        "#! FIELDS phi psi\n#! SET min_phi -pi\n 1.5 -2\n#! FIELDS phi psi\n 0.25 4\n",
        "# Created by gmx\n# phi psi\n@    title \"Rama\"\n@TYPE xy\n1.5\t -2\n0.25\t  4\n",
        "# 300 K, 1 bar\nphi,psi\n1.5,-2\n#9,9\n# restart\n0.25,4\n# end\n",
        "# phi,psi\n#\n1.5,-2\n0.25,4\n",
        "# phi psi\n1 1.5 -2\n2 0.25 4\n",
        "phi,psi\n-,-\n1.5,-2\n0.25,4\n",
        "#;phi;psi\n1;1,5;-2\n2;0,25;4\n",
        "phi,psi\n[rad],1\n-----,-----\n1.5,-2\n0.25,4\n",
    ];
    for text in texts {
        let table = parse(text).unwrap_or_else(|error| panic!("{text:?}: {error:#}"));
        assert_eq!(format_table(&table), "phi psi [1.5, -2.0, 0.25, 4.0]", "{text:?}");
    }
    assert_eq!(parse(texts[0]).unwrap().line_numbers, [3, 5]);
}

#[test]
fn default_pandas_names_are_a_header() {
    let table = parse(",0,1\n0,1.5,-2\n1,0.25,4\n").unwrap();
    assert_eq!(format_table(&table), "0 1 [1.5, -2.0, 0.25, 4.0]");
}

#[test]
fn labels_that_resemble_syntax_remain_text() {
    for labels in [["#1", "x"], ["#f00", "#0f0"], ["+", "-"], ["none", "inf"], ["max", "max"]] {
        let table = parse(&format!("label,a,b\n{},1,2\n{},3,5\n", labels[0], labels[1])).unwrap();
        assert_eq!(table.labels.unwrap(), labels);
    }
}

#[test]
fn markers_are_missing_values_in_any_column() {
    for marker in ["-", "---", "—", "inf", "+Inf", "−∞", "-nan", "#DIV/0!", "#N/A", "None"] {
        let table = parse(&format!("a,b\n{marker},1\n2,{marker}\n3,4\n")).unwrap();
        assert_eq!(format_table(&table), "a b [NaN, 1.0, 2.0, NaN, 3.0, 4.0]", "{marker}");
    }
}

#[test]
fn rows_of_delimiters_are_missing_values_with_line_numbers() {
    let table = parse("Log\n\na,b\n,\n1,2\n,\n3,\n,\n").unwrap();
    assert_eq!(format_table(&table), "a b [NaN, NaN, 1.0, 2.0, NaN, NaN, 3.0, NaN, NaN, NaN]");
    assert_eq!(table.line_numbers, [4, 5, 6, 7, 8]);
}

#[test]
fn thousands_separators_are_read_unless_ambiguous() {
    for row in ["1.234.567;2,5", "1,234,567;2.5", "1 234 567;2,5", "1'234'567;2.5"] {
        assert_eq!(parse(&format!("a;b\n{row}\n")).unwrap().values, [1_234_567.0, 2.5], "{row}");
    }
    assert_error("a;b\n987;1\n1.234;2\n", r#"line 3, column "a": "1.234" could contain"#);
    assert_error("a;b\n12,34,5;2.5\n1;2\n", r#""12,34,5" is not"#);
}

#[test]
fn few_malformed_lines_are_skipped_and_many_are_an_error() {
    let rows = format_rows(20);
    let expected = parse(&format!("a,b\n{rows}{rows}")).unwrap().values;
    for line in ["1.5", "1.5,2.5,3.5", "0.41-0.2,1", "Sensor reset", "Sensor reset,"] {
        let table = parse(&format!("a,b\n{rows}{line}\n{rows}")).unwrap();
        assert_eq!(table.values, expected, "{line}");
        assert_eq!(table.notes, ["line 22 is skipped as malformed"]);
        assert_error(&format!("a,b\n{rows}{line}\n{line}\n{line}\n{rows}"), "(3 of 43)");
    }
    let truncated = parse(&format!("a,b\n{rows}{rows}3.25,1")).unwrap();
    assert_eq!(truncated.values, expected);
}

#[test]
fn summary_rows_are_skipped_with_a_note() {
    let rows = "1.5,20\n2.5,10\n4,40\n3,15\n9,25\n";
    let expected = parse(&format!("a,b\n{rows}")).unwrap().values;
    for summary in ["20,110", ",110", "4,22", "Total,110", "Rows: 5"] {
        let table = parse(&format!("a,b\n{rows}{summary}\n")).unwrap();
        assert_eq!(table.values, expected, "{summary}");
        assert_eq!(table.notes, ["line 7 is skipped as a summary or footer"]);
    }
    assert_eq!(parse(&format!("a,b\n20,110\n{rows}")).unwrap().values, expected);
    for row in ["20,30", "4,30", "4,"] {
        assert_eq!(parse(&format!("a,b\n{rows}{row}\n")).unwrap().row_count(), 6, "{row}");
    }
    assert_eq!(parse("a,b\n0,0\n1,2\n-1,-2\n3,5\n-3,-5\n0,0\n").unwrap().row_count(), 6);
    let text = "kind,a\nx,1\nx,2\nx Total,3\ny,4\ny Total,4\nGrand Total,7\n";
    assert_eq!(parse(text).unwrap().values, [1.0, 2.0, 4.0]);
}

#[test]
fn ambiguous_layouts_are_rejected() {
    let rows = format_rows(30);
    assert_error(&format!("a,b\n{rows}b,a\n{rows}"), "line 32 has text in place of numbers");
    assert_error(&format!("a,b\n{rows}a,b,c\n{}", "1,2,3\n".repeat(50)), "line 2 has 2 cells");
    assert_error(&format!("Device,Logger\nleft,right\n{rows}"), "line 1 or line 2 could be");
    assert_error(&format!("Run,one\n\nA,C\n{rows}"), "line 1 or line 3 could be");
    assert_error(&format!("0,1\n{rows}"), "line 1 could be a header or data");
    assert_error(&format!("a,b,c\n{rows}"), "line 1 has 3 cells, but line 2 has 2");
    assert_error(&format!("a,b\n# size,\"5\n{rows}{rows}1,2\n"), "line 2 has an unclosed quote");
    assert_error("a,b\n11,26,3\n12,5,4\n", "quote numbers with decimal commas");
    assert_error("1,50,2,05\n3,25,4,75\n", "line 1 could contain decimal commas");
    assert_error("sample,400,410,420\nx,1,5,2\ny,3,1,4\n", "line 1 could be a header or data");
    assert_error("a,b\n1,ax:0.1\n2,ax:0.3\n", r#""ax:0.1" is not a number"#);
}
