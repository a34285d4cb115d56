//! What a cell's text means.

use std::borrow::Cow;

/// A cell's number, with a decimal point or a decimal comma. It may be NaN or infinite.
pub fn number(cell: &str) -> Option<f64> {
    cell.parse().ok().or_else(|| cell.replace(',', ".").replace('−', "-").parse().ok())
}

/// Whether a number's one mark may set its thousands apart, as in `1,100` or `2.000`.
pub(crate) fn may_have_thousands(cell: &str) -> bool {
    cell.split_once([',', '.'])
        .is_some_and(|(before, after)| before.len() <= 3 && before != "0" && after.len() == 3)
}

/// A column's name without case, spaces or punctuation: `Onset Frame` gives `onsetframe`.
pub fn column_key(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a spreadsheet would run the text, or it would be mistaken for escaped text.
fn needs_escape(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
        && text.parse::<f64>().is_err()
}

pub(crate) fn escape(text: &str) -> Cow<'_, str> {
    if needs_escape(text) { format!("'{text}").into() } else { text.into() }
}

/// Trims a cell and undoes [`escape`].
pub(crate) fn clean(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('\'').filter(|text| needs_escape(text)).unwrap_or(cell)
}
