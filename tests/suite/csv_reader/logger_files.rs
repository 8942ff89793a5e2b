//! Tests files that imitate the exports of real loggers, and text encodings.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::parse;
use super::table::{Table, read_text};

fn read_table(path: &Path) -> anyhow::Result<Table> {
    parse(&read_text(path)?)
}

fn read_input(file_name: &str) -> anyhow::Result<Table> {
    read_table(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/inputs").join(file_name))
}

fn make_temporary_path(file_name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(file_name)
}

#[test]
fn logger_exports_have_the_expected_names_rows_and_notes() {
    // The file, its features, its row count, its first row, and part of a note.
    #[rustfmt::skip]
    let cases: [(&str, &str, usize, &[f64], &str); _] = [
        ("dash-for-no-reading", "ambient,probe1,probe2", 40, &[22.29, 59.84, 34.84], "times"),
        ("hash-column-late-note-refused", "Temp,RH", 61, &[19.66, 51.27], "row numbers"),
        ("hash-column-shifts-names", "temp,humidity", 30, &[21.3, 53.7], "row numbers"),
        ("header-repeated-after-restart", "temp,gas", 60, &[23.11, 1.98], "line 32 is skipped"),
        ("ids-starting-with-digits", "cd4,cd8", 12, &[727.8, 1612.8], r#""group" contains text, so it is used"#),
        ("serial-monitor-timestamps", "aX,aY,aZ", 40, &[0.272, -0.334, 1.14], ""),
        ("settings-as-wide-as-table", "volts,amps", 30, &[12.31, 0.89], "lines 1, 2, 3 are"),
        ("thousands-separators", "Druck,Leistung,Temp", 25, &[1011.8, 2669.7, 24.6], ""),
        ("three-decimals-semicolon", "temp,rh", 40, &[14.116, 48.624], "as a decimal point"),
        ("torn-serial-lines", "aX,aY,aZ", 148, &[-0.241, 0.169, 0.826], "lines 62, 151 are"),
        ("units-rows-under-header", "Batt,AirT_Avg,RH", 30, &[12.77, 10.02, 68.6], "lines 1, 3, 4"),
        ("windows-1252-units", "Temp (°C),Accel (m/s²),Dust (µg/m³)", 20, &[24.0, 9.29, 12.9], ""),
    ];
    for (name, features, row_count, first_row, note) in cases {
        let table = read_input(&format!("{name}.csv")).unwrap();
        assert_eq!(table.features.join(","), features, "{name}");
        assert_eq!(table.row_count(), row_count, "{name}");
        assert_eq!(table.rows().next().unwrap(), first_row, "{name}");
        assert!(table.notes.concat().contains(note), "{name}: {:?}", table.notes);
    }

    let table = read_input("infinite-reading.csv").unwrap();
    assert_eq!(table.features, ["gFx", "gFy", "Gain"]);
    let expected = "[0.0468, 0.2632, NaN, 0.003, 0.9559, 46.13, -0.0132]";
    assert_eq!(format!("{:?}", &table.values[3..10]), expected);
}

#[test]
fn unreadable_exports_are_rejected_with_the_cause() {
    let cases = [
        (
            "decimal-commas-between-commas.csv",
            "line 1 has 4 cells, but line 2 has 8; quote numbers with decimal commas",
        ),
        ("serial-plotter-name-value.csv", r#"line 1 has "ax:0.48"; move names"#),
    ];
    for (file_name, expected) in cases {
        let message = format!("{:#}", read_input(file_name).unwrap_err());
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn encodings_give_the_same_table() {
    let path = make_temporary_path("encodings.csv");
    for name in ["T (°C)", "µg/m³", "Größe", "Température", "m/s²", "Preis €", "año"] {
        let text = format!("{name};label\r\n1,5;été\r\n2,5;x\r\n");
        let with_bom = format!("\u{feff}{text}");
        let encodings: [Vec<u8>; _] = [
            text.clone().into(),
            with_bom.clone().into(),
            with_bom.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            with_bom.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            encoding_rs::WINDOWS_1252.encode(&text).0.into(),
        ];
        for bytes in encodings {
            fs::write(&path, &bytes).unwrap();
            let table = read_table(&path).unwrap();
            assert_eq!(table.features, [name], "{bytes:?}");
            assert_eq!(table.values, [1.5, 2.5]);
            assert_eq!(table.labels.unwrap(), ["été", "x"]);
        }
    }
}

#[test]
fn binary_and_oversized_files_are_rejected() {
    let path = make_temporary_path("sparse.csv");
    for (size, expected) in [(100, "is binary"), ((2 << 30) + 1, "exceeds 2 GiB")] {
        File::create(&path).unwrap().set_len(size).unwrap();
        let message = format!("{:#}", read_table(&path).unwrap_err());
        fs::remove_file(&path).unwrap();
        assert!(message.contains(expected), "{message}");
    }
}
