//! Reads version 7.3 MAT files: HDF5, with each array's axes reversed.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use hdf5_pure::{
    AttrValue, DType, Dataset, Datatype, File, Group, Object, make_f32_type, make_f64_type,
    make_i32_type, make_u8_type, make_u16_type,
};

use super::hdf5_chunks;
use super::numbers::{Encoding, NumberKind, densify};
use super::variable::{Collector, Content, TEXT_COST, damaged, size_of_shape};

const DEEPEST: usize = 3;
const LARGEST_HELD: u64 = 1 << 27;

type Attributes = HashMap<String, AttrValue>;

pub(super) fn recognises(head: &[u8]) -> bool {
    matches!(head.get(124..128), Some(b"\x00\x02IM" | b"\x02\x00MI"))
        || head.starts_with(b"\x89HDF")
}

pub(super) fn read(path: &Path, found: &mut Collector) -> io::Result<()> {
    // In memory, a damaged length is refused before anything is allocated for it.
    let small = path.metadata()?.len() <= LARGEST_HELD;
    let file = if small {
        let mut bytes = std::fs::read(path)?;
        // MATLAB's own files, which begin with text, are of an older HDF5.
        if bytes.starts_with(b"\x89HDF") {
            super::hdf5_2::relabel_layouts(&mut bytes);
        }
        File::from_bytes(bytes)
    } else {
        File::open_streaming(path)
    };
    read_group(path, &file.map_err(damaged)?.root(), "", 0, found)
}

fn read_group(
    path: &Path,
    group: &Group,
    prefix: &str,
    depth: usize,
    found: &mut Collector,
) -> io::Result<()> {
    for (name, dataset) in group.iter_datasets().map_err(damaged)? {
        let name = format!("{prefix}{name}");
        let content = read_dataset(path, &name, &dataset, false, found)?;
        found.push(name, content)?;
    }
    // MATLAB keeps the contents of cells and objects in `#refs#` and `#subsystem#`.
    for (name, group) in group.iter_groups().map_err(damaged)?.filter(|(n, _)| !n.starts_with('#'))
    {
        let name = format!("{prefix}{name}");
        let attributes = group.attrs().map_err(damaged)?;
        if let Some(rows) = attributes.get("MATLAB_sparse").and_then(AttrValue::as_u64) {
            let content = read_sparse(path, &name, &group, rows as usize, found)?;
            found.push(name, content)?;
        } else if depth < DEEPEST {
            read_group(path, &group, &format!("{name}."), depth + 1, found)?;
        }
    }
    Ok(())
}

/// The shape as MATLAB shows it.
fn shape_of(dataset: &Dataset) -> io::Result<Vec<usize>> {
    Ok(dataset.shape().map_err(damaged)?.iter().rev().map(|&length| length as usize).collect())
}

fn read_dataset(
    path: &Path,
    name: &str,
    dataset: &Dataset,
    in_cell: bool,
    found: &mut Collector,
) -> io::Result<Content> {
    let attributes: Attributes = dataset.attrs().map_err(damaged)?;
    let class = attributes.get("MATLAB_class").and_then(AttrValue::as_str);
    let (shape, dtype) = (shape_of(dataset)?, dataset.dtype().map_err(damaged)?);
    let is_text = matches!(dtype, DType::String | DType::VariableLengthString);
    let cost = if is_text || dtype == DType::ObjectReference { TEXT_COST } else { 1 };
    Ok(match dtype {
        _ if attributes.contains_key("MATLAB_object_decode") => Content::MATLAB_OBJECT,
        // An empty array stores its shape in place of its data.
        _ if attributes.get("MATLAB_empty").and_then(AttrValue::as_u64) == Some(1) => {
            Content::Texts(Vec::new())
        }
        DType::Compound(_) => Content::COMPLEX,
        DType::ObjectReference if in_cell => Content::MIXED_CELLS,
        DType::Array(..) | DType::Other(_) => Content::Unusable("not plain numbers or text"),
        _ if !found.admit(name, &shape, cost)? => Content::NOT_CHOSEN,
        DType::ObjectReference => read_cells(path, name, dataset, found)?,
        _ if is_text => Content::Texts(dataset.read_string().map_err(damaged)?),
        _ if class == Some("char") => {
            Content::chars(shape.first().copied().unwrap_or(1), &read_numbers(path, dataset)?)
        }
        _ if class.is_some() => Content::numbers(&shape, true, read_numbers(path, dataset)?)?,
        // Plain HDF5, as h5py writes it, has its axes in the stored order.
        _ => {
            let stored: Vec<usize> = shape.iter().rev().copied().collect();
            Content::numbers(&stored, false, read_numbers(path, dataset)?)?
        }
    })
}

fn read_numbers(path: &Path, dataset: &Dataset) -> io::Result<Vec<f64>> {
    // The library would report too little memory as damage.
    Vec::<f64>::new().try_reserve_exact(size_of_shape(&shape_of(dataset)?))?;
    let Some(encoding) = plain_encoding(&dataset.datatype().map_err(damaged)?) else {
        return dataset.read_f64().map_err(damaged);
    };
    match hdf5_chunks::read(path, dataset, encoding)? {
        Some(values) => Ok(values),
        None if encoding.bytes == 8 => dataset.read_f64().map_err(damaged),
        None => {
            let bytes = dataset.read_raw().map_err(damaged)?;
            encoding.read(&mut &bytes[..], bytes.len() / encoding.bytes)
        }
    }
}

/// For the types in which features are stored. HDF5 allows any layout of bits.
fn plain_encoding(datatype: &Datatype) -> Option<Encoding> {
    use NumberKind::{Float, Signed, Unsigned};
    let known = [
        (make_f64_type(), Float, 8),
        (make_f32_type(), Float, 4),
        (make_i32_type(), Signed, 4),
        (make_u16_type(), Unsigned, 2),
        (make_u8_type(), Unsigned, 1),
    ];
    let (_, kind, bytes) = known.into_iter().find(|it| it.0 == *datatype)?;
    Some(Encoding { kind, bytes, big_endian: false })
}

fn read_cells(
    path: &Path,
    name: &str,
    dataset: &Dataset,
    found: &mut Collector,
) -> io::Result<Content> {
    let mut texts = Vec::new();
    for cell in dataset.dereference().map_err(damaged)? {
        let Object::Dataset(cell) = cell else { return Ok(Content::MIXED_CELLS) };
        match read_dataset(path, name, &cell, true, found)?.into_cell() {
            Some(text) => texts.push(text),
            None => return Ok(Content::MIXED_CELLS),
        }
    }
    Ok(Content::Texts(texts))
}

fn read_sparse(
    path: &Path,
    name: &str,
    group: &Group,
    rows: usize,
    found: &mut Collector,
) -> io::Result<Content> {
    let mut parts = HashMap::new();
    for (part, dataset) in group.iter_datasets().map_err(damaged)? {
        match read_dataset(path, name, &dataset, true, found)? {
            Content::Numbers(numbers) => parts.insert(part, numbers.into_raw_vec_and_offset().0),
            unusable => return Ok(unusable),
        };
    }
    // A matrix of zeros has only `jc`.
    let [row_of, starts, values] =
        ["ir", "jc", "data"].map(|p| parts.remove(p).unwrap_or_default());
    let shape = [rows, starts.len().saturating_sub(1)];
    if !found.admit(name, &shape, 1)? {
        return Ok(Content::NOT_CHOSEN);
    }
    Content::numbers(&shape, true, densify(shape, &row_of, &starts, &values)?)
}
