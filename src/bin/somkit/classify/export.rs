//! Generates the files that firmware embeds: the models, Rust and C sources, and test vectors.

use std::fmt::Write;

use anyhow::{Context, Result};

use super::dataset::Dataset;
use super::evaluation::Evaluation;
use crate::output::OutputFile;
use crate::schema::{SCHEMA_FILE_NAME, Schema};

const MAX_SELF_TEST_COUNT: usize = 5;

/// The class that `test-rows.bin` stores for a label that is not in the schema.
const UNKNOWN_CLASS: i32 = -1;

const C_ELEMENTS_PER_LINE: usize = 24;

/// Generates every file. `evaluations` are those of the `f32`, `i16` and `i8` models, in that
/// order. The first may be absent.
pub fn generate_files(
    schema: &Schema,
    test: &Dataset,
    evaluations: &[Evaluation],
) -> Result<Vec<OutputFile>> {
    // The self-tests are evenly spaced among the complete rows.
    let complete_rows: Vec<usize> = test.complete_rows().collect();
    let self_test_count = complete_rows.len().min(MAX_SELF_TEST_COUNT);
    let self_test_rows: Vec<usize> = (0..self_test_count)
        .map(|index| complete_rows[index * complete_rows.len() / self_test_count])
        .collect();

    let mut files = Vec::new();
    for Evaluation { scalar_name, model_bytes, .. } in evaluations {
        files.push(OutputFile::new(format!("model-{scalar_name}.som"), model_bytes.clone()));
    }
    let i8_evaluation = evaluations.last().context("there is no model to export")?;
    files.extend([
        OutputFile::new(
            "model.rs",
            generate_rust_source(schema, test, &self_test_rows, evaluations)?,
        ),
        OutputFile::new(
            "model.h",
            generate_c_header(schema, test, &self_test_rows, i8_evaluation)?,
        ),
        OutputFile::new(SCHEMA_FILE_NAME, schema.to_json()?),
        OutputFile::new("test-rows.bin", encode_test_rows(test, &complete_rows)),
    ]);
    Ok(files)
}

/// Encodes each of `rows` as little-endian `i32`s: its counts, and then its true class.
fn encode_test_rows(test: &Dataset, rows: &[usize]) -> Vec<u8> {
    let mut words = Vec::new();
    for &row in rows {
        words.extend_from_slice(test.slice_row(&test.counts, row));
        words.push(test.classes[row].map_or(UNKNOWN_CLASS, i32::from));
    }
    words.into_iter().flat_map(i32::to_le_bytes).collect()
}

/// Generates `model.rs`. `{:?}` escapes names as Rust literals, so they cannot inject code.
fn generate_rust_source(
    schema: &Schema,
    test: &Dataset,
    self_test_rows: &[usize],
    evaluations: &[Evaluation],
) -> Result<String> {
    let Schema { feature_names, units, class_names, .. } = schema;
    let mut source = String::new();
    writeln!(source, "// Written by `somkit classify`. Use it with `include!` or as a module.\n")?;
    writeln!(source, "pub const FEATURES: usize = {};", feature_names.len())?;
    writeln!(source, "pub const FEATURE_NAMES: [&str; FEATURES] = {feature_names:?};")?;
    writeln!(source, "pub const CLASS_NAMES: [&str; {}] = {class_names:?};", class_names.len())?;
    writeln!(source, "/// The integer models take each reading divided by its unit.")?;
    writeln!(source, "pub const UNITS: [f32; FEATURES] = {units:?};")?;

    for Evaluation { scalar_name, grid, model_bytes, fingerprint, .. } in evaluations {
        let suffix = scalar_name.to_uppercase();
        let model_type = format!(
            "somkit::Classifier<{scalar_name}, {}, {}, FEATURES, [u8; {}]>",
            grid.width(),
            grid.height(),
            model_bytes.len()
        );
        writeln!(source, "\npub const FINGERPRINT_{suffix}: u32 = {fingerprint:#010x};")?;
        writeln!(source, "#[allow(long_running_const_eval)]")?;
        writeln!(source, "pub static MODEL_{suffix}: {model_type} =")?;
        writeln!(
            source,
            "    somkit::Classifier::from_bytes(include_bytes!(\"model-{scalar_name}.som\"));"
        )?;
    }

    let model_count = evaluations.len();
    let model_names = if model_count == 3 { "f32, i16 and i8" } else { "i16 and i8" };
    writeln!(
        source,
        "\n/// Readings, the same as counts, and the class that the {model_names} models must give."
    )?;
    writeln!(
        source,
        "pub const SELF_TESTS: [([f32; FEATURES], [i32; FEATURES], [u16; {model_count}]); {}] = [",
        self_test_rows.len()
    )?;
    for &row in self_test_rows {
        let floats = test.slice_row(&test.floats, row);
        let counts = test.slice_row(&test.counts, row);
        let expected_classes: Vec<u16> =
            evaluations.iter().map(|evaluation| evaluation.predictions[row]).collect();
        writeln!(source, "    ({floats:?}, {counts:?}, {expected_classes:?}),")?;
    }
    writeln!(source, "];")?;
    Ok(source)
}

/// Generates `model.h`, which embeds the model of `evaluation`.
fn generate_c_header(
    schema: &Schema,
    test: &Dataset,
    self_test_rows: &[usize],
    evaluation: &Evaluation,
) -> Result<String> {
    let feature_names = format_c_array(&schema.feature_names, |name| format_c_string(name));
    let class_names = format_c_array(&schema.class_names, |name| format_c_string(name));
    let units = format_c_array(&schema.units, |unit| format!("{unit:e}f"));
    let model_bytes = format_c_array(&evaluation.model_bytes, u8::to_string);

    let mut source = String::new();
    writeln!(source, "/* Written by `somkit classify`. It holds the i8 model, for somkit.h. */")?;
    writeln!(source, "#pragma once\n#include <stdint.h>\n")?;
    writeln!(source, "#define MODEL_FEATURES {}", schema.feature_names.len())?;
    writeln!(source, "#define MODEL_CLASSES {}", schema.class_names.len())?;
    writeln!(source, "#define MODEL_FINGERPRINT {:#010x}u\n", evaluation.fingerprint)?;
    writeln!(source, "static const char *const MODEL_FEATURE_NAMES[] = {feature_names};")?;
    writeln!(source, "static const char *const MODEL_CLASS_NAMES[] = {class_names};")?;
    writeln!(source, "/* The model takes each reading divided by its unit. */")?;
    writeln!(source, "static const float MODEL_UNITS[] = {units};")?;
    writeln!(source, "static const uint8_t MODEL_BYTES[] = {model_bytes};")?;

    // C does not allow an empty array.
    if !self_test_rows.is_empty() {
        let self_tests = format_c_array(self_test_rows, |&row| {
            let counts = format_c_array(test.slice_row(&test.counts, row), i32::to_string);
            format!("{{{counts}, {}}}", evaluation.predictions[row])
        });
        writeln!(source, "\n/* Counts, and the class that they must give. */")?;
        writeln!(
            source,
            "static const struct {{ int32_t counts[MODEL_FEATURES]; uint16_t class_number; }}"
        )?;
        writeln!(source, "MODEL_SELF_TESTS[] = {self_tests};")?;
    }
    Ok(source)
}

/// Formats `elements` as a C initializer list.
fn format_c_array<V>(elements: &[V], format_element: impl Fn(&V) -> String) -> String {
    let lines: Vec<String> = elements
        .chunks(C_ELEMENTS_PER_LINE)
        .map(|chunk| chunk.iter().map(&format_element).collect::<Vec<_>>().join(", "))
        .collect();
    format!("{{{}}}", lines.join(",\n    "))
}

/// Formats `text` as a C string literal. Octal escapes replace every byte that is not printable
/// ASCII, or that could end the literal or start an escape or a trigraph.
fn format_c_string(text: &str) -> String {
    let format_byte = |byte: u8| {
        let is_safe = (b' '..=b'~').contains(&byte) && !b"\"\\?".contains(&byte);
        if is_safe { char::from(byte).to_string() } else { format!("\\{byte:03o}") }
    };
    format!("\"{}\"", text.bytes().map(format_byte).collect::<String>())
}
