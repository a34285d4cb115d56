//! Output files: checked before the work, then written whole or not at all.
//!
//! One rule holds for all. An output's extension must name its format. It replaces only an empty
//! file or an earlier output of its own [`OutputKind`], and never an input of its run.

mod draft;
mod folder;
mod kind;

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use cdmer_core::{Error, Result};

use self::draft::Draft;
pub use self::folder::claim_folder;
pub use self::kind::OutputKind;
use crate::frames::is_image;
use crate::table::{escape, has_extension};

/// A path that can be written with nothing lost.
#[derive(Debug, Clone)]
pub struct Output {
    path: PathBuf,
    kind: OutputKind,
    /// `path` with its links resolved, so that a link is written through and not replaced.
    resolved: PathBuf,
    /// A pipe or a device, which can be written but not replaced.
    stream: bool,
}

/// A finished file that has not yet taken its place. Dropping it removes it.
#[must_use]
pub struct Staged<'a> {
    output: &'a Output,
    draft: Option<Draft>,
}

impl Output {
    /// Refuses a path that cannot be written, or that breaks the [module's rule](self).
    pub fn check(
        path: impl AsRef<Path>,
        kind: OutputKind,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Self> {
        let path = path.as_ref();
        let refuse = |cause: &str| Err(Error::data(cause).at(path.display()));
        let (resolved, stream) = match fs::metadata(path) {
            Ok(found) if found.is_dir() => return refuse("it is a folder; name a file to write"),
            Ok(found) if found.permissions().readonly() => {
                return refuse("it is read-only; name another file to write");
            }
            Ok(found) if !found.is_file() => (path.to_owned(), true),
            Ok(_) if is_locked(path) => {
                return refuse("another program has it open; close it there, or name another file");
            }
            Ok(found) if found.len() > 0 && is_redirection(path) => {
                return refuse("it leads to a file whose contents would be lost; name a new file");
            }
            Ok(_) => (fs::canonicalize(path).map_err(Error::io(path))?, false),
            Err(_) if path.is_symlink() => {
                return refuse(
                    "it is a link that leads to no file; remove it, or name another file",
                );
            }
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                let ends_as_folder = path.to_string_lossy().ends_with(std::path::is_separator);
                let Some(name) = path.file_name().filter(|_| !ends_as_folder) else {
                    return refuse("it names no file; name a file to write");
                };
                match fs::canonicalize(folder_of(&Path::new(".").join(path))) {
                    Ok(folder) => (folder.join(name), false),
                    Err(_) => return refuse("its folder does not exist; create that first"),
                }
            }
            Err(cause) => return Err(Error::io(path)(cause)),
        };
        let output = Self { path: path.to_owned(), kind, resolved, stream };
        output.check_against(inputs)?;
        output.check_earlier_file()?;
        if !kind.allows_name(path) {
            let (name, endings) = (kind.name, kind.endings());
            let cause = format!("a {name} is not written in this format; name it {endings}");
            return Err(Error::usage(cause).at(path.display()));
        }
        if !stream && let Err(cause) = Draft::new(folder_of(&output.resolved)) {
            return refuse(&format!(
                "cannot write in its folder ({}); choose another",
                cause.kind()
            ));
        }
        Ok(output)
    }

    /// Refuses to replace any of `inputs`, or a frame in one that is a folder.
    pub fn check_against(&self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        let clip = self.resolved.parent().filter(|_| is_image(&self.resolved));
        let is_this = |input: &Path| {
            fs::canonicalize(input).is_ok_and(|p| p == self.resolved || Some(&*p) == clip)
        };
        if self.resolved.is_file() && inputs.into_iter().any(|input| is_this(input.as_ref())) {
            let cause = "it is an input of this run, and would be lost; name another file to write";
            return Err(Error::usage(cause).at(self.path.display()));
        }
        Ok(())
    }

    fn check_earlier_file(&self) -> Result<()> {
        let is_filled = fs::metadata(&self.resolved).is_ok_and(|it| it.is_file() && it.len() > 0);
        if is_filled && !(self.kind.recognises)(&self.resolved) {
            let cause = format!(
                "it exists and is no {} that cdmer wrote, so it is not replaced; write elsewhere, \
                 or move it away",
                self.kind.name
            );
            return Err(Error::usage(cause).at(self.path.display()));
        }
        Ok(())
    }

    /// Refuses two outputs of one run that are the same file, or would be where letter case does
    /// not count.
    pub fn check_distinct(&self, other: &Self) -> Result<()> {
        if !self.stream && self.resolved.as_os_str().eq_ignore_ascii_case(&other.resolved) {
            let cause = "two outputs have this path; give each its own";
            return Err(Error::usage(cause).at(self.path.display()));
        }
        Ok(())
    }

    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes what `fill` writes, and puts it in place.
    pub fn write(&self, fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<()> {
        self.stage(fill)?.commit()
    }

    /// Writes `bytes`, and puts them in place.
    pub fn write_bytes(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.write(|file| file.write_all(bytes.as_ref()))
    }

    /// Writes `rows`, header first, with [`write_csv`].
    pub fn write_csv<R>(&self, rows: impl IntoIterator<Item = R>) -> Result<()>
    where
        R: IntoIterator<Item: AsRef<str>>,
    {
        self.write(|file| write_csv(file, self.separator(), rows))
    }

    /// A tab for a `.tsv` file, and a comma otherwise.
    pub fn separator(&self) -> u8 {
        if has_extension(&self.path, &["tsv"]) { b'\t' } else { b',' }
    }

    /// Whether a file with contents is there now.
    pub fn replaces_a_file(&self) -> bool {
        !self.stream && fs::metadata(&self.resolved).is_ok_and(|file| file.len() > 0)
    }

    /// Writes beside the path. A run with several outputs stages them all before it commits any.
    pub fn stage(
        &self,
        fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<Staged<'_>> {
        self.stage_erased(Box::new(fill))
    }

    /// Not generic, so that it is compiled once.
    fn stage_erased(&self, fill: Fill) -> Result<Staged<'_>> {
        let fill = |file: &File| {
            let mut writer = BufWriter::with_capacity(1 << 16, file);
            fill(&mut writer)?;
            writer.flush()
        };
        let write = || {
            if self.stream {
                return fill(&File::options().write(true).open(&self.resolved)?).map(|()| None);
            }
            let draft = Draft::new(folder_of(&self.resolved))?;
            fill(draft.file())?;
            if let Ok(earlier) = fs::metadata(&self.resolved) {
                // Some file systems have no permissions to keep.
                let _ = draft.file().set_permissions(earlier.permissions());
            }
            draft.sync()?;
            Ok(Some(draft))
        };
        Ok(Staged { output: self, draft: write().map_err(Error::io(&self.path))? })
    }

    /// Whether ending the process at this moment would leave an unfinished file behind.
    pub fn any_unfinished() -> bool {
        Draft::any_exists()
    }
}

type Fill<'a> = Box<dyn FnOnce(&mut BufWriter<&File>) -> io::Result<()> + 'a>;

/// Such a path, after the shell's `>>`, leads to a file that was meant to be added to.
fn is_redirection(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|stream| path.starts_with(stream))
}

/// Windows will not replace a file that a program such as Excel holds open.
fn is_locked(path: &Path) -> bool {
    const ERROR_SHARING_VIOLATION: i32 = 32;
    let open = || File::options().append(true).open(path);
    cfg!(windows) && open().is_err_and(|it| it.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

impl Staged<'_> {
    /// Puts the file in place, unless one of another kind has come there since the check.
    pub fn commit(self) -> Result<()> {
        let Some(draft) = self.draft else { return Ok(()) };
        self.output.check_earlier_file()?;
        draft.replace(&self.output.resolved).map_err(Error::io(&self.output.path))
    }
}

/// Writes delimited text. A cell that a spreadsheet would run as a formula gets a leading `'`,
/// which [`table`](crate::table) takes off again.
pub fn write_csv<R>(
    writer: impl Write,
    separator: u8,
    rows: impl IntoIterator<Item = R>,
) -> io::Result<()>
where
    R: IntoIterator<Item: AsRef<str>>,
{
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(writer);
    let keep_kind = |error: csv::Error| match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    };
    for row in rows {
        for cell in row {
            writer.write_field(escape(cell.as_ref()).as_bytes()).map_err(keep_kind)?;
        }
        writer.write_record(None::<&[u8]>).map_err(keep_kind)?;
    }
    writer.flush()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::Table;

    const NO_INPUTS: [&Path; 0] = [];
    const ANY: OutputKind = OutputKind::IN_OWN_FOLDER;

    #[test]
    fn a_file_that_comes_during_the_run_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let output = Output::check(folder.path().join("m"), OutputKind::MODEL, NO_INPUTS).unwrap();
        fs::write(output.path(), "notes").unwrap();
        assert!(output.write_bytes("model").is_err());
        assert_eq!(fs::read(output.path()).unwrap(), b"notes");
    }

    #[test]
    fn a_failed_write_leaves_the_earlier_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let output = Output::check(folder.path().join("a.csv"), ANY, NO_INPUTS).unwrap();
        output.write_bytes("first").unwrap();
        let failed = output.write(|file| {
            file.write_all(&[0; 100_000])?;
            Err(ErrorKind::StorageFull.into())
        });
        assert!(failed.is_err());
        assert_eq!(fs::read(output.path()).unwrap(), b"first");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    #[cfg(unix)]
    fn inputs_folders_and_missing_folders_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let [input, link] = ["input", "link"].map(|name| folder.path().join(name));
        fs::write(&input, "data").unwrap();
        std::os::unix::fs::symlink(&input, &link).unwrap();
        let refusal = |path: &Path| Output::check(path, ANY, [&input]).unwrap_err().to_string();
        assert!(refusal(&link).contains("is an input"));
        assert!(refusal(folder.path()).contains("is a folder"));
        assert!(refusal(&folder.path().join("absent/a.csv")).contains("does not exist"));
    }

    #[test]
    #[cfg(windows)]
    fn a_file_that_is_held_open_is_refused_before_the_work() {
        use std::os::windows::fs::OpenOptionsExt;
        const FILE_SHARE_READ: u32 = 1;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.csv");
        fs::write(&path, "first").unwrap();
        let held = File::options().write(true).share_mode(FILE_SHARE_READ).open(&path).unwrap();
        let refusal = Output::check(&path, ANY, NO_INPUTS).unwrap_err().to_string();
        assert!(refusal.contains("has it open"), "{refusal}");
        drop(held);
        Output::check(&path, ANY, NO_INPUTS).unwrap().write_bytes("second").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"second");
    }

    #[test]
    fn formulas_are_written_as_text_and_read_back() {
        let folder = tempfile::tempdir().unwrap();
        let output = Output::check(folder.path().join("a.csv"), ANY, NO_INPUTS).unwrap();
        let cells = ["=1+1", "'=2", "-1.5", "-x", "it's", "a,\"b\""];
        output.write_csv([cells]).unwrap();
        assert!(fs::read_to_string(output.path()).unwrap().starts_with("'=1+1,''=2,-1.5,'-x,"));
        assert!(Table::read(output.path()).unwrap().rows[0].cells().eq(cells));
    }
}
