//! Clips in memory to features.

use cdmer::{Clip, Context, Limits, Result};
use numpy::ndarray::{Array2, ArrayView3};
use numpy::{IntoPyArray, PyArray3, PyReadonlyArray3};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;

use crate::convert::{OwnedFeatures, exception, to_json};
use crate::options::input_options;
use crate::runner::Runner;

fn check_size(frames: &ArrayView3<u8>, limits: &Limits) -> Result<()> {
    let (count, rows, columns) = frames.dim();
    limits.check_clip_frames(count)?;
    limits.check_frame(columns, rows)
}

#[pyfunction]
pub fn tim<'py>(
    frames: PyReadonlyArray3<'py, u8>,
    length: usize,
    runner: &Runner,
) -> PyResult<Bound<'py, PyArray3<u8>>> {
    let (py, frames) = (frames.py(), frames.as_array());
    check_size(&frames, &runner.limits).map_err(exception)?;
    let (_, rows, columns) = frames.dim();
    let numbers_a_frame = rows * columns / size_of::<f64>();
    runner.limits.check_features(length, numbers_a_frame).map_err(exception)?;
    Ok(py.detach(|| cdmer::extract::tim(frames, length)).map_err(exception)?.into_pyarray(py))
}

/// A row for each clip, which is its frames and its apex.
#[pyfunction]
pub fn describe<'py>(
    py: Python<'py>,
    clips: Vec<(PyReadonlyArray3<u8>, Option<usize>)>,
    options: &Bound<PyDict>,
    runner: &Runner,
) -> PyResult<OwnedFeatures<'py>> {
    let extractor = input_options(options)?.extract.extractor().map_err(exception)?;
    let width = extractor.layout().width();
    runner.limits.check_features(clips.len(), width).map_err(exception)?;
    let clips: Vec<_> = clips.iter().map(|(frames, apex)| (frames.as_array(), *apex)).collect();
    let describe = |&(frames, apex): &(ArrayView3<u8>, _)| {
        check_size(&frames, &runner.limits)?;
        extractor.describe(&Clip { frames: frames.as_standard_layout().into_owned(), apex })
    };
    let describe_all = |context: &Context, _: &_| {
        let mut values = vec![0.0; clips.len() * width];
        let rows = values.par_chunks_mut(width).zip(&clips).enumerate();
        rows.try_for_each(|(index, (row, clip))| {
            context.check_cancelled()?;
            let described = describe(clip).map_err(|error| error.at(format!("clips[{index}]")));
            described.map(|described| row.copy_from_slice(&described))
        })?;
        Ok(values)
    };
    let values = match &clips[..] {
        // One clip takes hardly longer than waking another thread.
        [clip] => py.detach(|| describe(clip)).map_err(exception)?,
        _ => runner.run(py, describe_all)?,
    };
    let features = Array2::from_shape_vec((clips.len(), width), values).expect("one row a clip");
    Ok((features.into_pyarray(py), Some(to_json(extractor.layout())), None))
}
