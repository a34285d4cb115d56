use std::path::PathBuf;

use cdmer::check::{
    Counts, FeatureReport, Kind, Report, Spread, check, check_features, describe_counts,
};
use cdmer::extract::{ExtractOptions, input_files, is_clip_input};
use cdmer::{Context, Output, Result};
use clap::Args;

use crate::console::Console;
use crate::extract_args::DatabaseArgs;

/// Show what an input holds, and everything that is wrong with it
#[derive(Args)]
pub struct Check {
    /// A database's folder, a folder of clips, a list of clips, a video or a feature file
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Write the list of clips, with their labels, to this CSV file
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    database: DatabaseArgs,
}

impl Check {
    pub fn run(self, context: &Context, console: &Console) -> Result<()> {
        let options = ExtractOptions { database: self.database.options(), ..Default::default() };
        let output = self.out.map(|out| Output::check(out, input_files(&self.input, &options)));
        let output = output.transpose()?;
        if self.input.exists() && !is_clip_input(&self.input) {
            let report = check_features(&self.input, output.as_ref(), context)?;
            return console.show(&report, || features_text(&report));
        }
        let report = check(&self.input, &options.database, context)?;
        if let Some(output) = &output {
            report.write_clip_list(output)?;
        }
        console.show(&report, || text(&report))?;
        report.verdict()
    }
}

/// One line for each fact that is known.
fn lines<'a>(facts: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    facts.into_iter().filter_map(|(name, fact)| Some(format!("{name:<12}{}\n", fact?))).collect()
}

fn counts(counts: &Counts) -> Option<String> {
    (!counts.is_empty()).then(|| describe_counts(counts))
}

fn features_text(report: &FeatureReport) -> String {
    let extraction = report.extraction.as_ref();
    let settings = extraction
        .map(|made| made.settings.iter().map(|(key, value)| format!("{key}={value} ")).collect());
    let skipped = extraction.iter().flat_map(|made| &made.skipped);
    let facts = [
        ("Found", Some(format!("{} × {} features", report.clips, report.width))),
        ("Classes", counts(&report.classes).or(Some("none".into()))),
        ("Subjects", counts(&report.subjects)),
        ("Settings", settings),
        (
            "Faces",
            extraction.map(|made| if made.aligned { "aligned" } else { "as they came" }.into()),
        ),
    ];
    lines(
        facts
            .into_iter()
            .chain(skipped.map(|bad| ("Skipped", Some(format!("{}: {}", bad.clip, bad.reason))))),
    )
}

fn text(report: &Report) -> String {
    let span = |Spread { least, most, .. }| {
        if least == most { least.to_string() } else { format!("{least} to {most}") }
    };
    let kind = match report.kind {
        Kind::Folders => "your own clips",
        Kind::List => "a list of clips",
        _ => &report.name,
    };
    let faces = if report.cropped { "cropped" } else { "not known to be cropped" };
    let facts = [
        ("Found", Some(format!("{kind} in {}", report.root))),
        ("Sheet", report.sheet.clone()),
        ("Label set", report.label_set.map(|set| set.name().into())),
        ("Clips", Some(report.clips.to_string())),
        ("Classes", counts(&report.classes).or(Some("none".into()))),
        ("Left out", counts(&report.left_out)),
        ("Subjects", counts(&report.subjects)),
        ("Frames", report.frames.map(|n| format!("{} a clip, median {}", span(n), n.median))),
        ("Frame rate", report.frame_rate.map(|rate| format!("{rate} a second"))),
        ("Width", report.width.map(span)),
        ("Height", report.height.map(span)),
        ("Faces", Some(faces.into())),
    ];
    let mut text = lines(facts);
    let findings = report.findings.iter().map(|f| format!("  {}: {}\n", f.clip, f.finding));
    let bad = report.bad.iter().map(|bad| format!("  {}: {}\n", bad.clip, bad.reason));
    let lists: [(_, String); 2] =
        [("Worth knowing", findings.collect()), ("Cannot be read", bad.collect())];
    for (title, lines) in lists.iter().filter(|(_, lines)| !lines.is_empty()) {
        text += &format!("\n{title}:\n{lines}");
    }
    if report.bad.is_empty() {
        text += "\nEvery clip can be read.";
    }
    text
}
