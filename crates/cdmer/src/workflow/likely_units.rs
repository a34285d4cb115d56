//! What moved in a clip, and on which side, as simulated faces teach it.

use cdmer_core::{ActionUnit, Context, FeatureView, Layout, Result, Shows, Side, Units, Values};
use cdmer_learn::{Model, units_given};
use ndarray::{Array1, ArrayView1, ArrayView2};

use super::labelled::Labelled;
use super::recipe::Recipe;
use super::saved::SavedModel;
use super::units::UnitChoice;
use crate::extract::is_clip_input;
use crate::input::Input;
use crate::simulated;
use crate::validate::Checks;

/// The units whose AUC on real clips is 0.7 or more, as `docs/units.md` lists them.
const RELIABLE: [u8; 9] = [1, 2, 4, 7, 10, 12, 14, 15, 17];
/// A unit is on one side if that side moves this many times as much as the other.
const ONE_SIDED: f64 = 4.0;

/// Tells the likely units of clips whose features are made in one way.
pub(super) struct UnitReader {
    model: Model,
    layout: Layout,
    /// For each unit, the movement of the simulated clips that have it.
    patterns: Vec<Vec<f64>>,
    /// For each feature that shows motion, the side of the face that it lies on.
    sides: Vec<Side>,
}

impl UnitReader {
    /// `None` for features that simulated faces cannot be described as.
    pub fn like(view: &FeatureView, context: &Context) -> Result<Option<Self>> {
        let Some(layout) =
            view.provenance.layout.as_ref().filter(|_| simulated::can_describe(view))
        else {
            return Ok(None);
        };
        let set = simulated::like(&[*view], &Checks::default(), context)?;
        let recipe = Recipe::new("auto")?.units(UnitChoice::Listed(RELIABLE.into()));
        let model = SavedModel::of_simulated(&set, &recipe, context)?.model;
        let clips = set.units.as_deref().unwrap_or_default();
        let pattern = |&unit: &u8| {
            let rows = set.features.rows().into_iter().zip(clips).filter(|it| it.1.contains(unit));
            movement(
                rows.fold(Array1::zeros(set.width()), |sum, (row, _)| sum + row).view(),
                layout,
            )
        };
        let patterns = RELIABLE.iter().map(pattern).collect();
        Ok(Some(Self { model, layout: layout.clone(), patterns, sides: sides(layout) }))
    }

    pub fn read(&self, features: ArrayView2<f64>, context: &Context) -> Result<Vec<Units>> {
        let given = units_given(self.model.predict(features, context)?.scores.view());
        let of_clip = |(clip, given): (ArrayView1<f64>, ArrayView1<bool>)| {
            let moved = movement(clip, &self.layout);
            let units = (0..RELIABLE.len()).filter(|&unit| given[unit]);
            units
                .map(|unit| ActionUnit { number: RELIABLE[unit], side: self.side(&moved, unit) })
                .collect()
        };
        Ok(features.rows().into_iter().zip(given.rows()).map(of_clip).collect())
    }

    /// Compares how far each half of the face moves along the unit's pattern.
    fn side(&self, moved: &[f64], unit: usize) -> Side {
        let along = |side: Side| -> f64 {
            let features = (0..moved.len()).filter(|&feature| self.sides[feature] == side);
            features.map(|it| moved[it] * self.patterns[unit][it]).sum()
        };
        match (along(Side::Left), along(Side::Right)) {
            (left, right) if left > ONE_SIDED * right.abs() => Side::Left,
            (left, right) if right > ONE_SIDED * left.abs() => Side::Right,
            _ => Side::Both,
        }
    }
}

/// Each feature less its bin's median over the face, most of which is still.
fn movement(clip: ArrayView1<f64>, layout: &Layout) -> Vec<f64> {
    let mut values = clip.to_vec();
    for (map, span) in layout.spans() {
        for first in span.start..span.start + map.bins {
            let mut bin: Vec<f64> =
                values[first..span.end].iter().step_by(map.bins).copied().collect();
            let median = *bin.select_nth_unstable_by(map.rows * map.columns / 2, f64::total_cmp).1;
            values[first..span.end].iter_mut().step_by(map.bins).for_each(|value| *value -= median);
        }
    }
    values
}

/// The person's right is on the picture's left.
fn sides(layout: &Layout) -> Vec<Side> {
    let mut sides = vec![Side::Both; layout.width()];
    for (map, span) in layout.spans().filter(|(map, _)| map.shows == Shows::Motion) {
        for (row, column) in map.blocks().filter(|(_, column)| 2 * column + 1 != map.columns) {
            let side = if 2 * column < map.columns { Side::Right } else { Side::Left };
            sides[span.clone()][map.block(row, column)].fill(side);
        }
    }
    sides
}

impl Labelled {
    /// Adds the likely units to classes that were given to frames. `views` are the inputs' features.
    pub(super) fn add_likely_units(
        &mut self,
        inputs: &[Input],
        views: &[FeatureView],
        context: &Context,
    ) -> Result<()> {
        let is_wanted = !self.of_units && inputs.iter().all(|input| is_clip_input(&input.path));
        let Some(first) = views.first().filter(|_| is_wanted) else { return Ok(()) };
        let Some(reader) = UnitReader::like(first, context)? else { return Ok(()) };
        let layouts = first.provenance.layout.iter();
        if layouts.flat_map(Layout::spans).all(|(map, _)| map.values == Values::Histogram) {
            context.note("the likely action units are untested with this descriptor; `flow` is the tested one");
        }
        let read = views.iter().map(|view| reader.read(view.features, context));
        let clips = read.collect::<Result<Vec<_>>>()?.into_iter().flatten().zip(&self.still);
        self.likely_units = Some(
            clips.map(|(units, &still)| if still { Units::default() } else { units }).collect(),
        );
        Ok(())
    }
}
