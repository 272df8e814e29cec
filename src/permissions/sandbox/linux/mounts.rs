//! Makes the mount namespace show a layout.

use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::libc;
use rustix::fs::CWD;
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, mount, mount_change, move_mount, open_tree,
};

use super::Doing;
use super::namespaces::hint;
use crate::permissions::sandbox::layout::{Layout, Right};

/// The host's devices that stay usable. Through a disk, for one, root could read what is hidden.
pub const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
pub const TERMINALS: &str = "/dev/pts";
pub const NEW_TERMINAL: &str = "/dev/ptmx";
pub const SHARED_MEMORY: &str = "/dev/shm";

/// `swapped` is a place of the layout, and the folder that is shown there.
pub fn arrange(layout: &Layout, swapped: Option<(PathBuf, &Path)>, has_own_pids: bool) -> io::Result<()> {
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)
        .doing(format_args!("changing mounts in a user namespace{}", hint()))?;
    // What is to be writable, or will be covered, is copied before that happens.
    let is_copied_first = |path: &Path, right| right == Right::Write || layout.right_above(path) == Right::Hidden;
    let copy_for = |path: &PathBuf| {
        copy(swapped.as_ref().filter(|(place, _)| place == path).map_or(path.as_path(), |(_, shown)| shown))
    };
    let early =
        layout.places.iter().map(|(path, right)| is_copied_first(path, *right).then(|| copy_for(path)).transpose());
    let early = early.collect::<io::Result<Vec<_>>>()?;
    let devices: Vec<_> = DEVICES.iter().map(Path::new).filter_map(|path| Some((path, copy(path).ok()?))).collect();
    set_attributes(&File::open("/")?.into(), libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NODEV)?;

    for (path, device) in devices {
        set_attributes(&device, libc::MOUNT_ATTR_RDONLY)?;
        attach(&device, path)?;
    }
    mount_own(layout, has_own_pids)?;
    // A mount point cannot be renamed or removed, even if the mount is covered, as these are about to be. So they do not
    // make a rename into or out of the folder fail, which a visible mount would.
    for path in layout.pinned.iter().rev() {
        unless_gone(path, copy(path).and_then(|tree| attach(&tree, path)))?;
    }
    for ((path, right), early) in layout.places.iter().zip(early) {
        unless_gone(path, place(layout, path, *right, early))?;
    }
    Ok(())
}

fn place(layout: &Layout, path: &Path, right: Right, early: Option<OwnedFd>) -> io::Result<()> {
    if right == Right::Hidden {
        let inside = layout.places.keys().filter(|inner| inner.starts_with(path));
        let (files, folders): (Vec<_>, Vec<_>) = inside.partition(|inner| inner.is_file());
        mount("tmpfs", path, "tmpfs", MountFlags::empty(), c"mode=755,size=4k").doing(path.display())?;
        folders.into_iter().try_for_each(fs::create_dir_all)?;
        for file in files {
            file.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::create(file)?;
        }
        return set_attributes(&File::open(path)?.into(), libc::MOUNT_ATTR_RDONLY);
    }
    let tree = early.map_or_else(|| copy(path), Ok)?;
    if right == Right::Read {
        set_attributes(&tree, libc::MOUNT_ATTR_RDONLY)?;
    }
    attach(&tree, path)
}

/// Terminals, shared memory and the list of processes, with nothing of the host's in them.
fn mount_own(layout: &Layout, has_own_pids: bool) -> io::Result<()> {
    let flags = MountFlags::NOSUID | MountFlags::NOEXEC;
    if Path::new(TERMINALS).is_dir() {
        mount("devpts", TERMINALS, "devpts", flags, c"newinstance,ptmxmode=666,mode=620").doing(TERMINALS)?;
        if !Path::new(NEW_TERMINAL).is_symlink() {
            attach(&copy(&Path::new(TERMINALS).join("ptmx"))?, NEW_TERMINAL.as_ref())?;
        }
    }
    if has_own_memory(layout) {
        mount("tmpfs", SHARED_MEMORY, "tmpfs", MountFlags::NOSUID | MountFlags::NODEV, None).doing(SHARED_MEMORY)?;
    }
    if has_own_pids {
        match mount("proc", "/proc", "proc", flags | MountFlags::NODEV | MountFlags::RDONLY, None) {
            // The kernel refuses this where parts of /proc are covered, as in a container. The one that is there then
            // stays, read-only. It lists the other processes, but Landlock keeps a command from looking into them.
            Err(rustix::io::Errno::PERM) => {}
            mounted => mounted.doing("mounting /proc")?,
        }
    }
    Ok(())
}

/// A workspace or a temporary folder that is in the host's shared memory must not be covered.
pub fn has_own_memory(layout: &Layout) -> bool {
    Path::new(SHARED_MEMORY).is_dir() && !layout.places.keys().any(|path| path.starts_with(SHARED_MEMORY))
}

/// What has been removed since the layout was made needs no guard.
fn unless_gone(path: &Path, result: io::Result<()>) -> io::Result<()> {
    let is_gone = || path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
    result.or_else(|error| if is_gone() { Ok(()) } else { Err(error) })
}

fn copy(path: &Path) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
    open_tree(CWD, path, flags | OpenTreeFlags::AT_RECURSIVE | OpenTreeFlags::AT_SYMLINK_NOFOLLOW).doing(path.display())
}

fn attach(tree: &OwnedFd, path: &Path) -> io::Result<()> {
    move_mount(tree, "", CWD, path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH).doing(path.display())
}

/// Sets them on every mount of the tree.
fn set_attributes(tree: &OwnedFd, attributes: u64) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    let change = libc::mount_attr { attr_set: attributes, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (flags, size) = (libc::AT_EMPTY_PATH | libc::AT_RECURSIVE, size_of_val(&change));
    // SAFETY: the path and `change` outlive the call, which only reads them.
    let result = unsafe {
        libc::syscall(libc::SYS_mount_setattr, tree.as_raw_fd(), c"".as_ptr(), flags, &raw const change, size)
    };
    Errno::result(result).map(drop).doing("making a mount read-only")
}
