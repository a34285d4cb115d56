//! BlazeFace: where faces may be, in a square of a frame.

use ndarray::ArrayView2;

use crate::geometry::{Point, Similarity};
use crate::mesh::MARGIN;
use crate::network::{Network, Scratch};
use crate::warp::Grid;

/// The grids of anchors: cells a side, and anchors a cell.
const ANCHOR_GRIDS: [(usize, usize); 2] = [(16, 2), (8, 6)];
const ANCHORS: usize = 896;
/// An anchor's numbers: the box's centre and size, then six points, of which the eyes are first.
const NUMBERS: usize = 16;
pub const OUTPUT_LENGTHS: [usize; 2] = [ANCHORS * NUMBERS, ANCHORS];

/// The squares that the mesh should look at, likeliest first. One face gives several.
pub fn candidates(
    network: &Network,
    frame: ArrayView2<u8>,
    window: Similarity,
    scratch: &mut Scratch,
) -> Vec<Similarity> {
    let mut picture = Grid::square(window, network.side()).sample::<1>(frame);
    picture.iter_mut().for_each(|level| *level = *level / 127.5 - 1.0);
    let outputs = network.run_in(&picture, scratch);
    let anchors = ANCHOR_GRIDS.into_iter().flat_map(|(side, each)| {
        let centre = move |cell: usize| (cell as f32 + 0.5) / side as f32 - 0.5;
        (0..side * side * each)
            .map(move |i| Point::new(centre(i / each % side), centre(i / each / side)))
    });
    let mut found: Vec<(f32, Similarity)> = anchors
        .zip(outputs[0].chunks(NUMBERS).zip(&outputs[1]))
        .filter(|&(_, (_, &logit))| logit > 0.0)
        .map(|(anchor, (numbers, &logit))| {
            let pair =
                |i: usize| Point::new(numbers[2 * i], numbers[2 * i + 1]) / network.side() as f32;
            let side = MARGIN * pair(1).re.max(pair(1).im);
            let axis = window.axis * Point::from_polar(side, (pair(3) - pair(2)).arg());
            (logit, Similarity { axis, origin: window.apply(anchor + pair(0)) })
        })
        .collect();
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.into_iter().map(|(_, square)| square).collect()
}

/// The windows to search, in rounds from large faces to small. The network sees a face of about
/// an eighth to two thirds of its window.
pub fn rounds((rows, columns): (usize, usize)) -> Vec<Vec<Similarity>> {
    /// A smaller window would show only faces that are too coarse to use.
    const SMALLEST_WINDOW: f32 = 200.0;
    let size = Point::new(columns as f32, rows as f32);
    let longer = size.re.max(size.im);
    let tiles = |side: f32| {
        // Neighbours overlap by a quarter or more, so a face too small for the last round is whole
        // in one of them.
        let centres = |length: f32| {
            let slack = (length - side).max(0.0);
            let gaps = (slack / (0.75 * side)).ceil();
            (0..=gaps as usize)
                .map(move |i| (length - slack) / 2.0 + slack * i as f32 / gaps.max(1.0))
        };
        let row = |y| centres(size.re).map(move |x| Similarity::square(Point::new(x, y), side));
        centres(size.im).flat_map(row).collect()
    };
    // The window beyond the frame is for a face that fills it.
    let smaller = [0.5, 0.25, 0.125].map(|share| share * longer);
    let smaller = smaller.into_iter().filter(|&side| side >= SMALLEST_WINDOW);
    [longer, 1.7 * longer].into_iter().chain(smaller).map(tiles).collect()
}
