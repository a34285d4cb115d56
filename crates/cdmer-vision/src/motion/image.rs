//! Images of floats, and the filters that motion needs. Each filter treats left and right alike.

use ndarray::ArrayView2;

/// The pyramid stops before a side gets shorter than this.
const COARSEST: usize = 12;
const HALVING_BLUR: f32 = 1.5;

#[derive(Clone)]
pub(crate) struct Image {
    pub rows: usize,
    pub columns: usize,
    pub values: Vec<f32>,
}

impl Image {
    pub fn zeros([rows, columns]: [usize; 2]) -> Self {
        Self { rows, columns, values: vec![0.0; rows * columns] }
    }

    pub fn of(frame: ArrayView2<u8>) -> Self {
        let levels = frame.as_slice().expect("the layout is standard");
        let values = levels.iter().map(|&level| f32::from(level)).collect();
        Self { rows: frame.nrows(), columns: frame.ncols(), values }
    }

    /// The image whose pixels are `value` of their x and y, in shares of the width and height.
    #[inline(always)]
    pub fn from_places(size: [usize; 2], value: impl Fn([f32; 2]) -> f32) -> Self {
        let mut image = Self::zeros(size);
        let shares = |length: usize| (0..length).map(move |at| (at as f32 + 0.5) / length as f32);
        let across: Vec<f32> = shares(size[1]).collect();
        for (line, y) in image.values.chunks_exact_mut(size[1]).zip(shares(size[0])) {
            line.iter_mut().zip(&across).for_each(|(pixel, &x)| *pixel = value([x, y]));
        }
        image
    }

    /// `combine` of the two images' pixels, one by one.
    #[inline(always)]
    pub fn combined(&self, other: &Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        let mut combined = self.clone();
        for (value, &other) in combined.values.iter_mut().zip(&other.values) {
            *value = combine(*value, other);
        }
        combined
    }

    pub fn size(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    /// The x and y of the middle, where those of the first pixel are 0.
    pub fn centre(&self) -> [f32; 2] {
        [self.columns, self.rows].map(|length| (length - 1) as f32 / 2.0)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// This image, then its halves.
    #[inline(always)]
    pub fn pyramid(self) -> Vec<Self> {
        let mut levels = vec![self];
        while let Some(last) = levels.last().filter(|l| l.rows.min(l.columns) >= 2 * COARSEST) {
            levels.push(last.halved());
        }
        levels
    }

    #[inline(always)]
    pub fn halved(&self) -> Self {
        self.reduced(self.size().map(|side| side.div_ceil(2)))
    }

    /// At another size, and smooth enough there for slopes to hold over a pixel.
    #[inline(always)]
    pub fn reduced(&self, size: [usize; 2]) -> Self {
        self.resampled(size, HALVING_BLUR)
    }

    /// With a triangular filter that reaches `blur` pixels of the coarser image. 1 is bilinear.
    #[inline(always)]
    pub fn resampled(&self, size: [usize; 2], blur: f32) -> Self {
        let weight = |distance: f32, shrink: f32| 1.0 - distance / (blur * shrink.max(1.0));
        self.filter_rows_and_turn(size[0], blur, weight).filter_rows_and_turn(size[1], blur, weight)
    }

    /// The mean over each cell of a grid. A pixel on a border is shared by its area.
    pub fn averaged(&self, size: [usize; 2]) -> Self {
        let weight =
            |distance: f32, shrink: f32| ((shrink + 1.0) / 2.0 - distance).min(shrink.min(1.0));
        self.filter_rows_and_turn(size[0], 1.0, weight).filter_rows_and_turn(size[1], 1.0, weight)
    }

    #[inline(always)]
    fn filter_rows_and_turn(
        &self,
        rows: usize,
        blur: f32,
        weight: impl Fn(f32, f32) -> f32,
    ) -> Self {
        let shrink = self.rows as f32 / rows as f32;
        let reach = blur * shrink.max(1.0);
        let mut turned = Self::zeros([self.columns, rows]);
        let mut sums = vec![0.0; self.columns];
        for row in 0..rows {
            let centre = (row as f32 + 0.5) * shrink - 0.5;
            let mut total = 0.0;
            sums.fill(0.0);
            for from in
                (centre - reach).ceil() as usize..self.rows.min((centre + reach) as usize + 1)
            {
                let weight = weight((from as f32 - centre).abs(), shrink).max(0.0);
                total += weight;
                for (sum, value) in sums.iter_mut().zip(self.row(from)) {
                    *sum += weight * value;
                }
            }
            let scale = total.recip();
            for (line, sum) in turned.values.chunks_exact_mut(rows).zip(&sums) {
                line[row] = sum * scale;
            }
        }
        turned
    }

    /// With the outermost pixels repeated `margin` times on every side.
    #[inline(always)]
    pub fn padded(&self, margin: usize) -> Self {
        let mut padded = Self::zeros(self.size().map(|side| side + 2 * margin));
        for (row, line) in padded.values.chunks_exact_mut(padded.columns).enumerate() {
            let from = self.row(row.saturating_sub(margin).min(self.rows - 1));
            line[..margin].fill(from[0]);
            line[margin..][..self.columns].copy_from_slice(from);
            line[margin + self.columns..].fill(from[self.columns - 1]);
        }
        padded
    }

    /// The derivatives along x and y: central differences, and one-sided ones on the border.
    #[inline(always)]
    pub fn gradient(&self) -> [Self; 2] {
        let (mut across, mut down) = (Self::zeros(self.size()), Self::zeros(self.size()));
        let n = self.columns;
        let lines = across.values.chunks_exact_mut(n).zip(down.values.chunks_exact_mut(n));
        for (row, (across, down)) in lines.enumerate() {
            let (above, below) = (row.saturating_sub(1), (row + 1).min(self.rows - 1));
            let scale = ((below - above) as f32).recip();
            for ((slope, above), below) in down.iter_mut().zip(self.row(above)).zip(self.row(below))
            {
                *slope = (below - above) * scale;
            }
            let line = self.row(row);
            for ((slope, left), right) in across[1..].iter_mut().zip(line).zip(&line[2..]) {
                *slope = (right - left) * 0.5;
            }
            (across[0], across[n - 1]) = (line[1] - line[0], line[n - 1] - line[n - 2]);
        }
        [across, down]
    }

    /// The sum of the second derivatives along x and y.
    #[inline(always)]
    pub fn laplacian(&self) -> Self {
        let (padded, mut result) = (self.padded(1), Self::zeros(self.size()));
        let n = self.columns;
        for (row, line) in result.values.chunks_exact_mut(n).enumerate() {
            let [above, here, below] = [0, 1, 2].map(|down| &padded.row(row + down)[..n + 2]);
            for (x, sum) in line.iter_mut().enumerate() {
                *sum = (above[x + 1] + below[x + 1]) + (here[x] + here[x + 2]) - 4.0 * here[x + 1];
            }
        }
        result
    }

    /// The median of each pixel's 3 × 3 neighbourhood.
    #[inline(always)]
    pub fn median(&self) -> Self {
        let (padded, n) = (self.padded(1), self.columns);
        let mut result = Self::zeros(self.size());
        let [mut low, mut middle, mut high] = [0; 3].map(|_| vec![0.0; n + 2]);
        let (low, middle, high) = (&mut low[..n + 2], &mut middle[..n + 2], &mut high[..n + 2]);
        for (row, line) in result.values.chunks_exact_mut(n).enumerate() {
            let [a, b, c] = [0, 1, 2].map(|down| &padded.row(row + down)[..n + 2]);
            for x in 0..n + 2 {
                [low[x], middle[x], high[x]] = sorted([a[x], b[x], c[x]]);
            }
            for (x, median) in line.iter_mut().enumerate() {
                *median = sorted([three(low, x)[2], three(middle, x)[1], three(high, x)[0]])[1];
            }
        }
        result
    }
}

/// The three values from `x` on, in order.
#[inline(always)]
fn three(values: &[f32], x: usize) -> [f32; 3] {
    sorted([values[x], values[x + 1], values[x + 2]])
}

#[inline(always)]
fn sorted([a, b, c]: [f32; 3]) -> [f32; 3] {
    let pair = |a: f32, b: f32| (if a < b { a } else { b }, if a > b { a } else { b });
    let (a, b) = pair(a, b);
    let (b, c) = pair(b, c);
    let (a, b) = pair(a, b);
    [a, b, c]
}
