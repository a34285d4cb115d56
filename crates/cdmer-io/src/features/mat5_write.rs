//! Writes level 5 MAT files, which MATLAB, Octave and SciPy all load.

use std::io::{self, Write};

use cdmer_core::FeatureSet;

use super::mat5::{class, element};
use super::metadata::{self, Metadata, Vector};

pub(super) fn write(set: &FeatureSet, to: &mut impl Write) -> io::Result<()> {
    write!(to, "{:116}", "MATLAB 5.0 MAT-file, written by cdmer")?;
    to.write_all(b"\0\0\0\0\0\0\0\0\x00\x01IM")?;
    write_doubles(to, "X", [set.len(), set.width()], set.features.t().iter().copied())?;
    for (name, vector) in metadata::vectors(set) {
        let shape = [set.len(), 1];
        match vector {
            Vector::Wholes(wholes) => {
                write_doubles(to, name, shape, wholes.into_iter().map(f64::from))?
            }
            Vector::Texts(texts) => {
                let mut cells = Vec::new();
                texts.iter().try_for_each(|text| write_text(&mut cells, "", text))?;
                begin_array(to, class::CELL, name, shape, cells.len())?;
                to.write_all(&cells)?;
            }
        }
    }
    write_text(to, metadata::NAME, &Metadata::text_of(set)?)
}

fn write_doubles(
    to: &mut impl Write,
    name: &str,
    shape: [usize; 2],
    mut by_column: impl Iterator<Item = f64>,
) -> io::Result<()> {
    let length = 8 * shape[0] * shape[1];
    begin_array(to, class::DOUBLE, name, shape, 8 + length)?;
    write_tag(to, element::DOUBLE, length)?;
    by_column.try_for_each(|value| to.write_all(&value.to_le_bytes()))
}

fn write_text(to: &mut impl Write, name: &str, text: &str) -> io::Result<()> {
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    begin_array(to, class::CHAR, name, [1, bytes.len() / 2], 8 + bytes.len().next_multiple_of(8))?;
    write_element(to, element::UTF16, &bytes)
}

/// Writes all of an array but its last `data_length` bytes.
fn begin_array(
    to: &mut impl Write,
    class: u32,
    name: &str,
    shape: [usize; 2],
    data_length: usize,
) -> io::Result<()> {
    let mut head = Vec::new();
    write_element(&mut head, element::UINT32, [class, 0].map(u32::to_le_bytes).as_flattened())?;
    write_element(
        &mut head,
        element::INT32,
        shape.map(|n| (n as u32).to_le_bytes()).as_flattened(),
    )?;
    write_element(&mut head, element::INT8, name.as_bytes())?;
    write_tag(to, element::MATRIX, head.len() + data_length)?;
    to.write_all(&head)
}

fn write_element(to: &mut impl Write, kind: u32, data: &[u8]) -> io::Result<()> {
    write_tag(to, kind, data.len())?;
    to.write_all(data)?;
    to.write_all(&[0; 8][..data.len().next_multiple_of(8) - data.len()])
}

fn write_tag(to: &mut impl Write, kind: u32, length: usize) -> io::Result<()> {
    let too_large = |_| io::Error::other("a .mat file holds at most 2 GiB of features; write .npz");
    to.write_all(&kind.to_le_bytes())?;
    to.write_all(&i32::try_from(length).map_err(too_large)?.to_le_bytes())
}
