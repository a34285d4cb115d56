//! Settles the layout of a run's features, and recognises the benchmark's in files from elsewhere.

use std::str::FromStr;

use cdmer_core::{
    BlockMap, Context, Error, FeatureView, Layout, Note, Provenance, Remedy, Result, Symmetry,
    Values,
};
use cdmer_learn::{extremes, summed_roots};
use cdmer_vision::{Extractor, named_layout};
use ndarray::{Array1, ArrayView1, ArrayView2, s};
use rayon::prelude::*;

use super::alignment::Alignment;
use super::flow_images;

const BENCHMARK: &str = "tkrm";
/// The mean of fewer faces need not be symmetric.
const FEWEST_CLIPS: usize = 10;
/// Allows for histograms that were saved with three decimals.
const SUM_TOLERANCE: f64 = 0.03;
/// The published sets reach 0.8, and fall below 0 with block rows and columns swapped.
const SYMMETRIC: f64 = 0.5;
const NOT_SYMMETRIC: f64 = 0.2;
/// cdmer divides signed features by about their peak, so none is this large.
const LARGEST_SIGNED: f64 = 10.0;

/// Which layout a run's features have.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum LayoutChoice {
    /// The one that they carry, or else one that is recognised from their values.
    #[default]
    Recognise,
    /// The one that they carry. Recognising takes as long as a simple fit, so it is done only to
    /// compare features from elsewhere with cdmer's own.
    Carried,
    /// None, whatever they carry.
    None,
    /// This one.
    Named(Layout),
}

impl FromStr for LayoutChoice {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if name.eq_ignore_ascii_case("none") {
            Ok(Self::None)
        } else {
            named_layout(name).map(Self::Named)
        }
    }
}

impl LayoutChoice {
    /// The input's provenance, with the layout that the user states.
    pub(super) fn state(&self, input: &FeatureView) -> Result<Provenance> {
        let own = input.provenance.clone();
        match self {
            Self::Recognise | Self::Carried => Ok(own),
            Self::None => Ok(Provenance { layout: None, ..own }),
            Self::Named(layout) if own.layout.as_ref().is_some_and(|own| own != layout) => {
                Err(Error::data("it carries another layout than the one that is named")
                    .remedy(Remedy::option("leave out", "layout")))
            }
            Self::Named(layout) => {
                layout.check(input.features.ncols())?;
                Ok(Provenance { layout: Some(layout.clone()), ..own })
            }
        }
    }
}

/// Whether a set has the benchmark's layout.
#[derive(Clone, Copy, PartialEq)]
enum LayoutEvidence {
    Has,
    Lacks(&'static str),
    TooFewClips,
    Unclear,
}

/// Gives the layout of flow images, or the benchmark's layout and settings, to the inputs whose values
/// show that they have them.
pub(super) fn recognise(
    inputs: &[FeatureView],
    aligned: &mut [Alignment],
    choice: &LayoutChoice,
    context: &Context,
) -> Result<()> {
    let made_by_cdmer = aligned.iter().any(|one| one.provenance.descriptor_settings().is_some());
    let is_wanted =
        *choice == LayoutChoice::Recognise || (*choice == LayoutChoice::Carried && made_by_cdmer);
    let is_unknown = |&index: &usize| {
        let Provenance { layout, extraction, .. } = &aligned[index].provenance;
        layout.is_none() && extraction.is_none() && !inputs[index].is_empty()
    };
    let unknown: Vec<usize> = (0..inputs.len()).filter(|_| is_wanted).filter(is_unknown).collect();
    let Some(&first) = unknown.first() else { return Ok(()) };
    if recognise_flow_images(inputs, aligned, &unknown) {
        if *choice == LayoutChoice::Recognise {
            let note = "taking the features to be images of optical flow (u, v and strain), since their width, range and medians agree";
            context.note(Note::new(note).remedy(Remedy::set(
                "turn this off with",
                "layout",
                "none",
            )));
        }
        return Ok(());
    }
    let published = Extractor::new(BENCHMARK, [("descriptor", "lbp-top")])?;
    let benchmark = published.layout();
    let carries_another =
        |one: &Alignment| one.provenance.layout.as_ref().is_some_and(|own| own != benchmark);
    if inputs[first].features.ncols() != benchmark.width() || aligned.iter().any(carries_another) {
        return Ok(());
    }

    let features: Vec<_> =
        unknown.iter().map(|&index| aligned[index].view(&inputs[index]).features).collect();
    // Histograms may be in percent, or in any unit, if all the inputs' are.
    let unit = features.iter().find_map(|features| unit_of(features.row(0), benchmark));
    let unit = unit.filter(|_| !made_by_cdmer).unwrap_or(1.0);
    let verdicts: Vec<_> = context
        .install(|| features.par_iter().map(|features| judge(features, benchmark, unit)).collect());
    let verdict_of =
        |index: usize| unknown.iter().position(|&own| own == index).map(|place| verdicts[place]);
    let has = |&index: &usize| {
        verdict_of(index)
            .map_or(made_by_cdmer && aligned[index].provenance.layout.is_some(), |verdict| {
                verdict == LayoutEvidence::Has
            })
    };
    let having = (0..inputs.len()).find(has);
    for (&index, verdict) in unknown.iter().zip(&verdicts) {
        if let (LayoutEvidence::Lacks(reason), Some(having)) = (verdict, having) {
            return Err(unless_stated(Error::data(format!(
                "{} has the benchmark's LBP-TOP layout, but in {} {reason}, so their columns do \
                 not mean the same; make both the same way",
                inputs[having].name, inputs[index].name
            ))));
        }
    }
    let is_shown = having.is_some() && !verdicts.contains(&LayoutEvidence::Unclear);
    for &index in unknown.iter().filter(|_| is_shown) {
        aligned[index].provenance.layout = Some(benchmark.clone());
        // A few clips take the others' layout on trust, and so their settings too.
        let is_published =
            verdicts[unknown.partition_point(|&own| own < index)] == LayoutEvidence::Has;
        aligned[index].provenance.settings =
            (is_published && unit == 1.0).then(|| published.settings().clone());
    }
    if *choice == LayoutChoice::Recognise {
        context.note(if is_shown {
            Note::new(format!(
                "taking the features to have the benchmark's LBP-TOP layout (`{BENCHMARK}`), since \
                 their width, their histograms' sums and the mirror test agree"
            ))
            .remedy(Remedy::set("turn this off with", "layout", "none"))
        } else {
            Note::new("the features have the benchmark's width, but could not be shown to have its layout, so none is used")
                .remedy(Remedy::set("state it with", "layout", BENCHMARK))
        });
    }
    Ok(())
}

/// Gives a layout to the `unknown` inputs that are flow images, and says whether any is.
fn recognise_flow_images(
    inputs: &[FeatureView],
    aligned: &mut [Alignment],
    unknown: &[usize],
) -> bool {
    for &index in unknown {
        aligned[index].provenance.layout =
            flow_images::recognise(aligned[index].view(&inputs[index]).features);
    }
    // A few clips take the layout of the largest such input on trust.
    let is_image = |index: &usize| {
        aligned[*index].provenance.layout.as_ref().and_then(flow_images::side_of).is_some()
    };
    let Some(largest) = (0..inputs.len()).filter(is_image).max_by_key(|&index| inputs[index].len())
    else {
        return false;
    };
    for &index in unknown.iter().filter(|&&index| inputs[index].len() < FEWEST_CLIPS) {
        aligned[index].provenance.layout = aligned[largest].provenance.layout.clone();
    }
    true
}

/// For an error that rests on what was recognised, and not on what the inputs say of themselves.
pub(super) fn unless_stated(error: Error) -> Error {
    error
        .remedy(Remedy::set("if they were made alike, give", "layout", BENCHMARK))
        .remedy(Remedy::set("else", "layout", "none"))
}

/// Leaves all the inputs with the same layout, or with none. Refuses features from elsewhere that
/// are on another scale than cdmer's own.
pub(super) fn settle(
    inputs: &[FeatureView],
    aligned: &mut [Alignment],
    choice: &LayoutChoice,
    context: &Context,
) -> Result<()> {
    let all = || 0..inputs.len();
    let Some(carrier) = all().find(|&index| aligned[index].provenance.layout.is_some()) else {
        return Ok(());
    };
    let Provenance { layout: Some(layout), .. } = &aligned[carrier].provenance else {
        return Ok(());
    };
    let without: Vec<_> = all()
        .filter(|&i| aligned[i].provenance.layout.is_none() && !inputs[i].is_empty())
        .collect();
    let is_ours = aligned[carrier].provenance.descriptor_settings().is_some();
    let off_scale = |&&index: &&usize| {
        is_ours && !is_on_scale(&aligned[index].view(&inputs[index]).features, layout)
    };
    if let Some(&index) = without.iter().find(off_scale) {
        let cause = format!(
            "{} holds cdmer's own features, and {} features from elsewhere on another scale, so \
             their columns do not mean the same; make both the same way",
            inputs[carrier].name, inputs[index].name
        );
        return Err(Error::data(cause).remedy(Remedy::set(
            "if you are sure, give",
            "layout",
            "none",
        )));
    }
    if !without.is_empty() {
        if *choice == LayoutChoice::Recognise {
            context.note("the inputs do not all carry the same layout, so none is used");
        }
        aligned.iter_mut().for_each(|one| one.provenance.layout = None);
    }
    Ok(())
}

/// Whether cdmer's descriptors could have given these values.
fn is_on_scale(features: &ArrayView2<f64>, layout: &Layout) -> bool {
    layout.spans().all(|(map, span)| {
        let (least, most) = extremes(features.slice(s![.., span]));
        let (least, most) = (least.min(0.0), most.max(0.0));
        match map.values {
            Values::Histogram => least >= 0.0 && most <= 1.0 + SUM_TOLERANCE,
            Values::Signed => most.max(-least) <= LARGEST_SIGNED && (least < 0.0 || most == 0.0),
        }
    })
}

fn judge(features: &ArrayView2<f64>, benchmark: &Layout, unit: f64) -> LayoutEvidence {
    if !features.rows().into_iter().all(|row| sums_to(unit, row, benchmark)) {
        return LayoutEvidence::Lacks(
            "the blocks are not histograms that sum to 1, or to what the other's do",
        );
    }
    if features.nrows() < FEWEST_CLIPS {
        return LayoutEvidence::TooFewClips;
    }
    match mirror_correlation(features, benchmark) {
        symmetry if symmetry >= SYMMETRIC => LayoutEvidence::Has,
        symmetry if symmetry < NOT_SYMMETRIC => {
            LayoutEvidence::Lacks("the mean face is unlike its mirror")
        }
        _ => LayoutEvidence::Unclear,
    }
}

/// What each block of the row sums to, if all sum to the same.
fn unit_of(row: ArrayView1<f64>, layout: &Layout) -> Option<f64> {
    let mean =
        row.sum() / layout.maps.iter().map(|map| map.rows * map.columns).sum::<usize>() as f64;
    [1.0, mean].into_iter().find(|&unit| unit > 0.0 && sums_to(unit, row, layout))
}

fn sums_to(unit: f64, row: ArrayView1<f64>, layout: &Layout) -> bool {
    layout.spans().all(|(map, span)| {
        let values = row.slice(s![span]);
        values
            .exact_chunks(map.bins)
            .into_iter()
            .all(|block| (block.sum() - unit).abs() <= SUM_TOLERANCE * unit)
    })
}

/// Faces are nearly symmetric. So on the finest grid the mean square-rooted features, less their
/// average block, correlate with their own mirror, but only if the layout is right.
fn mirror_correlation(features: &ArrayView2<f64>, layout: &Layout) -> f64 {
    let finest = layout.maps.iter().map(BlockMap::width).max();
    let mut face = Array1::<f64>::zeros(layout.width());
    for (map, span) in layout.spans().filter(|(map, _)| Some(map.width()) == finest) {
        let mut sums = face.slice_mut(s![span.clone()]);
        sums.assign(&summed_roots(features.slice(s![.., span])));
        let blocks = sums.exact_chunks(map.bins).into_iter();
        let total = blocks.fold(Array1::<f64>::zeros(map.bins), |total, block| total + block);
        let average = total / (map.rows * map.columns) as f64;
        sums.exact_chunks_mut(map.bins).into_iter().for_each(|mut block| block -= &average);
    }
    let mut mirrored = vec![0.0; face.len()];
    if let Some(mirror) = layout.permutation(Symmetry::Mirror) {
        mirror.apply(&face.to_vec(), &mut mirrored);
    }
    face.dot(&Array1::from(mirrored)) / face.dot(&face)
}
