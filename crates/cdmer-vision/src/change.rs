//! How much a picture changes from one frame to the next.

use ndarray::ArrayView2;

/// The summed difference of two frames in standard layout, over a sample of their rows.
pub fn frame_change(before: ArrayView2<u8>, after: ArrayView2<u8>) -> u64 {
    let rows = before.rows().into_iter().zip(after.rows()).step_by(before.nrows().div_ceil(48));
    rows.filter_map(|(before, after)| before.to_slice().zip(after.to_slice()))
        .map(|(before, after)| before.iter().zip(after).map(|(a, &b)| u32::from(a.abs_diff(b))))
        .map(|differences| u64::from(differences.sum::<u32>()))
        .sum()
}
