//! Which databases filmed the same people.

use std::collections::{HashMap, HashSet};

use cdmer_core::{FeatureSet, Result};
use ndarray::ArrayView1;

use super::databases::{Database, find};
use super::known::{Known, is_smic_clip};

/// Why two databases are taken to have the same people.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    Stated,
    SmicCameras,
    DuplicateRows,
    SubjectNames,
    /// Such as `s01`, which two laboratories may well both use.
    NumberedSubjects,
}

impl Evidence {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Stated => "as stated",
            Self::SmicCameras => "SMIC's cameras",
            Self::DuplicateRows => "duplicate rows",
            Self::SubjectNames | Self::NumberedSubjects => "shared subjects",
        }
    }
}

pub(super) struct People {
    evidence: HashMap<(usize, usize), Evidence>,
}

impl People {
    /// `stated` lists all the pairs that have the same people, if the user knows them.
    pub fn new(databases: &[Database], stated: Option<&[(String, String)]>) -> Result<Self> {
        let mut evidence = HashMap::new();
        for (a, b) in stated.unwrap_or_default() {
            let (a, b) = (find(a, databases)?, find(b, databases)?);
            evidence.insert((a.min(b), a.max(b)), Evidence::Stated);
        }
        for b in (0..databases.len()).filter(|_| stated.is_none()) {
            let found =
                (0..b).filter_map(|a| Some(((a, b), compare(&databases[a], &databases[b])?)));
            evidence.extend(found);
        }
        Ok(Self { evidence })
    }

    pub fn shared(&self, a: usize, b: usize) -> Option<Evidence> {
        self.evidence.get(&(a.min(b), a.max(b))).copied()
    }

    /// The first database with the same people. Equal subject numbers alone join nobody.
    fn home(&self, database: usize) -> usize {
        let joins = |&other: &usize| {
            self.shared(other, database).is_some_and(|e| e != Evidence::NumberedSubjects)
        };
        (0..database).find(joins).map_or(database, |other| self.home(other))
    }

    /// A number for the person in each row of the `chosen` databases, counted in order of
    /// appearance. `None` unless they all have subjects.
    pub fn persons(&self, databases: &[Database], chosen: &[usize]) -> Option<Vec<usize>> {
        let (mut numbers, mut persons) = (HashMap::new(), Vec::new());
        for &index in chosen {
            let (home, smic) = (self.home(index), is_smic(&databases[index]));
            for subject in databases[index].set.subjects.as_ref()? {
                // SMIC's fourth subject is written `s4`, `s04` or `4`.
                let key = if smic { subject.trim_start_matches(['s', 'S', '0']) } else { subject };
                let next = numbers.len();
                persons.push(*numbers.entry((home, key.to_lowercase())).or_insert(next));
            }
        }
        Some(persons)
    }
}

fn is_smic(database: &Database) -> bool {
    database.known().is_some_and(Known::is_smic)
        || database.set.clips.as_ref().is_some_and(|clips| clips.iter().all(|id| is_smic_clip(id)))
}

fn compare(a: &Database, b: &Database) -> Option<Evidence> {
    if is_smic(a) && is_smic(b) {
        return Some(Evidence::SmicCameras);
    }
    if have_duplicates(&a.set, &b.set) {
        return Some(Evidence::DuplicateRows);
    }
    if a.known().zip(b.known()).is_some_and(|(a, b)| a != b) {
        return None;
    }
    let theirs: HashSet<&String> = b.set.subjects.iter().flatten().collect();
    let shared = || a.set.subjects.iter().flatten().filter(|subject| theirs.contains(subject));
    if shared().any(|subject| !subject.contains(char::is_numeric)) {
        return Some(Evidence::SubjectNames);
    }
    // Every database has a subject 1.
    shared().any(|id| id.contains(char::is_alphabetic)).then_some(Evidence::NumberedSubjects)
}

fn have_duplicates(a: &FeatureSet, b: &FeatureSet) -> bool {
    // Rows with few distinct values, such as empty histograms, coincide by chance.
    let telling = |row: &ArrayView1<f64>| {
        let mut distinct = HashSet::new();
        row.iter()
            .any(|value| distinct.insert(value.to_bits()) && distinct.len() >= row.len().min(4))
    };
    let mut by_norm: HashMap<u64, Vec<ArrayView1<f64>>> = HashMap::new();
    let norm = |row: &ArrayView1<f64>| row.dot(row).to_bits();
    for row in a.features.rows().into_iter().filter(telling) {
        by_norm.entry(norm(&row)).or_default().push(row);
    }
    let mut rows = b.features.rows().into_iter();
    rows.any(|row| by_norm.get(&norm(&row)).is_some_and(|alike| alike.contains(&row)))
}
