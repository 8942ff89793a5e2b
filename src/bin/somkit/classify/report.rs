//! Prints the model summary and the test metrics, and plots the class of each node.

use anyhow::Result;
use somkit::plot::{Figure, HeatMap};
use somkit::prelude::*;

use super::dataset::Dataset;
use super::evaluation::Evaluation;
use crate::cli::print_line;
use crate::schema::Schema;

const MAX_CONFUSION_MATRIX_CLASSES: usize = 40;
const MAX_LEGEND_CLASSES: usize = 200;

/// The minimum width of a column of the confusion matrix, in characters.
const MIN_COLUMN_WIDTH: usize = 5;

pub fn print_summary(model: &DynClassifier<f32>, train: &Dataset, test: &Dataset, schema: &Schema) {
    print_line!(
        "{} rows to train on, {} to test on, {} features, {} classes",
        train.row_count(),
        test.row_count(),
        schema.feature_names.len(),
        schema.class_names.len()
    );
    let projection = match model.axes() {
        Some(projection_dim) => format!("a projection of width {projection_dim}"),
        None => "no projection".into(),
    };
    let grid = model.grid();
    print_line!("a {}x{} map, with {projection}\n", grid.width(), grid.height());
}

/// Prints the per-class metrics of the first evaluation, and the overall metrics of each one.
pub fn print_metrics(
    class_names: &[String],
    true_classes: &[Option<u16>],
    evaluations: &[Evaluation],
) {
    let class_names: Vec<String> =
        class_names.iter().map(|name| name.replace(char::is_control, " ")).collect();
    let class_count = class_names.len();

    print_confusion_matrix(&class_names, true_classes, &evaluations[0]);
    let recalls = compute_recalls(class_count, true_classes, &evaluations[0].predictions);
    for (name, recall) in class_names.iter().zip(recalls) {
        match recall {
            Some(recall) => print_line!("recall of {name}: {recall:.4}"),
            None => print_line!("recall of {name}: no test rows"),
        }
    }
    print_line!("");

    for Evaluation { scalar_name, model_bytes, predictions, .. } in evaluations {
        let correct_count = iter_class_pairs(true_classes, predictions)
            .filter(|(true_class, predicted_class)| true_class == predicted_class)
            .count();
        let accuracy = correct_count as f64 / true_classes.len() as f64;
        let recalls: Vec<f64> =
            compute_recalls(class_count, true_classes, predictions).into_iter().flatten().collect();
        let balanced_accuracy = recalls.iter().sum::<f64>() / recalls.len().max(1) as f64;
        print_line!("accuracy {scalar_name} {accuracy:.4}");
        print_line!("balanced accuracy ({scalar_name}) {balanced_accuracy:.4}");
        print_line!(
            "memory {scalar_name}: {} bytes of flash, and no static RAM",
            model_bytes.len()
        );
    }
}

/// Returns the recall of each class, or `None` for a class that has no test rows.
fn compute_recalls(
    class_count: usize,
    true_classes: &[Option<u16>],
    predictions: &[u16],
) -> Vec<Option<f64>> {
    let mut row_counts = vec![0_usize; class_count];
    let mut correct_counts = vec![0_usize; class_count];
    for (true_class, predicted_class) in iter_class_pairs(true_classes, predictions) {
        row_counts[true_class] += 1;
        if predicted_class == true_class {
            correct_counts[true_class] += 1;
        }
    }
    let counts = correct_counts.into_iter().zip(row_counts);
    counts.map(|(correct, total)| (total > 0).then(|| correct as f64 / total as f64)).collect()
}

/// Iterates over `(true_class, predicted_class)`, skipping rows whose label is not in the schema.
fn iter_class_pairs(
    true_classes: &[Option<u16>],
    predictions: &[u16],
) -> impl Iterator<Item = (usize, usize)> {
    true_classes.iter().zip(predictions).filter_map(|(&true_class, &predicted_class)| {
        Some((true_class?.into(), predicted_class.into()))
    })
}

fn print_confusion_matrix(
    class_names: &[String],
    true_classes: &[Option<u16>],
    Evaluation { scalar_name, predictions, .. }: &Evaluation,
) {
    let class_count = class_names.len();
    if class_count > MAX_CONFUSION_MATRIX_CLASSES {
        print_line!(
            "(the confusion matrix of more than {MAX_CONFUSION_MATRIX_CLASSES} classes is not shown)\n"
        );
        return;
    }
    let mut matrix = vec![vec![0; class_count]; class_count];
    for (true_class, predicted_class) in iter_class_pairs(true_classes, predictions) {
        matrix[true_class][predicted_class] += 1;
    }

    let column_width =
        class_names.iter().map(|name| name.chars().count()).fold(MIN_COLUMN_WIDTH, usize::max);
    let header: String = class_names.iter().map(|name| format!(" {name:>column_width$}")).collect();
    print_line!("confusion matrix for {scalar_name} (rows are true classes, columns predicted)");
    print_line!("{:column_width$}{header}", "");
    for (name, counts) in class_names.iter().zip(matrix) {
        let cells: String = counts.iter().map(|count| format!(" {count:column_width$}")).collect();
        print_line!("{name:column_width$}{cells}");
    }
    print_line!("");
}

pub fn plot_node_classes(model: &DynClassifier<f32>, class_names: &[String]) -> Result<Figure> {
    let grid = model.grid();
    let node_classes: Vec<Option<usize>> =
        (0..grid.nodes()).map(|node| model.class_of(node).map(usize::from)).collect();
    let legend = if class_names.len() <= MAX_LEGEND_CLASSES { class_names } else { &[] };
    let panel = HeatMap::new("Each node's class", grid, &node_classes)?.classes(legend);
    Ok(Figure::new(1).panel(panel))
}
