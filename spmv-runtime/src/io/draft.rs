//! A file that is being written, and takes the place of another when it is complete.

use std::{
    fs::{self, File, OpenOptions},
    io,
    path::{Path, PathBuf},
};

use tempfile::TempPath;

/// Where the system allows it, a draft has no name, so that a killed process leaves nothing behind.
pub(super) struct Draft {
    pub file: File,
    folder: PathBuf,
    name: Option<TempPath>,
}

impl Draft {
    pub fn new(folder: &Path) -> io::Result<Self> {
        if let Some(file) = nameless::create(folder) {
            return Ok(Self { file, folder: folder.into(), name: None });
        }
        let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
        let (file, name) = under_fresh_name(folder, create)?;
        Ok(Self { file, folder: folder.into(), name: Some(name) })
    }

    /// Makes it the file at `path`, in the same folder, with the permissions of the one before.
    pub fn replace(self, path: &Path) -> io::Result<()> {
        if let Ok(old) = fs::metadata(path) {
            // Some file systems have no permissions to set.
            let _ = self.file.set_permissions(old.permissions());
        }
        self.file.sync_all()?;
        // A link cannot replace a file, so it gets a name of its own first.
        let name = match self.name {
            Some(name) => name,
            None => under_fresh_name(&self.folder, |name| nameless::link(&self.file, name))?.1,
        };
        name.persist(path).map_err(|failure| failure.error)
    }
}

fn under_fresh_name<T>(
    folder: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    let named =
        tempfile::Builder::new().prefix(".spmv-").suffix(".part").make_in(folder, create)?;
    Ok(named.into_parts())
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::{fs::File, io, os::fd::AsRawFd, path::Path};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    const DESCRIPTORS: &str = "/proc/self/fd";

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?;
        Path::new(DESCRIPTORS).exists().then(|| file.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let descriptor = format!("{DESCRIPTORS}/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::{fs::File, io, path::Path};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
