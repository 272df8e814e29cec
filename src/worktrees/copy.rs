//! The far end's side of a copy: the folder in which an agent from another machine works.
//!
//! `PROJECT/objects/` holds all that was sent for one repository. `PROJECT/ID/` holds a copy, which is a repository of
//! its own that borrows those objects, and our record of it.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::files::{age, children, copy_index, real, remove_all};
use super::git::{Run, records, text};
use super::mirror::{Mirror, Move};
use super::repository::Commit;
use super::root::Root;
use super::transfer::{CopyName, Delivery, INFO, Shipment, unpack};
use super::{Error, Folder, Lock, Result, Worktrees};
use crate::store::files::create_private_dir;

const OBJECTS: &str = "objects";
const RECORD: &str = "record.json";
/// A copy that has been unused for this long is removed, unless it has work that home lacks.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

#[derive(Clone)]
pub struct FarCopy {
    root: Arc<Root>,
    project: PathBuf,
    name: CopyName,
}

#[derive(Serialize, Deserialize)]
struct Record {
    name: CopyName,
    head: String,
    base: String,
    /// The latest state of the files that home knows.
    known: Commit,
    /// How long the agent's reflog was when the copy was last filled.
    moves: usize,
    /// The `setup` that has run in it.
    setup: Vec<String>,
}

impl Worktrees {
    /// `copies` is the folder that holds them all.
    pub fn far_copy(&self, copies: &Path, name: CopyName) -> Result<FarCopy> {
        let is_plain =
            |part: &String| matches!(Path::new(part).components().collect::<Vec<_>>()[..], [Component::Normal(_)]);
        if ![&name.project, &name.id, &name.folder].into_iter().all(is_plain) {
            return Err(Error::Unusable(name.folder.into(), "it is no name of a folder".into()));
        }
        create_private_dir(copies)?;
        Ok(FarCopy { root: Arc::clone(self.root()?), project: real(copies)?.join(&name.project), name })
    }
}

impl FarCopy {
    fn place(&self) -> PathBuf {
        self.project.join(&self.name.id)
    }

    pub fn top(&self) -> PathBuf {
        self.place().join("files").join(&self.name.folder)
    }

    fn git_in_objects(&self, args: &[&str]) -> Run {
        self.root.git_in(&self.project.join(OBJECTS), args)
    }

    fn lock(&self) -> Result<Lock> {
        Lock::wait(|| Lock::try_file(&self.root.lock_file(&self.place())))
    }

    fn record(&self) -> Option<Record> {
        read_record(&self.place()).filter(|_| self.top().is_dir())
    }

    fn write(&self, record: &Record) -> Result<()> {
        let draft = tempfile::NamedTempFile::new_in(self.place())?;
        fs::write(&draft, serde_json::to_vec(record).map_err(std::io::Error::other)?)?;
        Ok(draft.persist(self.place().join(RECORD)).map(drop).map_err(|failure| failure.error)?)
    }

    fn moves(&self) -> Vec<Move> {
        Mirror::at(&self.top(), &self.place(), "").moves()
    }

    fn init(&self, folder: &Path, shipment: &Shipment) -> Run {
        let format = if shipment.head.len() == 40 { "--object-format=sha1" } else { "--object-format=sha256" };
        self.root.git.run(folder, &["init", "-q", "--template=", format]).env("GIT_DEFAULT_REF_FORMAT", "files")
    }

    /// The commits that are here, unless the shipment is among them.
    pub fn lacks(&self, shipment: &Shipment) -> Result<Option<Vec<String>>> {
        if !self.project.join(OBJECTS).exists() {
            return Ok(Some(Vec::new()));
        }
        let listed = self.git_in_objects(&["for-each-ref", "--format=%(objectname)"]).line()?;
        let mut known: Vec<_> = listed.lines().map(str::to_owned).collect();
        known.sort();
        known.dedup();
        Ok((!known.contains(&shipment.files.id)).then_some(known))
    }

    /// Makes the copy, or brings it up to date. Changes that home has not fetched stay, or else it fails.
    pub fn fill(&self, shipment: &Shipment, pack: Option<Vec<u8>>) -> Result<()> {
        let _lock = self.lock()?;
        fs::create_dir_all(&self.project)?;
        let objects = self.project.join(OBJECTS);
        self.root.make_once(&objects, |draft| self.init(draft, shipment).args(["--bare"]).done())?;
        let old = self.record();
        let Shipment { head, base, files, .. } = shipment;
        if old.as_ref().is_none_or(|old| old.known != *files || old.base != *base) {
            pack.map(|pack| unpack(|args| self.git_in_objects(args), pack, &[])).transpose()?;
            self.git_in_objects(&["update-ref", &format!("refs/copies/{}", self.name.id), &files.id]).done()?;
            let folder = match &old {
                Some(old) => {
                    let folder = Folder::find(&self.root, &self.top())?;
                    folder.git(&["read-tree", "-m", "-u", &old.known.tree, &files.tree]).done()?;
                    folder
                }
                None => self.create(shipment)?,
            };
            if old.as_ref().is_none_or(|old| old.head != *head) {
                set_head(&folder, head)?;
            }
        }
        fs::create_dir_all(self.top().join(&shipment.subfolder))?;
        let (name, setup) = (self.name.clone(), old.map(|old| old.setup).unwrap_or_default());
        let (head, base, known) = (head.clone(), base.clone(), files.clone());
        self.write(&Record { name, head, base, known, moves: self.moves().len(), setup })
    }

    fn create(&self, shipment: &Shipment) -> Result<Folder> {
        let (top, git_dir) = (self.top(), self.top().join(".git"));
        remove_all(&self.place())?;
        fs::create_dir_all(&top)?;
        self.init(&top, shipment).args(["-b", shipment.branch.as_deref().unwrap_or("main")]).done()?;
        ["info", "hooks"].iter().try_for_each(|folder| fs::create_dir_all(git_dir.join(folder)))?;
        INFO.iter()
            .zip(&shipment.info)
            .try_for_each(|(name, text)| fs::write(git_dir.join("info").join(name), text))?;
        let objects = self.project.join(OBJECTS).join("objects");
        fs::write(git_dir.join("objects/info/alternates"), [objects.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
        let folder = Folder::find(&self.root, &top)?;
        remove_all(&folder.index())?;
        folder.git(&["read-tree", "--reset", "-u", &shipment.files.tree]).done()?;
        Ok(folder)
    }

    pub fn has_run(&self, setup: &[String]) -> bool {
        self.record().is_some_and(|record| record.setup == setup)
    }

    /// The new files that `setup` has made are no work of the agent's, so they are ignored from now on.
    pub fn note_setup(&self, setup: Vec<String>) -> Result<()> {
        let _lock = self.lock()?;
        let Some(record) = self.record() else { return Ok(()) };
        let list = ["ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"];
        let exclude = self.top().join(".git/info/exclude");
        let made =
            Folder::find(&self.root, &self.top())?.git(&list).args([format!("-X{}", exclude.display())]).bytes()?;
        let escaped = |path: &[u8]| {
            text(path).chars().map(|it| if it == '/' { "/".into() } else { format!("\\{it}") }).collect::<String>()
        };
        let patterns: String = records(&made).map(|path| format!("\n/{}\n", escaped(path))).collect();
        fs::write(&exclude, fs::read_to_string(&exclude)? + &patterns)?;
        self.write(&Record { setup, ..record })
    }

    /// What home does not know of the files, if anything. Pass the commit to [`Self::delivered`] once home has it.
    pub fn delivery(&self) -> Result<Option<(Delivery, Commit, Vec<u8>)>> {
        let _lock = self.lock()?;
        let Some(Record { head, base, known, moves, .. }) = self.record() else { return Ok(None) };
        let folder = Folder::find(&self.root, &self.top())?;
        let tree = folder.tree_since(&known.tree)?;
        if tree == known.tree {
            return Ok(None);
        }
        let id = folder.home.fixed_commit(&tree, Some(&base), "The work")?;
        let pack = folder.home.pack(&id, &[&base, &known.id])?;
        let has_moved = self.moves().iter().skip(moves).any(|it| it.is_reset || (it.is_checkout && it.from != it.to));
        Ok(Some((Delivery { head, base, files: id.clone(), has_moved }, Commit { id, tree }, pack)))
    }

    pub fn delivered(&self, known: Commit) -> Result<()> {
        let _lock = self.lock()?;
        self.record().map_or(Ok(()), |record| self.write(&Record { known, ..record }))
    }

    /// Removes the copies, of any project, that have long been unused.
    pub fn sweep(&self) {
        for project in self.project.parent().into_iter().flat_map(children) {
            let is_old = |place: &PathBuf| age(&place.join(RECORD)) > KEPT_FOR;
            for Record { name, .. } in children(&project).filter(is_old).filter_map(|place| read_record(&place)) {
                let old = Self { root: Arc::clone(&self.root), project: project.clone(), name };
                if matches!(old.delivery(), Ok(None)) && remove_all(&old.place()).is_ok() {
                    _ = old.git_in_objects(&["update-ref", "-d", &format!("refs/copies/{}", old.name.id)]).done();
                }
            }
            if project != self.project
                && age(&project.join(OBJECTS).join("refs/copies")) > KEPT_FOR
                && children(&project).count() == 1
            {
                _ = remove_all(&project);
            }
        }
    }
}

fn read_record(place: &Path) -> Option<Record> {
    serde_json::from_slice(&fs::read(place.join(RECORD)).ok()?).ok()
}

/// The agent's git then shows the caller's uncommitted edits as such. Its index starts from ours, for the files' times.
fn set_head(folder: &Folder, head: &str) -> Result<()> {
    let index = folder.home.at.git_dir.join("index");
    remove_all(&index)?;
    copy_index(&folder.index(), &index)?;
    folder.git(&["read-tree", "--reset", head]).index(&index).set("index.skipHash", "false").done()?;
    folder.home.git(&["update-ref", "HEAD", head]).done()
}
