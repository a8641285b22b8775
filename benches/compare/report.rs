//! Keeps the samples, and turns them into the table.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{cloud::Cloud, workspace::Sample};

pub const SERVERS: &str = "servers";
const ORDER: [&str; 7] = ["validate", "plan", "refresh", "import", "apply", "update", "destroy"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Row {
    pub cloud: String,
    pub subject: String,
    pub work: String,
    pub size: String,
}

impl Row {
    pub fn new(cloud: &Cloud, subject: &str, work: &str, size: impl ToString) -> Self {
        Self { cloud: cloud.label().into(), subject: subject.into(), work: work.into(), size: size.to_string() }
    }
}

/// The samples of one row, by column and run.
#[derive(Default)]
pub struct Columns(BTreeMap<String, BTreeMap<usize, Sample>>);

pub struct Results(PathBuf);

impl Results {
    pub fn in_folder(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder)?;
        let file = folder.join("samples.jsonl");
        File::options().append(true).create(true).open(&file)?;
        Ok(Self(file))
    }

    pub fn add(&self, row: Row, column: &str, run: usize, sample: Sample) -> Result<()> {
        let requests = sample.requests.map(|count| format!(", {count} requests")).unwrap_or_default();
        eprintln!("{}:{}, {}, {column}, run {run}: {:.2} s{requests}", row.subject, row.size, row.work, sample.seconds);
        let line = serde_json::to_string(&(row, column, run, sample))? + "\n";
        Ok(File::options().append(true).open(&self.0)?.write_all(line.as_bytes())?)
    }

    pub fn rows(&self) -> Result<Vec<(Row, Columns)>> {
        let mut rows = BTreeMap::<Row, Columns>::new();
        for line in fs::read_to_string(&self.0)?.lines() {
            let (row, column, run, sample): (Row, String, usize, Sample) = serde_json::from_str(line)?;
            let runs = rows.entry(row).or_default().0.entry(column).or_default();
            runs.retain(|earlier, _| *earlier < run);
            runs.insert(run, sample);
        }
        let mut rows = Vec::from_iter(rows);
        rows.sort_by_key(|(row, _)| {
            let kind = ORDER.iter().position(|kind| row.work.starts_with(kind));
            (
                row.cloud != "sandbox",
                row.subject != SERVERS,
                row.subject.clone(),
                kind,
                row.work.clone(),
                row.size.parse().unwrap_or(usize::MAX),
            )
        });
        Ok(rows)
    }
}

impl Columns {
    /// In rising order.
    fn values(&self, column: &str, from_run: usize, value: impl Fn(&Sample) -> Option<f64>) -> Vec<f64> {
        let runs = self.0.get(column).into_iter().flat_map(|runs| runs.range(from_run..));
        let mut values: Vec<_> = runs.filter_map(|(_, sample)| value(sample)).collect();
        values.sort_by(f64::total_cmp);
        values
    }

    fn times(&self, column: &str) -> Vec<f64> {
        self.values(column, 1, |sample| Some(sample.seconds))
    }

    pub fn seconds(&self, column: &str) -> Option<f64> {
        median(&self.times(column))
    }

    fn time_with_spread(&self, column: &str) -> String {
        match self.times(column)[..] {
            [least, .., most] => {
                format!("{} ({}–{})", figure(self.seconds(column)), figure(Some(least)), figure(Some(most)))
            }
            _ => figure(self.seconds(column)),
        }
    }

    /// Steady's median, then the Go provider's.
    fn both(&self, from_run: usize, show: fn(Option<f64>) -> String, value: impl Fn(&Sample) -> Option<f64>) -> String {
        ["Steady", "Peer"].map(|column| show(median(&self.values(column, from_run, &value)))).join(" / ")
    }
}

fn median(sorted: &[f64]) -> Option<f64> {
    Some((sorted.get(sorted.len().checked_sub(1)? / 2)? + sorted.get(sorted.len() / 2)?) / 2.0)
}

pub fn figure(value: Option<f64>) -> String {
    match value {
        None => "–".into(),
        Some(value @ ..0.995) => format!("{value:.2}"),
        Some(value @ ..99.5) => format!("{value:.1}"),
        Some(_) => whole(value),
    }
}

fn whole(value: Option<f64>) -> String {
    value.map_or("–".into(), |value| format!("{value:.0}"))
}

pub fn table(rows: &[(Row, Columns)]) -> String {
    let mut lines = vec![
        "| Cloud | Subject | Work | Size | Runs | Steady, s | Go, s | Go ÷ Steady | Null provider, s | Cloud alone, s | Requests | Plugin CPU, s | Plugin memory, MiB |".to_owned(),
        "|---|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|".to_owned(),
    ];
    for (row, columns) in rows {
        let mut requests = columns.both(0, whole, |sample| Some(sample.requests? as f64));
        if row.work.contains("requests/s") {
            requests += &format!(", 429s: {}", columns.both(0, whole, |sample| Some(sample.throttled as f64)));
        }
        let cells = [
            row.cloud.clone(),
            row.subject.clone(),
            row.work.clone(),
            row.size.clone(),
            columns.times("Steady").len().to_string(),
            columns.time_with_spread("Steady"),
            columns.time_with_spread("Peer"),
            figure(columns.seconds("Peer").zip(columns.seconds("Steady")).map(|(peer, steady)| peer / steady)),
            figure(columns.seconds("Null")),
            figure(columns.seconds("Cloud")),
            requests,
            columns.both(1, figure, |sample| Some(sample.usage?.cpu_seconds)),
            columns.both(1, whole, |sample| Some(sample.usage?.peak_mib)),
        ];
        lines.push(format!("| {} |", cells.join(" | ")));
    }
    lines.join("\n") + "\n"
}
