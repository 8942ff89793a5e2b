//! Prints, tabulates and plots the scores of the test rows.

use std::collections::BTreeMap;

use anyhow::Result;
use somkit::Observation;
use somkit::plot::{Figure, HeatMap, Palette, Trace};
use somkit::prelude::*;

use crate::cli::print_line;
use crate::output::csv_text::escape_formula;
use crate::table::{Table, has_values};

/// Alarm counts are listed by label only up to this many distinct labels.
const MAX_LISTED_LABELS: usize = 30;

#[derive(Default)]
struct LabelCounts {
    row_count: usize,
    alarm_count: usize,
}

/// Prints the alarm counts, overall and by label, and the feature that caused the most alarms.
/// `test` has a row for each observation.
pub fn print_alarm_summary(observations: &[Observation], test: &Table, threshold: u32) {
    let mut alarms_by_feature = vec![0; test.feature_count()];
    for observation in observations.iter().filter(|observation| observation.is_alarm) {
        alarms_by_feature[observation.feature] += 1;
    }
    print_line!(
        "threshold {threshold}; alarms on {} of {} test rows",
        alarms_by_feature.iter().sum::<usize>(),
        observations.len()
    );

    let mut counts_by_label: BTreeMap<&String, LabelCounts> = BTreeMap::new();
    for (observation, label) in observations.iter().zip(test.labels.iter().flatten()) {
        let counts = counts_by_label.entry(label).or_default();
        counts.row_count += 1;
        if observation.is_alarm {
            counts.alarm_count += 1;
        }
    }
    if counts_by_label.len() <= MAX_LISTED_LABELS {
        for (label, LabelCounts { row_count, alarm_count }) in counts_by_label {
            print_line!("label {label:?}: alarms on {alarm_count} of {row_count}");
        }
    }

    if let Some((alarm_count, name)) = alarms_by_feature.into_iter().zip(&test.features).max()
        && alarm_count > 0
    {
        print_line!("{name:?} is most to blame in {alarm_count} of them");
    }
}

pub fn plot_results(
    monitor: &impl Watch,
    observations: &[Observation],
    threshold: u32,
    title: &str,
) -> Result<Figure> {
    let grid = monitor.grid();
    let scores: Vec<u32> = observations.iter().map(|observation| observation.score).collect();
    let u_matrix = monitor.to_map()?.u_matrix();
    Ok(Figure::new(3)
        .title(title)
        .panel(Trace::new("Scores, and the threshold", &scores, Some(threshold)))
        .panel(HeatMap::new("U-matrix", grid, &u_matrix)?.caption("scaled units"))
        .panel(
            HeatMap::new("Hits", grid, monitor.hits())?
                .palette(Palette::Magma)
                .caption("normal rows"),
        ))
}

/// Generates a record for each row of `test`. `observations` covers only the non-empty rows, and an
/// empty row gets just its line number.
pub fn generate_scores_csv(observations: &[Observation], test: &Table) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["score", "anomaly", "baseline_distance", "line", "feature"])?;
    let mut observations = observations.iter();
    for (values, line_number) in test.rows().zip(&test.line_numbers) {
        let observation = if has_values(values) { observations.next() } else { None };
        writer.serialize((
            observation.map(|observation| observation.score),
            observation.map(|observation| u8::from(observation.is_alarm)),
            observation.map(|observation| observation.baseline_distance),
            line_number,
            observation.map(|observation| escape_formula(&test.features[observation.feature])),
        ))?;
    }
    Ok(writer.into_inner()?)
}
