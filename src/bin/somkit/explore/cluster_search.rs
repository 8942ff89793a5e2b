//! Clusters the nodes, and reports how well the data supports the cluster count.

use anyhow::Result;
use somkit::analysis::Merge;
use somkit::prelude::*;
use somkit::{Distance, NodeGrid, Samples};

use crate::cli::print_line;
use crate::progress::run_with_progress;
use crate::table::print_note;

/// A count of lower prominence is not a runner-up. Bisecting uniform data already gives up to 0.69.
const MIN_RUNNER_UP_PROMINENCE: f64 = 0.5;
const MAX_RUNNER_UP_COUNT: usize = 3;

/// The lowest prominence of each rating.
const FAIRLY_CLEAR_PROMINENCE: f64 = 1.0;
const VERY_CLEAR_PROMINENCE: f64 = 2.0;

/// Prints the separation scores, and returns each node's cluster index.
pub fn find_clusters<M: Distance<f64>>(
    map: &ScaledSom<f64, M>,
    samples: &impl Samples<f64>,
    criterion: Merge,
    workspace: &mut DynWorkspace,
) -> Result<NodeGrid<f64>> {
    let clusters =
        run_with_progress("clustering", |_| map.clusters(samples, criterion, workspace))?;
    let count = clusters.count();
    if matches!(criterion, Merge::Count(requested_count) if requested_count != count) {
        print_note(format!("the map resolves only {count} clusters; try a larger --size"));
    }
    print_prominence(count, clusters.prominence(), criterion);

    if criterion == Merge::Clearest {
        let runners_up = run_with_progress("comparing cluster counts", |_| {
            find_runners_up(map, samples, count, workspace)
        })?;
        let descriptions: Vec<String> = runners_up
            .iter()
            .map(|RunnerUp { count, prominence }| format!("{count} (prominence {prominence:.2})"))
            .collect();
        if descriptions.is_empty() {
            print_line!(
                "runner-up counts: none with a prominence of {MIN_RUNNER_UP_PROMINENCE} or more"
            );
        } else {
            print_line!("runner-up counts: {}", descriptions.join(", "));
        }
    }
    Ok(NodeGrid::from_fn(map.grid(), |node| clusters.labels()[node].into()))
}

fn print_prominence(count: usize, prominence: Option<f64>, criterion: Merge) {
    if count == 1 && criterion == Merge::Clearest {
        match prominence {
            Some(score) => print_line!(
                "no clusters: the best split has a prominence of {score:.2}, which is under 1"
            ),
            None => print_line!("no clusters"),
        }
    } else if count > 1
        && let Some(score) = prominence
    {
        let rating = match score {
            ..FAIRLY_CLEAR_PROMINENCE => "unclear",
            ..VERY_CLEAR_PROMINENCE => "fairly clear",
            _ => "very clear",
        };
        print_line!("{count} clusters, with a prominence of {score:.2}: {rating}");
    }
}

struct RunnerUp {
    count: usize,
    prominence: f64,
}

/// Returns the most prominent counts other than `selected_count`, in descending order.
fn find_runners_up<M: Distance<f64>>(
    map: &ScaledSom<f64, M>,
    samples: &impl Samples<f64>,
    selected_count: usize,
    workspace: &mut DynWorkspace,
) -> Result<Vec<RunnerUp>> {
    // Each call finds the largest count that reaches a prominence, or tests a single count.
    let max_count =
        map.clusters(samples, Merge::Prominence(MIN_RUNNER_UP_PROMINENCE), workspace)?.count();
    let mut runners_up = Vec::new();
    for count in (2..=max_count).filter(|&count| count != selected_count) {
        if let Some(prominence) =
            map.clusters(samples, Merge::Count(count), workspace)?.prominence()
            && prominence >= MIN_RUNNER_UP_PROMINENCE
        {
            runners_up.push(RunnerUp { count, prominence });
        }
    }
    runners_up.sort_by(|a, b| b.prominence.total_cmp(&a.prominence));
    runners_up.truncate(MAX_RUNNER_UP_COUNT);
    Ok(runners_up)
}
