//! Inflates the chunks of an HDF5 matrix, on all threads. This is the one hot loop of reading a MAT
//! 7.3 file, so the HDF5 library itself, which is slow to compile, need not be optimised.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use flate2::bufread::ZlibDecoder;
use hdf5_pure::{Chunk, Dataset, FilterDisposition, FilterId};
use rayon::prelude::*;

use super::numbers::{Encoding, zeros};
use super::variable::damaged;

/// The numbers of a matrix in the file at `path`. `None` unless it is tiled whole by deflated chunks,
/// as MATLAB and h5py write them.
pub(super) fn read(
    path: &Path,
    dataset: &Dataset,
    encoding: Encoding,
) -> io::Result<Option<Vec<f64>>> {
    let shapes = (dataset.shape().map_err(damaged)?, dataset.chunk_shape().map_err(damaged)?);
    let (&[rows @ (1..), columns @ (1..)], Some(&[height @ (1..), width @ (1..)])) =
        (&shapes.0[..], shapes.1.as_deref())
    else {
        return Ok(None);
    };
    let mut chunks = dataset.chunks().map_err(damaged)?;
    chunks.sort_unstable_by(|a, b| a.offset.cmp(&b.offset));
    let across = columns.div_ceil(width);
    let is_in_place = |(index, chunk): (u64, &Chunk)| {
        chunk.offset == [index / across * height, index % across * width]
            && is_shuffled(chunk).is_some()
    };
    let is_tiled = height <= rows
        && width <= columns
        && chunks.len() as u64 == rows.div_ceil(height) * across
        && (0..).zip(&chunks).all(is_in_place);
    if !is_tiled {
        return Ok(None);
    }
    let [rows, columns, height, width] = [rows, columns, height, width].map(|it| it as usize);
    let mut values = zeros(rows * columns)?;
    let bands = values.par_chunks_mut(height * columns).zip(chunks.par_chunks(across as usize));
    bands.try_for_each(|(band, chunks)| {
        let mut file = File::open(path)?;
        for (index, chunk) in chunks.iter().enumerate() {
            let tile = inflate(&mut file, chunk, encoding, height * width)?;
            for (row, from) in band.chunks_mut(columns).zip(tile.chunks(width)) {
                let length = width.min(columns - index * width);
                row[index * width..][..length].copy_from_slice(&from[..length]);
            }
        }
        io::Result::Ok(())
    })?;
    Ok(Some(values))
}

/// `None` for a chunk with other filters. A trailing checksum adds nothing to zlib's own.
fn is_shuffled(chunk: &Chunk) -> Option<bool> {
    use FilterId::{Deflate, Fletcher32, Shuffle};
    let applied = chunk.filters().dispositions().filter(|it| it.1 == FilterDisposition::Applied);
    match applied.map(|it| it.0.id()).collect::<Vec<_>>()[..] {
        [Deflate] | [Deflate, Fletcher32] => Some(false),
        [Shuffle, Deflate] | [Shuffle, Deflate, Fletcher32] => Some(true),
        _ => None,
    }
}

fn inflate(
    file: &mut File,
    chunk: &Chunk,
    encoding: Encoding,
    count: usize,
) -> io::Result<Vec<f64>> {
    file.seek(SeekFrom::Start(chunk.address))?;
    let stored = BufReader::with_capacity(1 << 16, file.take(chunk.storage_size));
    let (mut bytes, length) = (Vec::new(), count * encoding.bytes);
    bytes.try_reserve_exact(length + 1)?;
    // Reading to the stream's end is what checks its checksum.
    ZlibDecoder::new(stored).take(length as u64 + 1).read_to_end(&mut bytes).map_err(damaged)?;
    if bytes.len() != length {
        return Err(damaged("a chunk has the wrong length"));
    }
    if is_shuffled(chunk) == Some(true) {
        let planes = bytes.clone();
        for (place, plane) in planes.chunks(count).enumerate() {
            let bytes = bytes[place..].iter_mut().step_by(encoding.bytes);
            bytes.zip(plane).for_each(|(byte, stored)| *byte = *stored);
        }
    }
    encoding.read(&mut &bytes[..], count)
}
