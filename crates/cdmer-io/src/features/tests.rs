use std::fs;

use cdmer_core::Extraction;
use ndarray::Array2;

use super::*;
use crate::output::OutputKind;

fn random_set(seed: u64) -> FeatureSet {
    let mut random = fastrand::Rng::with_seed(seed);
    let (rows, columns) = (random.usize(1..40), random.usize(1..40));
    let names = ["=1+1", "a,\"b\"", "-x", "größe", "a;b", "7", "'@", "x\ny"];
    let mut texts = |choices: &[&str]| {
        Some((0..rows).map(|_| choices[random.usize(..choices.len())].to_owned()).collect())
    };
    let labels = texts(if seed.is_multiple_of(2) { &names } else { &["-1", "2", "10"] });
    let (subjects, clips) = (texts(&names), texts(&names));
    let units = Some((0..rows).map(|row| ["4+R12", "", "7"][row % 3].parse().unwrap()).collect());
    let value = |_| (random.f64() - 0.5) * 10f64.powi(random.i32(-30..30));
    let features = Array2::from_shape_fn((rows, columns), value);
    FeatureSet { features, labels, subjects, clips, units, ..FeatureSet::default() }
}

fn written(set: &FeatureSet, folder: &Path, extension: &str) -> PathBuf {
    let path = folder.join("set").with_extension(extension);
    write(set, &Output::check(&path, OutputKind::FEATURES, [""; 0]).unwrap()).unwrap();
    path
}

#[test]
fn each_format_gives_back_what_was_written() {
    let (folder, context) = (tempfile::tempdir().unwrap(), Context::new(Some(2)).unwrap());
    for seed in 0..25 {
        for extension in ["npz", "mat", "csv", "tsv"] {
            let mut set = random_set(seed);
            let settings = [("descriptor".into(), "flow,lbp-top".into())].into();
            set.provenance.extraction = Some(Extraction { settings, ..Extraction::default() });
            if extension.ends_with("sv") {
                set.provenance.columns = Some((1..=set.width()).map(|n| format!("f{n}")).collect());
            } else {
                (set.provenance.database, set.provenance.frame_rate) =
                    (Some("SAMM".into()), Some(200.0));
            }
            let path = written(&set, folder.path(), extension);
            let found = read(&path, &ReadOptions::default(), &context).unwrap();
            assert_eq!(found, set, "seed {seed}, {extension}");
        }
    }
}

#[test]
fn a_table_of_many_blocks_keeps_its_order_and_its_line_numbers() {
    let (folder, context) = (tempfile::tempdir().unwrap(), Context::new(Some(4)).unwrap());
    let path = folder.path().join("long.csv");
    let row = |row: usize| format!("c{row},4,{row},{}\r\n\n", row as f64 / 7.0);
    let text = format!("clip,units,a,b\n{}", (0..60_000).map(row).collect::<String>());
    fs::write(&path, &text).unwrap();
    let set = read(&path, &ReadOptions::default(), &context).unwrap();
    let value = |(row, column): (usize, usize)| row as f64 / [1.0, 7.0][column];
    assert_eq!(set.features, Array2::from_shape_fn((60_000, 2), value));
    assert!(set.clips.unwrap().iter().enumerate().all(|(row, clip)| *clip == format!("c{row}")));
    // The first fault leaves the table tidy, and the second does not.
    for fault in ["c50000,what,", "c50000,4,x"] {
        fs::write(&path, text.replace("c50000,4,", fault)).unwrap();
        let error = read(&path, &ReadOptions::default(), &context).unwrap_err().to_string();
        assert!(error.contains("100002"), "{error}");
    }
}

#[test]
fn damage_gives_an_error_or_finite_features_and_never_a_panic() {
    let (folder, mut context) = (tempfile::tempdir().unwrap(), Context::new(Some(1)).unwrap());
    context.limits.feature_gib = 0.01;
    let mut random = fastrand::Rng::with_seed(1);
    for extension in ["npz", "mat", "csv"] {
        let path = written(&random_set(4).select(&[0, 0, 0]), folder.path(), extension);
        let whole = fs::read(&path).unwrap();
        let mut refused = 0;
        for _ in 0..500 {
            let mut bytes = whole.clone();
            bytes[random.usize(..whole.len())] = random.u8(..);
            bytes.truncate(random.usize(..3 * whole.len()));
            fs::write(&path, bytes).unwrap();
            match read(&path, &ReadOptions::default(), &context) {
                Ok(set) => assert!(set.features.iter().all(|value| value.is_finite())),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 100, "{extension}: {refused}");
    }
}

#[test]
fn a_newer_format_is_refused() {
    let error = metadata::Metadata::parse(r#"{"format_version": 3, "layout": 5}"#).err().unwrap();
    assert!(error.to_string().contains("update cdmer"), "{error}");
}
