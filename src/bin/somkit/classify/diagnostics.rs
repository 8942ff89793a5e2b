//! Notes about probable mistakes in the training data.

use std::collections::HashMap;

use crate::table::cells::is_missing;
use crate::table::print_note;

/// A class with fewer training rows than this is reported as rare.
const MIN_ROWS_PER_CLASS: usize = 3;

/// Reports classes that may be typos. Labels are compared exactly, so a typo creates a new class.
pub fn check_class_names(class_names: &[String], classes: &[Option<u16>]) {
    let mut row_counts = vec![0; class_names.len()];
    for &class in classes.iter().flatten() {
        row_counts[usize::from(class)] += 1;
    }
    let mut rare_classes =
        class_names.iter().zip(row_counts).filter(|&(_, row_count)| row_count < MIN_ROWS_PER_CLASS);
    if let Some((name, row_count)) = rare_classes.next() {
        print_note(format!(
            "the class {name:?} has only {row_count} of the training rows; other rare classes: {}",
            rare_classes.count()
        ));
    }
    if let Some(name) = class_names.iter().find(|name| is_missing(name)) {
        print_note(format!(
            "{name:?} is treated as a class; if it is a missing label, remove those rows"
        ));
    }
    if let [name] = class_names {
        print_note(format!(
            "{name:?} is the only class; to name classes after their files, --ignore the label column"
        ));
    }
    if let Some((first, second)) = find_similar_names(class_names) {
        print_note(format!("{first:?} and {second:?} are treated as different classes"));
    }
}

/// Finds two names that differ only in case and punctuation. Names without letters are skipped.
fn find_similar_names(names: &[String]) -> Option<(&str, &str)> {
    let mut names_by_key = HashMap::new();
    for name in names.iter().filter(|name| name.contains(char::is_alphabetic)) {
        let key: String = name.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
        if let Some(previous) = names_by_key.insert(key, name) {
            return Some((previous, name));
        }
    }
    None
}

/// Explains that the `f32` model is omitted, because `f32` cannot resolve the named feature.
pub fn report_unresolved_feature(name: &str, center: f64) {
    print_note(format!(
        "the f32 model is not written: {name:?} varies beyond the 7 significant digits of f32, \
        which changes the predicted classes; use an integer model, or subtract {center:.0} from it"
    ));
}
