//! Action units of the Facial Action Coding System (FACS), as coders write them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The side of the face on which a unit moves. Left and right are the person's own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// Both sides, equally or not.
    #[default]
    Both,
    /// The left alone.
    Left,
    /// The right alone.
    Right,
}

/// One movement of the face. It is displayed as coders write it: `4`, `R12`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct ActionUnit {
    /// Its number in FACS, from 1 to 99.
    pub number: u8,
    /// Where it moves.
    pub side: Side,
}

const WORDS: [(u8, &str); 33] = [
    (1, "inner brows raised"),
    (2, "outer brows raised"),
    (4, "brows lowered"),
    (5, "upper lids raised"),
    (6, "cheeks raised"),
    (7, "lids tightened"),
    (8, "lips drawn together"),
    (9, "nose wrinkled"),
    (10, "upper lip raised"),
    (11, "furrow beside the nose deepened"),
    (12, "lip corners pulled up"),
    (13, "lip corners pulled sharply up"),
    (14, "lip corners dimpled"),
    (15, "lip corners pulled down"),
    (16, "lower lip pulled down"),
    (17, "chin raised"),
    (18, "lips puckered"),
    (19, "tongue shown"),
    (20, "lips stretched"),
    (21, "neck tightened"),
    (22, "lips funnelled"),
    (23, "lips tightened"),
    (24, "lips pressed"),
    (25, "lips parted"),
    (26, "jaw dropped"),
    (27, "mouth stretched open"),
    (28, "lips sucked in"),
    (31, "jaw clenched"),
    (38, "nostrils widened"),
    (39, "nostrils narrowed"),
    (43, "eyes closed"),
    (45, "blink"),
    (46, "wink"),
];

impl ActionUnit {
    /// The unit on both sides.
    pub fn new(number: u8) -> Self {
        Self { number, side: Side::Both }
    }

    /// Such as `brows lowered (AU4)`, or `lip corners pulled up on the right (AU12)`.
    pub fn in_words(self) -> String {
        let words = WORDS.iter().find(|(number, _)| *number == self.number);
        let side = match self.side {
            Side::Both => "",
            Side::Left => " on the left",
            Side::Right => " on the right",
        };
        format!("{}{side} (AU{})", words.map_or("a movement", |(_, words)| words), self.number)
    }
}

impl fmt::Display for ActionUnit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let side = match self.side {
            Side::Both => "",
            Side::Left => "L",
            Side::Right => "R",
        };
        write!(f, "{side}{}", self.number)
    }
}

/// The units that move in one clip, each once, by number. It may be empty.
///
/// ```
/// let units: cdmer_core::Units = "AU7B + R12 + 4(k)".parse()?;
/// assert_eq!(units.to_string(), "7+R12");
/// # Ok::<(), cdmer_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Units(Vec<ActionUnit>);

impl Units {
    /// Whether the unit with this number moves, on either side.
    pub fn contains(&self, number: u8) -> bool {
        self.iter().any(|unit| unit.number == number)
    }

    /// The units, by number.
    pub fn iter(&self) -> impl Iterator<Item = ActionUnit> + '_ {
        self.0.iter().copied()
    }

    /// Whether nothing moves.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// A unit that comes with two sides moves on both.
impl FromIterator<ActionUnit> for Units {
    fn from_iter<I: IntoIterator<Item = ActionUnit>>(units: I) -> Self {
        let mut units: Vec<_> = units.into_iter().collect();
        units.sort_unstable();
        units.dedup();
        let one = |same: &[ActionUnit]| match same {
            [only] => *only,
            several => ActionUnit::new(several[0].number),
        };
        Self(units.chunk_by(|a, b| a.number == b.number).map(one).collect())
    }
}

impl fmt::Display for Units {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.iter().map(|unit| unit.to_string()).collect::<Vec<_>>().join("+"))
    }
}

impl From<Units> for String {
    fn from(units: Units) -> Self {
        units.to_string()
    }
}

impl TryFrom<String> for Units {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

/// Reads `4+7`, `AU4, AU7`, `R12`, `12R`, `4(B/C)+7B` and the like. Strengths and remarks are
/// dropped, and so is a unit marked `(k)`, which was held from before the clip. Of alternatives,
/// as in `12 or 14`, the first counts. `?`, `none` and empty text mean no unit.
impl FromStr for Units {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let text: String = written.trim().chars().map(narrow).collect::<String>().to_lowercase();
        if ["none", "neutral", "na", "n/a", "#n/a", "nan", "null"].contains(&text.as_str()) {
            return Ok(Self::default());
        }
        let refuse = || {
            let shown: String = written.chars().take(40).collect();
            Error::data(format!("`{shown}` is no list of action units; write them as in 4+7+R12"))
        };
        // A spreadsheet or pandas may have stored a lone unit as a number. In `4E+1`, though, the
        // E is a strength.
        let text = match text.parse::<f64>() {
            Ok(number) if number < 0.0 => return Err(refuse()),
            Ok(number) if !text.contains('e') => number.to_string(),
            _ => text,
        };
        let tokens = tokens(&text);
        let is_decimal = |t: &[&str]| is_number(t[0]) && t[1] == "." && is_number(t[2]);
        let only_words = text.contains(char::is_alphabetic) && !tokens.iter().any(|t| is_number(t));
        if only_words || tokens.windows(3).any(is_decimal) {
            return Err(refuse());
        }
        let mut parser = UnitsParser::default();
        for (index, token) in tokens.iter().enumerate() {
            let before = index.checked_sub(1).map_or("", |before| tokens[before]);
            parser.take(before, token, tokens.get(index + 1).unwrap_or(&"")).ok_or_else(refuse)?;
        }
        parser.end_term();
        Ok(parser.units.into_iter().filter(|unit| unit.number > 0).collect())
    }
}

/// Chinese keyboards type signs, and sometimes letters and digits, at full width.
fn narrow(character: char) -> char {
    match character {
        '、' => ',',
        '！'..='～' => char::from((u32::from(character) - 0xFEE0) as u8),
        _ => character,
    }
}

fn is_number(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_digit())
}

/// Runs of digits, runs of letters, and each other character alone.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let continues = |c: char| {
            (first.is_ascii_digit() && c.is_ascii_digit())
                || (first.is_alphabetic() && c.is_alphabetic())
        };
        let end = text.find(|c| !continues(c)).unwrap_or(text.len()).max(first.len_utf8());
        let token;
        (token, text) = text.split_at(end);
        tokens.push(token);
    }
    tokens
}

/// A term is what stands between two separators, such as `+`.
#[derive(Default)]
struct UnitsParser {
    units: Vec<ActionUnit>,
    /// How many units came before this term.
    term_start: usize,
    /// A side that has been named, and awaits its unit.
    side: Option<Side>,
    /// How many brackets are open.
    depth: usize,
    /// While a later alternative is passed over, the depth at which it began.
    alternative: Option<usize>,
}

impl UnitsParser {
    /// `None` for a number that is no unit's.
    fn take(&mut self, before: &str, token: &str, after: &str) -> Option<()> {
        let is_strength = |word: &str| matches!(word, "a" | "b" | "c" | "d" | "e");
        match token {
            "(" => self.depth += 1,
            ")" => {
                self.depth = self.depth.saturating_sub(1);
                self.alternative = self.alternative.filter(|&depth| depth <= self.depth);
            }
            _ if self.alternative.is_some_and(|depth| depth < self.depth) => {}
            "+" | "," | ";" | "|" | "&" | "and" => self.end_term(),
            _ if self.alternative.is_some() => {}
            "or" | "/" if self.last_in_term().is_some() && !is_strength(after) => {
                self.alternative = Some(self.depth);
            }
            "k" if self.last_in_term().is_some() => drop(self.units.pop()),
            // As in `2x`, a count.
            _ if is_number(token) && after == "x" => {}
            _ if is_number(token) => {
                let number = token.parse().ok().filter(|&number| number < 100)?;
                self.units.push(ActionUnit { number, side: self.side.take().unwrap_or_default() });
            }
            word => {
                let letters = word.replace("au", "").replace("ad", "");
                let is_suffix = is_number(before) && !is_number(after);
                let letters = letters.trim_matches(|c| is_suffix && ('a'..='e').contains(&c));
                self.side = match letters {
                    "l" | "left" => Some(Side::Left),
                    "r" | "right" => Some(Side::Right),
                    _ => self.side,
                };
                if is_suffix {
                    self.give_side_to_last();
                }
            }
        }
        Some(())
    }

    fn last_in_term(&mut self) -> Option<&mut ActionUnit> {
        self.units[self.term_start..].last_mut()
    }

    fn give_side_to_last(&mut self) {
        if let Some((side, unit)) = self.side.take().zip(self.last_in_term()) {
            unit.side = side;
        }
    }

    fn end_term(&mut self) {
        self.give_side_to_last();
        (self.term_start, self.alternative) = (self.units.len(), None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_read_as_coders_write_them() {
        for (written, meant) in [
            ("7+4", "4+7"),
            ("12.0", "12"),
            ("4E+1", "1+4"),
            ("1E+2", "1+2"),
            ("AU01 AU02, au4;9", "1+2+4+9"),
            ("４，Ｒ１２、７", "4+7+R12"),
            ("R12+L14", "R12+L14"),
            ("AUR1+2+ L4", "R1+2+L4"),
            ("10R+12BL 14 (left)", "R10+L12+L14"),
            ("L2+R2+L1L5", "L1+2+L5"),
            ("4(B/C)+7B+1D/E 2", "1+2+4+7"),
            ("A/L12+T23+AD38+M58", "L12+23+38+58"),
            ("R14A or 17A or 24A", "R14"),
            ("(R6 or R12)+R15", "R6+R15"),
            ("26+((8+25)or(50+51))+(23/24)", "8+23+25+26"),
            ("R(12or14)B+38", "R12+38"),
            ("AU4+AU7(k)+12(K)", "4"),
            ("ref(5)+2x R2+soft focus", "R2+5"),
            ("?", ""),
            ("None", ""),
            ("0", ""),
        ] {
            let units: Units = written.parse().unwrap();
            assert_eq!(units.to_string(), meant, "{written}");
            assert_eq!(meant.parse::<Units>().unwrap(), units);
        }
        for unclear in ["happy", "4.7", "4,7.1", "412", "2024-04-07", "-1"] {
            assert!(unclear.parse::<Units>().is_err(), "{unclear}");
        }
    }

    #[test]
    fn a_unit_is_put_in_words_with_its_side() {
        assert_eq!(ActionUnit::new(4).in_words(), "brows lowered (AU4)");
        let unit = ActionUnit { number: 2, side: Side::Left };
        assert_eq!(unit.in_words(), "outer brows raised on the left (AU2)");
    }
}
