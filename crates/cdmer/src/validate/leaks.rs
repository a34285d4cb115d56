//! Columns that are no features, and would give away the labels.

use std::collections::HashMap;

use cdmer_core::{Classes, Error, FeatureView, Remedy, Result};
use cdmer_io::features::{Role, is_bookkeeping, role_of};
use cdmer_learn::extremes;
use ndarray::{Array1, ArrayView1, ArrayView2, Axis, azip, s};

/// With fewer rows, a real feature counts up by chance.
const FEWEST_COUNTED: usize = 8;
/// With fewer rows, a real feature rises throughout, or sorts the classes, by chance.
const FEWEST_ROWS: usize = 14;
/// A pattern counts as no accident if its chance in any of the columns is below e to minus this.
const SURPRISE: f64 = 12.0;
/// The rows and columns on which each row's nearest other row is found.
const MOST_COMPARED: (usize, usize) = (200, 1000);

pub(super) fn check(input: &FeatureView) -> Result<()> {
    // A layout says what each column is.
    if input.len() < 3 || input.provenance.layout.is_some() {
        return Ok(());
    }
    let mut found = by_values(input)?;
    // Where most columns are like this, they are the features.
    if 2 * found.len() > input.features.ncols() {
        found.clear();
    }
    for (column, name) in input.provenance.columns.iter().flatten().enumerate() {
        let is_stray =
            is_bookkeeping(name) || matches!(role_of(name), Some(Role::Subject | Role::Clip));
        if is_stray && found.iter().all(|&(known, _)| known != column) {
            found.push((column, "describes the recording"));
        }
    }
    let Some(&(first, what)) = found.first() else { return Ok(()) };
    let title = |column: usize| match &input.provenance.columns {
        Some(names) => names[column].clone(),
        None => (column + 1).to_string(),
    };
    let all: Vec<String> = found.iter().take(20).map(|&(column, _)| title(column)).collect();
    Err(Error::data(format!(
        "column `{}` only {what}, which would falsify the result",
        title(first)
    ))
    .remedy(Remedy::set("remove it, or leave it out with", "ignore_columns", all.join(",")))
    .remedy(Remedy::switch("if it is a feature, give", "trust_inputs")))
}

/// Each stray column, and what it does.
fn by_values(input: &FeatureView) -> Result<Vec<(usize, &'static str)>> {
    let (features, width) = (input.features, input.features.ncols());
    let indices = |names: &[String]| Classes::of(names).encode(names);
    let labels = input.labels.map(indices).transpose()?;
    let subjects = input.subjects.map(indices).transpose()?;

    let mut found: Vec<(usize, &str)> = Vec::new();
    let mut add = |columns: Vec<usize>, what| found.extend(columns.into_iter().map(|c| (c, what)));
    let (mut tally, mut nearest) = (FirstGroups::default(), None);
    if let Some(labels) = &labels {
        add(constant_within(features, labels), "recodes the labels");
        // Codes and row numbers are no longer whole once the table has been standardised.
        let mut codes = few_valued(features);
        codes.retain(|&column| determines(features.column(column), labels, &mut tally));
        add(codes, "recodes the labels");
        let mut counts = separating(features, labels);
        counts.retain(|&column| {
            is_evenly_stepped(features.column(column))
                && sorts_classes(features.column(column), labels)
        });
        add(counts, "counts the rows");
    }
    add(monotonic(features), "follows the order of the rows");
    for column in whole_numbers(features) {
        let values = features.column(column);
        let what = if counts_rows(values)
            || is_row_number(values, labels.as_deref(), width, &mut tally)
        {
            "counts the rows"
        } else if labels.as_ref().is_some_and(|labels| determines(values, labels, &mut tally)) {
            "recodes the labels"
        } else if subjects.as_ref().is_some_and(|subjects| determines(values, subjects, &mut tally))
        {
            "numbers the subjects"
        } else if numbers_groups(values, || {
            nearest.get_or_insert_with(|| nearest_rows(features)).clone()
        }) {
            "numbers groups of rows, such as people or sessions"
        } else {
            continue;
        };
        found.push((column, what));
    }
    found.sort_by_key(|&(column, _)| column);
    found.dedup_by_key(|&mut (column, _)| column);
    Ok(found)
}

/// The columns that pass `test` on each pair of rows. Most fail early, so this is far below n × d.
fn columns_where(
    features: ArrayView2<f64>,
    mut columns: Vec<usize>,
    pairs: impl IntoIterator<Item = (usize, usize)>,
    test: impl Fn(f64, f64) -> bool,
) -> Vec<usize> {
    for (a, b) in pairs {
        let (a, b) = (features.row(a), features.row(b));
        columns.retain(|&column| test(a[column], b[column]));
    }
    columns
}

fn every_column(features: ArrayView2<f64>) -> Vec<usize> {
    (0..features.ncols()).collect()
}

/// The columns that are constant within each class, but not across the classes.
fn constant_within(features: ArrayView2<f64>, labels: &[usize]) -> Vec<usize> {
    let mut first_of = HashMap::new();
    let pairs =
        labels.iter().enumerate().map(|(row, label)| (*first_of.entry(label).or_insert(row), row));
    // Any column is constant within a class of one, so such a class is no evidence.
    let pairs: Vec<_> = pairs.filter(|(first, row)| first != row).collect();
    let mut firsts: Vec<usize> = pairs.iter().map(|&(first, _)| first).collect();
    firsts.sort_unstable();
    firsts.dedup();
    let mut columns = every_column(features);
    columns.retain(|&c| firsts.iter().any(|&row| features[[row, c]] != features[[firsts[0], c]]));
    columns = columns_where(features, columns, pairs, |a, b| a == b);
    // Among few rows or many sparse columns, some line up with the classes by chance.
    let ln_factorial = |count: usize| (2..=count).map(|factor| (factor as f64).ln()).sum::<f64>();
    columns.retain(|&column| {
        let ties: f64 = group_sizes(features.column(column)).into_iter().map(ln_factorial).sum();
        let ln_arrangements = ln_factorial(labels.len()) - ties;
        ln_arrangements > 1.5 * (features.ncols() as f64).ln()
    });
    columns
}

/// How many rows have each value.
fn group_sizes(values: ArrayView1<f64>) -> Vec<usize> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.chunk_by(|a, b| a == b).map(<[f64]>::len).collect()
}

/// The columns that rise or fall from each row to the next, as a time stamp does.
fn monotonic(features: ArrayView2<f64>) -> Vec<usize> {
    if features.nrows() < FEWEST_ROWS {
        return Vec::new();
    }
    let steps = || (1..features.nrows()).map(|row| (row - 1, row));
    let rising = columns_where(features, every_column(features), steps(), |a, b| a < b);
    [rising, columns_where(features, every_column(features), steps(), |a, b| a > b)].concat()
}

/// The columns of whole numbers, less those that are mostly 0, as the rare bins of a histogram are.
fn whole_numbers(features: ArrayView2<f64>) -> Vec<usize> {
    let rows = features.nrows();
    let is_whole = |value: f64| value == value as i64 as f64;
    let spread = |count: usize| (0..count).map(move |step| step * rows / count);
    let mut columns =
        columns_where(features, every_column(features), spread(4).zip(spread(4)), |a, _| {
            is_whole(a)
        });
    columns.retain(|&column| {
        spread(8).any(|row| features[[row, column]] != 0.0)
            && features.column(column).iter().all(|&value| is_whole(value))
    });
    columns
}

/// The columns in which a dozen rows, evenly spaced, repeat values other than 0.
fn few_valued(features: ArrayView2<f64>) -> Vec<usize> {
    let row = |step: usize| features.row(step * features.nrows() / 12);
    let mut repeats = Array1::<u8>::zeros(features.ncols());
    for (a, b) in (0..12).flat_map(|b| (0..b).map(move |a| (a, b))) {
        azip!((count in &mut repeats, &a in &row(a), &b in &row(b)) *count += u8::from(a == b && a != 0.0));
    }
    (0..repeats.len()).filter(|&column| repeats[column] >= 4).collect()
}

/// The columns in which all of one class lie above all of another, for the first two classes.
fn separating(features: ArrayView2<f64>, labels: &[usize]) -> Vec<usize> {
    let rows_of = |class: usize| (0..labels.len()).filter(move |&row| labels[row] == class);
    let pairs = || rows_of(0).cycle().zip(rows_of(1).cycle()).take(labels.len());
    if labels.len() < FEWEST_ROWS || rows_of(1).next().is_none() {
        return Vec::new();
    }
    let below = columns_where(features, every_column(features), pairs(), |a, b| a < b);
    [below, columns_where(features, every_column(features), pairs(), |a, b| a > b)].concat()
}

/// No value repeats, and the gaps between them are small multiples of the least one.
fn is_evenly_stepped(values: ArrayView1<f64>) -> bool {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let gaps = || sorted.windows(2).map(|pair| pair[1] - pair[0]);
    let step = gaps().fold(f64::INFINITY, f64::min);
    step > 0.0
        && gaps()
            .map(|gap| gap / step)
            .all(|steps| steps < 100.0 && (steps - steps.round()).abs() < 0.05)
}

/// Most steps are 1, though the count may start again, as in tables that were joined.
fn counts_rows(values: ArrayView1<f64>) -> bool {
    let mut other_steps = (1..values.len()).filter(|&row| values[row] != values[row - 1] + 1.0);
    values.len() >= FEWEST_COUNTED && other_steps.nth(values.len() / 5).is_none()
}

/// No value repeats, though they lie too close for that to be chance, or sort the classes.
fn is_row_number(
    values: ArrayView1<f64>,
    labels: Option<&[usize]>,
    width: usize,
    tally: &mut FirstGroups,
) -> bool {
    tally.clear();
    if values.len() < FEWEST_ROWS || values.iter().any(|&value| tally.first(value, 0).is_some()) {
        return false;
    }
    let (least, most) = extremes(values.insert_axis(Axis(0)));
    let range = most - least + 1.0;
    // The birthday problem: minus the log of the chance that even draws from the range all differ.
    let surprise: f64 = (0..values.len()).map(|drawn| -(1.0 - drawn as f64 / range).ln()).sum();
    surprise > SURPRISE + (width as f64).ln()
        || labels.is_some_and(|labels| sorts_classes(values, labels))
}

/// In the order of the values, each class's rows stand together.
fn sorts_classes(values: ArrayView1<f64>, labels: &[usize]) -> bool {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let runs = order.chunk_by(|&a, &b| labels[a] == labels[b]).count();
    runs > 1 && Some(&(runs - 1)) == labels.iter().max() && 4 * runs <= labels.len()
}

/// Rows with equal values have equal `groups`, one row in fifty aside, and not by chance.
fn determines(values: ArrayView1<f64>, groups: &[usize], tally: &mut FirstGroups) -> bool {
    let rows = values.len();
    tally.clear();
    let (mut agreeing, mut conflicts) = (Vec::new(), 0);
    // From both ends inward, since rows sorted by class would agree for long.
    for row in (0..rows).map(|step| if step % 2 == 0 { step / 2 } else { rows - 1 - step / 2 }) {
        match tally.first(values[row], groups[row]) {
            Some(group) if group == groups[row] => agreeing.push(group),
            Some(_) if conflicts == rows / 50 => return false,
            Some(_) => conflicts += 1,
            None => {}
        }
    }
    let mut sizes = vec![0.0; groups.iter().max().map_or(0, |last| last + 1)];
    groups.iter().for_each(|&group| sizes[group] += 1.0);
    let surprise: f64 = agreeing.iter().map(|&group| (rows as f64 / sizes[group]).ln()).sum();
    let lost = conflicts as f64 * (rows as f64).ln();
    2 * agreeing.len() >= rows && surprise - lost > 2.0 * SURPRISE
}

/// Many values, each shared by rows that stand together, or whose other features are alike.
fn numbers_groups(values: ArrayView1<f64>, nearest: impl FnOnce() -> Vec<(usize, usize)>) -> bool {
    let rows = values.len();
    let equal = |&(a, b): &(usize, usize)| values[a] == values[b];
    let adjacent = (1..rows).map(|row| (row - 1, row)).filter(equal).count();
    let (least, most) = extremes(values.insert_axis(Axis(0)));
    let is_numbering = (least == 0.0 || least == 1.0) && 2.0 * most <= rows as f64;
    if rows < FEWEST_ROWS || (2 * adjacent < rows && !is_numbering) {
        return false;
    }
    let sizes = group_sizes(values).into_iter().map(|size| size as f64 / rows as f64);
    // The chance that two rows have the same value.
    let chance: f64 = sizes.map(|share| share * share).sum();
    let beats_chance = |hits: usize, pairs: usize| {
        let (hits, expected) = (hits as f64, chance * pairs as f64);
        hits >= 3.0 * expected && hits * (hits / expected).ln() - hits + expected > SURPRISE
    };
    (2 * adjacent >= rows && beats_chance(adjacent, rows - 1))
        || (is_numbering && chance < 0.125 && {
            let pairs = nearest();
            beats_chance(pairs.iter().filter(|pair| equal(pair)).count(), pairs.len())
        })
}

/// Each of the first rows with its nearest other one, by the columns that hold fractions.
fn nearest_rows(features: ArrayView2<f64>) -> Vec<(usize, usize)> {
    let rows = features.nrows().min(MOST_COMPARED.0);
    let sample = features.slice(s![..rows, ..;features.ncols().div_ceil(MOST_COMPARED.1)]);
    let has_fraction =
        |&column: &usize| sample.column(column).iter().any(|value| value.fract() != 0.0);
    let columns: Vec<usize> = (0..sample.ncols()).filter(has_fraction).collect();
    if 2 * columns.len() < sample.ncols() {
        return Vec::new();
    }
    let sample = sample.select(Axis(1), &columns);
    let gram = sample.dot(&sample.t());
    let distance = |a: usize, b: usize| gram[[b, b]] - 2.0 * gram[[a, b]];
    let nearest = |a: usize| {
        (0..rows).filter(|&b| b != a).min_by(|&b, &c| distance(a, b).total_cmp(&distance(a, c)))
    };
    (0..rows).filter_map(|row| Some((row, nearest(row)?))).collect()
}

/// The group that each value of a column first came with.
#[derive(Default)]
struct FirstGroups(HashMap<u64, usize, foldhash::fast::RandomState>);

impl FirstGroups {
    fn clear(&mut self) {
        self.0.clear();
    }

    /// `None` for a new value, which then keeps `group`.
    fn first(&mut self, value: f64, group: usize) -> Option<usize> {
        let known = self.0.len();
        let first = *self.0.entry((value + 0.0).to_bits()).or_insert(group);
        (self.0.len() == known).then_some(first)
    }
}

#[cfg(test)]
mod tests {
    use cdmer_core::FeatureSet;
    use fastrand::Rng;
    use ndarray::Array2;

    use super::*;

    const ROWS: usize = 150;

    fn class(row: usize) -> usize {
        row * 3 / ROWS
    }

    fn person(row: usize) -> usize {
        row / 2 % 20
    }

    /// Synthetic rows, first sorted by class, of which `kept` come in a random order.
    /// The last column holds `stray` of a row's first place.
    fn checked(
        seed: u64,
        bytes: bool,
        kept: Option<usize>,
        stray: fn(usize, &mut Rng) -> f64,
    ) -> Result<()> {
        let mut random = Rng::with_seed(seed);
        let mut rows: Vec<usize> = (0..ROWS).collect();
        if let Some(kept) = kept {
            random.shuffle(&mut rows);
            rows.truncate(kept);
        }
        let looks = Array2::from_shape_simple_fn((20, 60), || random.f64());
        let features = Array2::from_shape_fn((rows.len(), 61), |(row, column)| {
            let row = rows[row];
            if column == 60 {
                return stray(row, &mut random);
            }
            let value = looks[[person(row), column]]
                + random.f64()
                + f64::from(column % 3 == class(row)) / 2.0;
            if bytes { (100.0 * value).round() } else { value }
        });
        let labels = Some(rows.iter().map(|&row| class(row).to_string()).collect());
        check(&FeatureSet { features, labels, ..FeatureSet::default() }.view(""))
    }

    #[test]
    fn a_column_that_gives_away_the_label_or_the_order_is_found_among_any_features() {
        type Stray = fn(usize, &mut Rng) -> f64;
        let strays: [(Option<usize>, Stray); 11] = [
            (Some(100), |row, _| (row as f64 - 74.5) / 43.3),
            (Some(100), |row, _| (row * 7 / ROWS + 10 * class(row)) as f64 / 7.3 - 1.1),
            (Some(100), |row, _| class(row) as f64 / 3.0),
            (Some(100), |row, _| (row * 7 / ROWS + 10 * class(row)) as f64),
            (Some(150), |row, _| class(if row == 5 { 140 } else { row }) as f64),
            (Some(100), |row, _| row as f64),
            (Some(30), |row, _| 1000.0 + row as f64),
            (None, |row, _| (row % 50) as f64),
            (None, |row, random| 1.7e9 + row as f64 + random.f64()),
            (None, |row, _| (row / 5 % 10 + 101) as f64),
            (None, |row, _| -(row as f64)),
        ];
        for (seed, (kept, stray)) in (0..).zip(strays.repeat(4)) {
            let error = checked(seed, seed % 2 == 0, kept, stray).unwrap_err();
            assert!(error.to_string().starts_with("column `61` only"), "{seed}: {error}");
        }
        let error = checked(0, false, Some(120), |row, _| person(row) as f64).unwrap_err();
        assert!(error.to_string().contains("people"), "{error}");
    }

    #[test]
    fn counts_flags_and_strong_features_stand() {
        let features: [fn(usize, &mut Rng) -> f64; 5] = [
            |_, random| f64::from(random.u8(..12)),
            |row, random| f64::from(random.u8(..8)) + 2.0 * class(row) as f64,
            |row, random| f64::from(random.u8(..10) < 2 + 3 * class(row) as u8),
            |row, random| class(row) as f64 + random.f64() / 2.0,
            |_, random| f64::from(random.u16(..)),
        ];
        for (seed, feature) in (0..).zip(features.repeat(60)) {
            let kept = [None, Some(100), Some(20)][seed as usize % 3];
            assert!(checked(seed, seed % 2 == 0, kept, feature).is_ok(), "{seed}");
        }
    }
}
