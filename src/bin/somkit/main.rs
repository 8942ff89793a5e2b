//! The `somkit` command, which takes CSV files to maps, classifiers and anomaly detectors.

mod classify;
mod cli;
mod explore;
mod input;
mod inspect;
mod monitor;
mod output;
mod predict;
mod progress;
mod schema;
mod stored_file;
mod table;
mod units;

use std::process::ExitCode;

use clap::Parser;

/// Self-organizing maps, classifiers and anomaly detectors from CSV files.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
enum Command {
    Explore(explore::Options),
    Classify(classify::Options),
    Predict(predict::Options),
    Monitor(monitor::Options),
    Inspect(inspect::Options),
}

fn main() -> ExitCode {
    cli::report_result(match Command::parse() {
        Command::Explore(options) => explore::run(&options),
        Command::Classify(options) => classify::run(&options),
        Command::Predict(options) => predict::run(&options),
        Command::Monitor(options) => monitor::run(&options),
        Command::Inspect(options) => inspect::run(&options),
    })
}
