//! Which databases filmed the same people.

use std::collections::{HashMap, HashSet};

use cdmer_core::{FeatureSet, Result, canonical_label};
use ndarray::ArrayView1;

use super::databases::{Database, find};
use super::known::{Known, is_smic_clip};
use super::results::distinct;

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

    /// A number for the person in each row of the `chosen` databases, counted in order of
    /// appearance. `None` unless they all have subjects.
    pub fn persons(&self, databases: &[Database], chosen: &[usize]) -> Option<Vec<usize>> {
        let subjects: Vec<Vec<String>> =
            chosen.iter().map(|&index| subject_keys(&databases[index])).collect::<Option<_>>()?;
        let by_row = subjects
            .iter()
            .enumerate()
            .flat_map(|(place, own)| own.iter().map(move |key| (place, key)));
        let everyone = distinct(by_row.clone());
        let number: HashMap<_, usize> = everyone.iter().copied().zip(0..).collect();
        let mut person: Vec<usize> = (0..everyone.len()).collect();
        for (a, b) in (0..chosen.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let joined = match self.shared(chosen[a], chosen[b]) {
                None | Some(Evidence::NumberedSubjects) => false,
                Some(Evidence::DuplicateRows) => {
                    !known_apart(&databases[chosen[a]], &databases[chosen[b]])
                }
                Some(_) => true,
            };
            if !joined {
                continue;
            }
            let twins = duplicates(&databases[chosen[a]].set, &databases[chosen[b]].set);
            let twins =
                twins.into_iter().map(|(ours, theirs)| (&subjects[a][ours], &subjects[b][theirs]));
            for (ours, theirs) in twins.chain(subjects[a].iter().map(|key| (key, key))) {
                let Some(&other) = number.get(&(b, theirs)) else { continue };
                let (kept, merged) = (person[number[&(a, ours)]], person[other]);
                person.iter_mut().filter(|own| **own == merged).for_each(|own| *own = kept);
            }
        }
        let counted: HashMap<usize, usize> =
            distinct(person.clone()).into_iter().zip(0..).collect();
        Some(by_row.map(|subject| counted[&person[number[&subject]]]).collect())
    }
}

/// SMIC's fourth subject is written `s4`, `s04` or `4`.
fn subject_keys(database: &Database) -> Option<Vec<String>> {
    let padding: &[char] = if is_smic(database) { &['s', '0'] } else { &[] };
    let key = |subject: &String| canonical_label(subject).trim_start_matches(padding).to_owned();
    Some(database.set.subjects.as_ref()?.iter().map(key).collect())
}

fn is_smic(database: &Database) -> bool {
    database.known().is_some_and(Known::is_smic)
        || database.set.clips.as_ref().is_some_and(|clips| clips.iter().all(|id| is_smic_clip(id)))
}

fn known_apart(a: &Database, b: &Database) -> bool {
    a.known().zip(b.known()).is_some_and(|(a, b)| a != b)
}

fn compare(a: &Database, b: &Database) -> Option<Evidence> {
    if is_smic(a) && is_smic(b) {
        return Some(Evidence::SmicCameras);
    }
    if !duplicates(&a.set, &b.set).is_empty() {
        return Some(Evidence::DuplicateRows);
    }
    if known_apart(a, b) {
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

/// Each row of `b` that `a` has too, after its row in `a`.
fn duplicates(a: &FeatureSet, b: &FeatureSet) -> Vec<(usize, usize)> {
    // Rows with few distinct values, such as empty histograms, coincide by chance.
    let telling = |row: &ArrayView1<f64>| {
        let mut distinct = HashSet::new();
        row.iter()
            .any(|value| distinct.insert(value.to_bits()) && distinct.len() >= row.len().min(4))
    };
    let norm = |row: &ArrayView1<f64>| row.dot(row).to_bits();
    let mut by_norm: HashMap<u64, Vec<usize>> = HashMap::new();
    for (index, row) in a.features.rows().into_iter().enumerate().filter(|(_, row)| telling(row)) {
        by_norm.entry(norm(&row)).or_default().push(index);
    }
    let twin = |(index, row): (usize, ArrayView1<f64>)| {
        Some((*by_norm.get(&norm(&row))?.iter().find(|&&own| a.features.row(own) == row)?, index))
    };
    b.features.rows().into_iter().enumerate().filter_map(twin).collect()
}
