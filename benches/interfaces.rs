//! Times each API and input type on a small map, and then with ten times the samples, the nodes and
//! the features.
//!
//!     cargo bench --features std --bench interfaces
//!
//! Times are in nanoseconds per sample, unless a row's name says otherwise.

mod support;

use std::hint::black_box;

use somkit::distance::Euclidean;
use somkit::nalgebra::{DMatrixView, SVector};
use somkit::prelude::*;
use somkit::{BatchSums, Masked, Samples, Weight};
use support::timing::measure_ns;
use support::workload::Workload;

const CLASS_COUNT: usize = 12;

/// The names and times of the operations in one column of the result table.
#[derive(Default)]
struct Timings {
    names: Vec<String>,
    ns_per_unit: Vec<f64>,
}

impl Timings {
    /// Times `operation`, which processes `unit_count` units.
    fn record<R>(
        &mut self,
        name: &str,
        unit_count: usize,
        operation: impl FnMut() -> Result<R, Error>,
    ) -> Result<(), Error> {
        self.ns_per_unit.push(measure_ns(operation)? / unit_count as f64);
        self.names.push(name.into());
        Ok(())
    }

    /// Times one call of `operation` for each of `rows`.
    fn record_per_row<X, R>(
        &mut self,
        name: &str,
        rows: &[X],
        mut operation: impl FnMut(&X) -> Result<R, Error>,
    ) -> Result<(), Error> {
        self.record(name, rows.len(), || {
            for row in rows {
                black_box(operation(black_box(row))?);
            }
            Ok(())
        })
    }

    /// Times one batch epoch on a copy of `som`.
    fn record_epoch<M: Map<Scalar = f32> + Clone>(
        &mut self,
        name: &str,
        som: &M,
        samples: &(impl Samples<f32> + ?Sized),
    ) -> Result<(), Error> {
        let plan = Batch::new(1).radius(1.0);
        let workspace = &mut DynWorkspace::new();
        self.record(&format!("epoch: {name}"), samples.count(), || {
            som.clone().train(samples, &plan, .., workspace)
        })
    }

    /// Times `classify` on `dyn_model`, and on a const-sized copy of it.
    fn record_classify<T: Weight, const W: usize, const H: usize, const D: usize>(
        &mut self,
        scalar_name: &str,
        dyn_model: &DynClassifier<T>,
        rows: &[[T::Reading; D]],
    ) -> Result<(), Error> {
        let const_model = Classifier::<T, W, H, D>::try_from_bytes(&dyn_model.to_bytes())?;
        let format_name = |sizing| format!("`classify`: {sizing}-sized, `{scalar_name}`");
        self.record_per_row(&format_name("const"), rows, |row| const_model.classify(row))?;
        self.record_per_row(&format_name("runtime"), rows, |row| dyn_model.classify(row))
    }
}

fn main() -> Result<(), Error> {
    let titles = ["12x9x11, 3000", "10x samples", "10x nodes", "10x features"];
    let columns = [
        time_interfaces::<12, 9, 11>(3000)?,
        time_interfaces::<12, 9, 11>(30_000)?,
        time_interfaces::<36, 30, 11>(3000)?,
        time_interfaces::<12, 9, 110>(3000)?,
    ];
    println!("| {:34} |{}", "", titles.map(|title| format!(" {title:>13} |")).concat());
    for (row, name) in columns[0].names.iter().enumerate() {
        let cells = columns.each_ref().map(|column| format!(" {:13.0} |", column.ns_per_unit[row]));
        println!("| {name:34} |{}", cells.concat());
    }
    Ok(())
}

fn time_interfaces<const W: usize, const H: usize, const D: usize>(
    sample_count: usize,
) -> Result<Timings, Error> {
    let workload = Workload::generate_mixture(Grid::new(W, H, Topology::Hex)?, D, sample_count)?;
    let (rows, _) = workload.samples.as_chunks::<D>();
    let dyn_som = workload.to_som(Euclidean)?;
    let const_som = Som::<f32, W, H, D>::try_from(&dyn_som)?;
    let mut timings = Timings::default();

    // Batch training, with each input type.
    let vectors: Vec<_> = rows.iter().map(|&row| SVector::from(row)).collect();
    let nested_vecs: Vec<_> = rows.iter().map(|row| row.to_vec()).collect();
    let matrix = DMatrixView::from_slice(&workload.samples, D, sample_count).into_owned();
    let identity_scaler = Scaler::new([0.0; D], [1.0; D])?;
    let missing_mask: Vec<_> = (0..sample_count * D).map(|index| index % (D + 1) == 0).collect();
    timings.record_epoch("const-sized, arrays", &const_som, rows)?;
    timings.record_epoch("const-sized, `SVector`", &const_som, &vectors)?;
    timings.record_epoch("const-sized, scaled", &const_som, &identity_scaler.apply(rows))?;
    timings.record_epoch("runtime-sized, `DMatrix`", &dyn_som, &matrix)?;
    timings.record_epoch("runtime-sized, `Vec` of rows", &dyn_som, &nested_vecs)?;
    timings.record_epoch("a gap in most rows", &dyn_som, &Masked::new(rows, &missing_mask)?)?;

    // The other map operations.
    let workspace = &mut DynWorkspace::new();
    timings.record("`BatchSums`, chunks of 1,000", sample_count, || {
        let mut sums = BatchSums::new(&const_som);
        for chunk in rows.chunks(1000) {
            sums.add(&const_som, chunk, workspace)?;
        }
        Ok(())
    })?;
    let mut online_som = const_som.clone();
    let online_plan = Online::new(1000).radius(1.0).rate(0.05);
    timings.record_per_row("`nearest`", rows, |row| const_som.nearest(row))?;
    timings.record_per_row("`learn`", rows, |row| online_som.learn(row, &online_plan, 0))?;
    timings.record_per_row("`fill_in`", rows, |row| const_som.fill_in(row, &missing_mask[..D]))?;
    timings.record("`ScaledSom`, 30 epochs", sample_count, || {
        ScaledSom::fit_with(rows, workload.grid, &Batch::default())
    })?;

    // Classification. A row's class is the band of the grid that holds its BMU, so it is learnable.
    let assign_class = |row| Ok((const_som.nearest(row)?.node * CLASS_COUNT / (W * H)) as u16);
    let classes = rows.iter().map(assign_class).collect::<Result<Vec<_>, Error>>()?;
    let mut parameters = Recipe::new(workload.grid);
    parameters.axes = Some(8);
    timings.record("training a classifier", sample_count, || {
        DynClassifier::train(rows, &classes, &parameters)
    })?;
    let model = DynClassifier::train(rows, &classes, &parameters)?;
    let units = [1e-3; D];
    let counts: Vec<_> = rows.iter().map(|row| row.map(|value| (value * 1e3) as i32)).collect();
    timings.record_classify::<f32, W, H, D>("f32", &model, rows)?;
    timings.record_classify::<i16, W, H, D>("i16", &model.quantize(&units)?, &counts)?;
    timings.record_classify::<i8, W, H, D>("i8", &model.quantize(&units)?, &counts)?;
    timings.record("saving and loading, per KB", model.saved_len() / 1000, || {
        DynClassifier::<f32>::from_bytes(&model.to_bytes())
    })?;

    let mut monitor = Monitor::<4, 4, D>::new(Vigilance::new(2000));
    timings.record_per_row("a 4x4 `Monitor`", &counts, |row| Ok(monitor.observe(row)))?;
    Ok(timings)
}
