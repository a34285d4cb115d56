//! The file that an output is written to, before it takes the output's place.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use tempfile::{NamedTempFile, TempPath};

/// Each draft that has a name holds a clone.
static NAMED: LazyLock<Arc<()>> = LazyLock::new(Arc::default);

pub(super) struct Draft {
    pub file: File,
    /// On most of Linux's file systems it has none, so even a kill leaves nothing behind.
    name: Option<(TempPath, Arc<()>)>,
}

impl Draft {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let nameless = nameless::create(folder).map(|file| Self { file, name: None });
        nameless.or_else(|_| Self::named(folder))
    }

    fn named(folder: &Path) -> io::Result<Self> {
        let counted = NAMED.clone();
        // Opened by hand, since tempfile's own files are private to their owner.
        let (file, path) = hidden(folder, |path| File::create_new(path))?.into_parts();
        Ok(Self { file, name: Some((path, counted)) })
    }

    pub fn any_named() -> bool {
        Arc::strong_count(&NAMED) > 1
    }

    pub fn replace(self, folder: &Path, path: &Path) -> io::Result<()> {
        let _counted = NAMED.clone();
        let name = match self.name {
            Some((name, _)) => name,
            // Only a rename can replace a file, and that needs a name.
            None => hidden(folder, |name| nameless::link(&self.file, name))?.into_temp_path(),
        };
        name.persist(path).map_err(|failure| failure.error)
    }
}

fn hidden<T>(
    folder: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".cdmer-").make_in(folder, make)
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::*;

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    pub fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from(0o666))?);
        // Without /proc, it could never be given a name.
        std::fs::metadata(handle(&file)).map(|_| file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::*;

    pub fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use super::*;

    #[test]
    fn either_kind_takes_the_files_place_or_vanishes() {
        for make in [Draft::new, Draft::named] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("a");
            fs::write(&path, "earlier").unwrap();
            let [mut kept, dropped] = [(); 2].map(|()| make(folder.path()).unwrap());
            assert!(kept.name.is_none() || Draft::any_named());
            kept.file.write_all(b"later").unwrap();
            kept.replace(folder.path(), &path).unwrap();
            drop(dropped);
            assert_eq!(fs::read(&path).unwrap(), b"later");
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        }
    }
}
