//! The first of bilinear sampling's two steps, kept for the planes that can share it.

use std::ops::Range;

/// Each line starts on a cache line, so that no vector is stored across two.
const CACHE_LINE: usize = 64;

/// Numbers for each voxel of a run, made from the pair of voxels before it along a plane's second
/// axis, and from the pair after it. They belong to one clip.
#[derive(Default)]
pub(crate) struct Lines<T> {
    /// The distances in memory to a pair's near voxel and its far one.
    reach: [usize; 2],
    voxels: Range<usize>,
    memory: Vec<T>,
}

impl<T: Copy + Default> Lines<T> {
    /// The `N` lines before `voxels` and the `N` after, from the first of them on. Unless they are
    /// held already, `fill` makes each side's from its near and far levels.
    #[inline(always)]
    pub fn about<L, const N: usize>(
        &mut self,
        levels: &[L],
        voxels: Range<usize>,
        reach: [usize; 2],
        fill: impl Fn(&[L], &[L], [&mut [T]; N]),
    ) -> [[&[T]; N]; 2] {
        let held = &mut self.voxels;
        let is_held = self.reach == reach && held.start <= voxels.start && voxels.end <= held.end;
        if !is_held {
            (self.reach, *held) = (reach, voxels.clone());
        }
        let room = held.len().next_multiple_of(CACHE_LINE);
        self.memory.resize(self.memory.len().max(2 * N * room + CACHE_LINE), T::default());
        let skipped = self.memory.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
        let memory = &mut self.memory[skipped..][..2 * N * room];
        if !is_held {
            let sides = [reach.map(|by| held.start - by), reach.map(|by| held.start + by)];
            for (side, [near, far]) in memory.chunks_exact_mut(N * room).zip(sides) {
                // Whole vectors, where the clip has the voxels.
                let length = room.min(levels.len() - near.max(far));
                let mut lines = side.chunks_exact_mut(room);
                let lines = [(); N].map(|()| lines.next().unwrap_or_default());
                fill(&levels[near..][..length], &levels[far..][..length], lines);
            }
        }
        let (memory, first) = (&*memory, voxels.start - held.start);
        [0, N].map(|side| std::array::from_fn(|line| &memory[(side + line) * room..][first..room]))
    }
}
