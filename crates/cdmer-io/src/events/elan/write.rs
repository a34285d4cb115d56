//! Writes events as an ELAN file.

use std::collections::BTreeSet;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{EVENTS, UNMEASURED};
use crate::events::{EventRow, UnmeasuredRow, escaped, text};

pub const MARK: &str = "<!-- Written by cdmer spot. -->";
/// The fields that get a dependent tier each.
const FIELDS: [&str; 8] =
    ["kind", "apex", "strength", "probability", "units", "flags", "face_x", "face_y"];
/// ELAN writes other characters into its addresses as they are.
const NOT_IN_ADDRESS: &AsciiSet = &CONTROLS.add(b'%').add(b'"');

/// `paths` are the video's: absolute, and as seen from the file.
pub fn write(
    mut file: impl Write,
    paths: [String; 2],
    events: &[EventRow],
    unmeasured: &[UnmeasuredRow],
) -> io::Result<()> {
    let mut tiers = Tiers::default();
    let faces = events.iter().map(|event| Some(event.face));
    for face in faces.chain(unmeasured.iter().map(|gap| gap.face)).collect::<BTreeSet<_>>() {
        let name = face.map_or("video".into(), |face| format!("face {face}"));
        let events: Vec<_> = events.iter().filter(|event| Some(event.face) == face).collect();
        let label = |event: &EventRow| event.label.clone().unwrap_or_default();
        let spans = events.iter().map(|e| ([e.onset_seconds, e.offset_seconds], label(e)));
        let first = tiers.aligned(&name, EVENTS, spans);
        let fields: Vec<_> = events.iter().map(|event| event.fields()).collect();
        for field in FIELDS {
            tiers.dependent(&name, field, first, fields.iter().map(|all| text(&all[field])));
        }
        let gaps = unmeasured.iter().filter(|gap| gap.face == face);
        let spans = gaps.map(|g| ([g.onset_seconds, g.offset_seconds], g.reason.to_string()));
        tiers.aligned(&format!("{name} unmeasured"), UNMEASURED, spans);
    }
    let [absolute, near] = paths.map(|path| {
        let path = path.replace(std::path::MAIN_SEPARATOR, "/");
        let encode = |c: char| match c.is_ascii() {
            true => utf8_percent_encode(c.encode_utf8(&mut [0; 4]), NOT_IN_ADDRESS).to_string(),
            false => c.into(),
        };
        escaped(&path.chars().map(encode).collect::<String>())
    });
    let near = (near != absolute).then(|| format!(r#" RELATIVE_MEDIA_URL="./{near}""#));
    let (address, near) = (address_of(&absolute), near.unwrap_or_default());
    let Tiers { slots, xml, annotations } = tiers;
    let slot = |(time, n)| format!("<TIME_SLOT TIME_SLOT_ID=\"ts{n}\" TIME_VALUE=\"{time}\"/>\n");
    let slots: String = slots.into_iter().zip(1..).map(slot).collect();
    let kind = |name: &str, rest: &str| {
        format!("<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID=\"{name}\" {rest}/>\n")
    };
    let aligned = [EVENTS, UNMEASURED].map(|name| kind(name, r#"TIME_ALIGNABLE="true""#)).concat();
    let association = r#"TIME_ALIGNABLE="false" CONSTRAINTS="Symbolic_Association""#;
    let dependent = FIELDS.map(|name| kind(name, association)).concat();
    let date = humantime::format_rfc3339_seconds(std::time::SystemTime::now());
    write!(
        file,
        r#"<?xml version="1.0" encoding="UTF-8"?>
{MARK}
<ANNOTATION_DOCUMENT AUTHOR="cdmer" DATE="{date}" FORMAT="3.0" VERSION="3.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd">
<HEADER MEDIA_FILE="" TIME_UNITS="milliseconds">
<MEDIA_DESCRIPTOR MEDIA_URL="{address}" MIME_TYPE="video/*"{near}/>
<PROPERTY NAME="lastUsedAnnotationId">{annotations}</PROPERTY>
</HEADER>
<TIME_ORDER>
{slots}</TIME_ORDER>
{xml}{aligned}{dependent}<CONSTRAINT STEREOTYPE="Symbolic_Association" DESCRIPTION="One value for each annotation of the parent"/>
</ANNOTATION_DOCUMENT>
"#
    )
}

/// The `file:` address of an absolute path. A Windows share, `//server/…`, gives it a host.
fn address_of(path: &str) -> String {
    match path.strip_prefix("//").filter(|_| cfg!(windows)) {
        Some(share) => format!("file://{share}"),
        None => format!("file:///{}", path.trim_start_matches('/')),
    }
}

#[derive(Default)]
struct Tiers {
    /// In milliseconds.
    slots: Vec<u64>,
    xml: String,
    annotations: usize,
}

impl Tiers {
    /// Adds a tier of values between two times, and gives the number of its first annotation.
    fn aligned(
        &mut self,
        name: &str,
        kind: &str,
        spans: impl Iterator<Item = ([f64; 2], String)>,
    ) -> usize {
        let first = self.annotations + 1;
        self.xml += &format!("<TIER TIER_ID=\"{name}\" LINGUISTIC_TYPE_REF=\"{kind}\">\n");
        for (times, value) in spans {
            let [from, to] = times.map(|seconds| (seconds * 1e3).round() as u64);
            // ELAN has no annotations without length.
            self.slots.extend([from, to.max(from + 1)]);
            let (from, to) = (self.slots.len() - 1, self.slots.len());
            let place = format!(r#"TIME_SLOT_REF1="ts{from}" TIME_SLOT_REF2="ts{to}""#);
            self.annotation("ALIGNABLE_ANNOTATION", &place, &value);
        }
        self.xml += "</TIER>\n";
        first
    }

    /// Adds a tier with a value for each of the parent's annotations, from number `first` on.
    fn dependent(
        &mut self,
        parent: &str,
        field: &str,
        first: usize,
        values: impl Iterator<Item = String>,
    ) {
        self.xml += &format!(
            "<TIER TIER_ID=\"{parent} {field}\" LINGUISTIC_TYPE_REF=\"{field}\" PARENT_REF=\"{parent}\">\n"
        );
        for (value, number) in values.zip(first..).filter(|(value, _)| !value.is_empty()) {
            self.annotation("REF_ANNOTATION", &format!(r#"ANNOTATION_REF="a{number}""#), &value);
        }
        self.xml += "</TIER>\n";
    }

    fn annotation(&mut self, element: &str, place: &str, value: &str) {
        self.annotations += 1;
        let (number, value) = (self.annotations, escaped(value));
        self.xml += &format!(
            "<ANNOTATION><{element} ANNOTATION_ID=\"a{number}\" {place}>\
             <ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></{element}></ANNOTATION>\n"
        );
    }
}

#[test]
#[cfg(windows)]
fn a_drive_has_no_host_and_a_share_has_one() {
    assert_eq!(address_of("C:/day 1/a.mp4"), "file:///C:/day 1/a.mp4");
    assert_eq!(address_of("//lab/videos/a.mp4"), "file://lab/videos/a.mp4");
}
