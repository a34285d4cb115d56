use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use unicode_normalization::UnicodeNormalization;

use crate::{Error, Remedy, Result};

/// One spelling for each class: `1`, `1.0` and ` 01` all become `1`, and `Positive` `positive`.
pub fn canonical_label(text: &str) -> String {
    // An accent may be stored as one character or two, and a letter typed at full width.
    let composed = (!text.is_ascii()).then(|| text.nfkc().collect::<String>());
    let text = composed.as_deref().unwrap_or(text).trim();
    if let Ok(whole) = text.parse::<i128>() {
        return whole.to_string();
    }
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => (number + 0.0).to_string(),
        _ => text.to_lowercase(),
    }
}

/// Numbers by value, then all other text by its characters.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    let number = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
    match (number(a), number(b)) {
        (Some(x), Some(y)) => x.total_cmp(&y).then_with(|| a.cmp(b)),
        (Some(_), None) => Ordering::Less,
        (None, Some(_)) => Ordering::Greater,
        (None, None) => a.cmp(b),
    }
}

/// The distinct labels of a database, as a rule sorted. A class's index is its place here.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Classes(Vec<String>);

impl Classes {
    /// The classes among these labels.
    pub fn of<'a>(labels: impl IntoIterator<Item = &'a String>) -> Self {
        let distinct: BTreeSet<&String> = labels.into_iter().collect();
        let mut names: Vec<String> = distinct.into_iter().cloned().collect();
        names.sort_by(|a, b| natural_order(a, b));
        Self(names)
    }

    /// Classes in the caller's own order. A name that comes twice is an error.
    pub fn in_order(names: Vec<String>) -> Result<Self> {
        let mut seen = BTreeSet::new();
        match names.iter().find(|&name| !seen.insert(name)) {
            Some(name) => Err(Error::data(format!("two classes are called `{name}`; rename one"))),
            None => Ok(Self(names)),
        }
    }

    /// The classes' names, in order.
    pub fn names(&self) -> &[String] {
        &self.0
    }

    /// The number of classes.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there were no labels.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether each of `other`'s classes is one of these.
    pub fn includes(&self, other: &Self) -> bool {
        let own: BTreeSet<&String> = self.0.iter().collect();
        other.0.iter().all(|name| own.contains(name))
    }

    /// Each label's class index. A label outside these classes is an error that shows both sets.
    pub fn encode(&self, labels: &[String]) -> Result<Vec<usize>> {
        let index: HashMap<&String, usize> = self.0.iter().zip(0..).collect();
        let encode = |(row, label): (usize, &String)| {
            index.get(label).copied().ok_or_else(|| {
                let cause = format!(
                    "it has labels that the source lacks, such as `{label}` in row {}: its classes \
                     are {}, and the source's are {self}",
                    row + 1,
                    Classes::of(labels)
                );
                let rename =
                    Remedy::set("rename or drop classes with", "relabel", "OLD=NEW,OTHER=");
                Error::data(cause).remedy(rename)
            })
        };
        labels.iter().enumerate().map(encode).collect()
    }

    /// The class names at these indices.
    pub fn decode(&self, indices: &[usize]) -> Vec<String> {
        indices.iter().map(|&index| self.0[index].clone()).collect()
    }
}

impl std::fmt::Display for Classes {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        const SHOWN: usize = 20;
        let rest = if self.len() > SHOWN { ", …" } else { "" };
        write!(f, "{{{}{rest}}}", self.0[..self.len().min(SHOWN)].join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strings(texts: &[&str]) -> Vec<String> {
        texts.iter().map(|text| text.to_string()).collect()
    }

    #[test]
    fn spellings_of_one_class_agree() {
        for spelling in ["1", "1.0", " 01 ", "1e0", "+1"] {
            assert_eq!(canonical_label(spelling), "1");
        }
        assert_eq!(canonical_label("-0.0"), "0");
        assert_eq!(canonical_label(" Surprise"), "surprise");
        assert_eq!(canonical_label("Ne\u{301}gatif"), "n\u{e9}gatif");
        assert_eq!(canonical_label("ｆｅａｒ"), "fear");
    }

    #[test]
    fn numeric_classes_sort_by_value() {
        assert_eq!(
            Classes::of(&strings(&["10", "b", "2", "a", "2"])).names(),
            ["2", "10", "a", "b"]
        );
    }
}
