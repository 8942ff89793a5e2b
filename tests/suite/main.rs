//! Integration tests. They are one binary, so that each generic kernel is compiled only once.

mod layers;
mod metrics;
mod no_std_api;
mod properties;

// These tests use runtime-sized maps, which need `std`.
cfg_select! {
    feature = "std" => {
        mod all_map_types;
        mod atomic_writes;
        mod classifier;
        mod clusters;
        mod csv_reader;
        mod density;
        mod deployment;
        mod determinism;
        mod dirty_data;
        mod edge_cases;
        mod format;
        mod four_wells;
        mod initialization;
        mod lattice;
        mod metric_formulas;
        mod missing_values;
        mod model_selection;
        mod monitor;
        mod periodic_maps;
        #[cfg(feature = "plot")]
        mod plots;
        mod pruning;
        mod reference;
        mod regressions;
        mod sample_weights;
        mod scaling;
        mod search;
        #[cfg(feature = "serde")]
        mod serde_support;
        mod small_maps;
        mod std_api;
        #[cfg(feature = "rayon")]
        mod threads;
        mod training;

        // Helpers.
        mod classifier_oracle;
        #[path = "../../src/portable_tests/fuzz_loader.rs"]
        #[expect(dead_code, reason = "the library's unit tests call `check_loaders`")]
        mod fuzz_loader;
        #[path = "../../src/portable_tests/fuzz_search.rs"]
        #[expect(dead_code, reason = "the library's unit tests call `check_search`")]
        mod fuzz_search;
        mod oracle;
        mod support;
    }
    _ => {}
}
