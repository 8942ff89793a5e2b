//! The keys of the per-node attributes in `Atlas::layers`. They are stored in `map.som`.

use std::collections::BTreeMap;

use somkit::NodeGrid;

/// The number of training rows whose best matching unit (BMU) is the node. Always present.
pub const HITS: &str = "hits";

/// The smoothed data histogram of the training rows. Always present.
pub const SDH: &str = "sdh";

/// The node's cluster index. Present with `--clusters`.
pub const CLUSTER: &str = "cluster";

/// The total weight of the node's training rows that have a target. Present with `--target`.
pub const TARGET_WEIGHT: &str = "target weight";

/// The weighted sum of those rows' targets. Present with `--target`.
pub const TARGET_SUM: &str = "target sum";

/// Returns whether `layers` has those that are always present, and any cluster indices are in range.
pub fn are_valid(layers: &BTreeMap<String, NodeGrid<f64>>) -> bool {
    let is_cluster_index = |value: &f64| (0.0..=f64::from(u8::MAX)).contains(value);
    layers.contains_key(HITS)
        && layers.contains_key(SDH)
        && layers.get(CLUSTER).is_none_or(|layer| layer.iter().all(is_cluster_index))
}
