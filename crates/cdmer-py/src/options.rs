//! Keyword arguments, which are the command's flags with underscores.

use std::str::FromStr;

use cdmer::Error;
use cdmer::input::InputOptions;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::exception;

pub fn unknown_keyword(name: &str) -> PyErr {
    PyTypeError::new_err(format!("unexpected keyword argument '{name}'"))
}

pub fn parse<T: FromStr<Err = Error>>(text: &str) -> PyResult<T> {
    text.parse().map_err(exception)
}

pub fn input_options(keywords: &Bound<PyDict>) -> PyResult<InputOptions> {
    let mut options = InputOptions::default();
    let extract = &mut options.extract;
    for (name, value) in keywords {
        match name.extract()? {
            "ignore_columns" => options.ignore_columns = value.extract()?,
            "relabel" => options.relabel = parse(value.extract()?)?,
            "layout" => options.layout = value.extract()?,
            "descriptor" => extract.descriptor = value.extract()?,
            "preset" => extract.preset = value.extract()?,
            "settings" => extract.settings = value.extract()?,
            "label_set" => extract.database.label_set = Some(parse(value.extract()?)?),
            "sheet" => extract.database.sheet = value.extract()?,
            "folders" => extract.database.folders = parse(value.extract()?)?,
            "face" => extract.face = parse(value.extract()?)?,
            "models" => extract.models = value.extract()?,
            "skip_bad" => extract.skip_bad = value.is_truthy()?,
            "preview" => extract.preview = value.extract()?,
            other => return Err(unknown_keyword(other)),
        }
    }
    Ok(options)
}
