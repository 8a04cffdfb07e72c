//! The file that `-o` names. Results go to a hidden file beside it, which takes its place only when it is published, so
//! a run that fails costs nobody a file.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// These name files that are open already, whose owners would not see a replacement.
const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];

/// Dropping it discards what has not been published. The default stands for a stream, which has nothing to publish.
#[derive(Default)]
pub(crate) struct Draft(Option<OnDisk>);

struct OnDisk {
    file: File,
    target: PathBuf,
    /// `None` once it is published.
    hidden: Option<TempPath>,
}

impl Draft {
    /// Gives the file to write to. Devices and pipes are written directly, and a link is followed.
    pub(crate) fn create(path: &Path) -> io::Result<(File, Self)> {
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file())
            || DESCRIPTORS.iter().any(|prefix| path.starts_with(prefix))
        {
            let file = File::options().append(true).open(path)?;
            let on_disk = || {
                Ok::<_, io::Error>(OnDisk {
                    file: file.try_clone()?,
                    target: path.to_owned(),
                    hidden: None,
                })
            };
            let on_disk = file.metadata()?.is_file().then(on_disk).transpose()?;
            return Ok((file, Self(on_disk)));
        }
        // A rename would get round a file's own protection. This also finds a loop of links.
        if let Err(error) = File::options().write(true).open(path)
            && error.kind() != io::ErrorKind::NotFound
        {
            return Err(error);
        }
        let mut target = std::path::absolute(path)?;
        while let Ok(link) = fs::read_link(&target) {
            target = directory_of(&target).join(link);
        }
        let permissions = old.map(|old| old.permissions());
        let (file, hidden) = tempfile::Builder::new()
            .prefix(".rowtide-")
            .permissions(permissions.clone().unwrap_or(Permissions::from_mode(0o666)))
            .tempfile_in(directory_of(&target))?
            .into_parts();
        // The umask is for new files only.
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        Ok((file.try_clone()?, Self(Some(OnDisk { file, target, hidden: Some(hidden) }))))
    }

    /// Whether publishing would replace a file.
    pub(crate) fn would_replace(&self) -> bool {
        self.0.as_ref().is_some_and(|draft| draft.hidden.is_some() && draft.target.exists())
    }

    /// Gives the file its name, durably. What is written later goes to the same file.
    pub(crate) fn publish(&mut self) -> io::Result<()> {
        let Some(OnDisk { file, target, hidden }) = &mut self.0 else { return Ok(()) };
        let Some(hidden) = hidden.take() else { return Ok(()) };
        let rename = || {
            file.sync_all()?;
            hidden.persist(&target)?;
            File::open(directory_of(target))?.sync_all()
        };
        rename().map_err(|error| {
            io::Error::new(error.kind(), format!("cannot write {}: {error}", target.display()))
        })
    }

    /// Publishes the file, and puts all that has been written on the disk.
    pub(crate) fn make_durable(&mut self) -> io::Result<()> {
        self.publish()?;
        self.0.as_ref().map_or(Ok(()), |draft| draft.file.sync_all())
    }
}

fn directory_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
