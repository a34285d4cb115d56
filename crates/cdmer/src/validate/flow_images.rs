//! Optical flow as other programs exchange it: a square image of u, v and strain, with each channel
//! of each clip stretched to the whole range of a byte.

use cdmer_core::{BlockMap, BlockOrder, Layout, Shows, SignedPermutation, Values};
use cdmer_learn::extremes;
use ndarray::{ArrayView1, ArrayView2, ArrayView3, Axis, s};

const DESCRIPTOR: &str = "flow-image";
const SIDES: std::ops::RangeInclusive<usize> = 12..=512;
/// The clips of each input that are looked at.
const MOST_CLIPS: usize = 64;
/// Strain is near zero on most of a face, so its median lies below this share of its range.
const LOW_MEDIAN: f64 = 0.25;
/// Fewer clips cannot show that the medians of u and v lie near the middle on average.
const FEWEST_FOR_MEDIANS: usize = 10;

/// How the values of one image follow one another.
#[derive(Clone, Copy)]
struct Arrangement {
    side: usize,
    /// Whether each channel is whole before the next begins.
    planar: bool,
}

impl Arrangement {
    /// Lines × places along a line × channels.
    fn image<'a>(self, row: ArrayView1<'a, f64>) -> Option<ArrayView3<'a, f64>> {
        let side = self.side;
        Some(match self.planar {
            true => row.into_shape_with_order((3, side, side)).ok()?.permuted_axes([1, 2, 0]),
            false => row.into_shape_with_order((side, side, 3)).ok()?,
        })
    }

    fn layout(self, channels: [&str; 3], order: BlockOrder) -> Layout {
        let map = |channels: &[&str]| BlockMap {
            descriptor: DESCRIPTOR.into(),
            channel: channels.join("-"),
            rows: self.side,
            columns: self.side,
            bins: channels.len(),
            order,
            values: Values::Signed,
            shows: Shows::Motion,
            mirror: Some(SignedPermutation {
                negated: channels.iter().position(|&name| name == "u").into_iter().collect(),
                ..SignedPermutation::identity(channels.len())
            }),
            reversal: None,
        };
        Layout { maps: channels.chunks(if self.planar { 1 } else { 3 }).map(map).collect() }
    }
}

/// The layout of features that are flow images.
pub(super) fn recognise(features: ArrayView2<f64>) -> Option<Layout> {
    let side = (features.ncols() / 3).isqrt();
    if 3 * side * side != features.ncols() || !SIDES.contains(&side) || features.is_empty() {
        return None;
    }
    let step = features.nrows().div_ceil(MOST_CLIPS);
    let sample = features.slice(s![..;step, ..]);
    let sample = sample.as_standard_layout();
    // Bytes, in any unit.
    let (least, top) = extremes(sample.view());
    if least < 0.0 || !top.is_normal() {
        return None;
    }
    [false, true].into_iter().find_map(|planar| {
        let arrangement = Arrangement { side, planar };
        let images: Vec<_> =
            sample.outer_iter().map(|row| arrangement.image(row)).collect::<Option<_>>()?;
        let mean_of = |measure: &dyn Fn(ArrayView2<f64>) -> f64| {
            let of_channel = |channel| {
                images.iter().map(|it| measure(it.index_axis(Axis(2), channel))).sum::<f64>()
            };
            [0, 1, 2].map(|channel| of_channel(channel) / images.len() as f64)
        };
        let is_stretched = mean_of(&range).iter().all(|&range| range > 0.75 * top);
        let is_smooth = mean_of(&smoothness).iter().all(|&correlation| correlation > 0.3);
        let medians = mean_of(&median).map(|median| median / top);
        // OpenCV reads the channels in reverse.
        let (strain, channels) = if medians[2] <= medians[0] {
            (2, ["u", "v", "strain"])
        } else {
            (0, ["strain", "v", "u"])
        };
        let is_few = images.len() < FEWEST_FOR_MEDIANS;
        let is_centred =
            is_few || [1, 2 - strain].iter().all(|&it| (0.3..0.7).contains(&medians[it]));
        if !(is_stretched && is_smooth && is_centred && medians[strain] < LOW_MEDIAN) {
            return None;
        }
        // MATLAB stores the columns one after another. Only the true mirror leaves v as it is.
        let [across, down] = [1, 0].map(|axis| mean_of(&|it| symmetry(it, Axis(axis)))[1]);
        let order =
            if planar && down > across { BlockOrder::ColumnMajor } else { BlockOrder::RowMajor };
        Some(arrangement.layout(channels, order))
    })
}

fn range(channel: ArrayView2<f64>) -> f64 {
    let (least, most) = extremes(channel);
    most - least
}

fn median(channel: ArrayView2<f64>) -> f64 {
    let mut values: Vec<f64> = channel.iter().copied().collect();
    *values.select_nth_unstable_by(channel.len() / 2, f64::total_cmp).1
}

/// About the correlation of two parts of a channel.
fn likeness(channel: ArrayView2<f64>, a: ArrayView2<f64>, b: ArrayView2<f64>) -> f64 {
    1.0 - (&a - &b).pow2().sum() / (2.0 * a.len() as f64 * channel.var(0.0)).max(f64::MIN_POSITIVE)
}

/// The lesser correlation of neighbours, along the lines and across them.
fn smoothness(channel: ArrayView2<f64>) -> f64 {
    let along = likeness(channel, channel.slice(s![.., 1..]), channel.slice(s![.., ..-1]));
    along.min(likeness(channel, channel.slice(s![1.., ..]), channel.slice(s![..-1, ..])))
}

fn symmetry(channel: ArrayView2<f64>, axis: Axis) -> f64 {
    let mut flipped = channel.view();
    flipped.invert_axis(axis);
    likeness(channel, channel, flipped)
}

/// The side of the images, if the layout is one that [`recognise`] gives.
pub(crate) fn side_of(layout: &Layout) -> Option<usize> {
    let side = layout.maps.first()?.rows;
    let is_image = |map: &BlockMap| {
        (map.descriptor.as_str(), map.rows, map.columns) == (DESCRIPTOR, side, side)
            && map.channel.split('-').count() == map.bins
    };
    (SIDES.contains(&side) && layout.maps.iter().all(is_image)).then_some(side)
}
