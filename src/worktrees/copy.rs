//! The far end's side of a copy: the folder in which an agent from another machine works.
//!
//! `PROJECT/objects/` holds all that was sent for one repository. `PROJECT/ID/` holds a copy, which is a repository of
//! its own that borrows those objects, and our record of it.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::changes::vacated;
use super::files::{age, children, copy_index, key, real, remove_all, to_path};
use super::git::{Run, records, terminated, text};
use super::mirror::{Mirror, Move};
use super::repository::Commit;
use super::root::{INDEXES, Root};
use super::transfer::{CopyName, Delivery, Shipment, unpack};
use super::{Error, Folder, Lock, Result, Worktrees};
use crate::store::files::create_private_dir;

const OBJECTS: &str = "objects";
const RECORD: &str = "record.json";
/// The copy's `core.excludesFile`. It lies beside the record, where the agent cannot put a link in its place.
const EXCLUDE: &str = "exclude";
/// Among the projects, what is being removed.
const SWEPT: &str = "swept";
/// A folder in which `setup` has made more files than this is ignored as a whole, and not file by file.
const FEW_FILES: usize = 100;
/// A copy that has been unused for this long is removed, unless it has work that home lacks.
pub const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

#[derive(Clone)]
pub struct FarCopy {
    root: Arc<Root>,
    project: PathBuf,
    name: CopyName,
}

#[derive(Serialize, Deserialize)]
struct Record {
    name: CopyName,
    /// The latest.
    shipment: Shipment,
    /// The latest state of the files that home knows.
    known: Commit,
    /// How long the agent's reflog was when the copy was last filled.
    moves: usize,
    setup: Setup,
}

#[derive(Default, Serialize, Deserialize)]
struct Setup {
    /// The command that has run to its end.
    passed: Vec<String>,
    /// All that differs from the known files is a setup's doing, and no work.
    is_under_way: bool,
    /// The patterns that ignore what it has made.
    made: String,
}

/// Refuses a name from the other end that is more than one part of a path.
pub fn plain_name(name: &str) -> Result<&str> {
    match Path::new(name).components().collect::<Vec<_>>()[..] {
        [Component::Normal(_)] => Ok(name),
        _ => Err(Error::Unusable(name.into(), "it is no name of a file".into())),
    }
}

impl Worktrees {
    /// `copies` is the folder that holds them all.
    pub fn far_copy(&self, copies: &Path, name: CopyName) -> Result<FarCopy> {
        [&name.project, &name.id, &name.folder].into_iter().try_for_each(|part| plain_name(part).map(drop))?;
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

    /// Needs the lock.
    fn record(&self) -> Result<Option<Record>> {
        let Some(mut record) = read_record(&self.place()).filter(|_| self.top().is_dir()) else { return Ok(None) };
        // Some tools that begin a project replace its repository.
        if fs::read(self.alternates()).ok() != Some(self.borrowed()) {
            let folder = self.make_repository(&record.shipment)?;
            set_head(&folder, &record.shipment.head)?;
        }
        if record.setup.is_under_way {
            self.set_aside_setup(&mut record)?;
        }
        Ok(Some(record))
    }

    fn write(&self, record: &Record) -> Result<()> {
        let json = serde_json::to_vec(record).map_err(std::io::Error::other)?;
        let withheld: String = record.shipment.withheld.iter().map(|path| pattern_of(path.as_bytes())).collect();
        self.replace(EXCLUDE, [&*record.shipment.exclude, &withheld, &record.setup.made].concat().as_bytes())?;
        self.replace(RECORD, &json)
    }

    fn replace(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let draft = tempfile::NamedTempFile::new_in(self.place())?;
        fs::write(&draft, bytes)?;
        Ok(draft.persist(self.place().join(name)).map(drop).map_err(|failure| failure.error)?)
    }

    fn alternates(&self) -> PathBuf {
        self.top().join(".git/objects/info/alternates")
    }

    fn borrowed(&self) -> Vec<u8> {
        [self.project.join(OBJECTS).join("objects").as_os_str().as_encoded_bytes(), b"\n"].concat()
    }

    /// A command on the files and our index that knows what is ignored.
    fn git(&self, folder: &Folder, args: &[&str]) -> Run {
        folder.git(args).set("core.excludesFile", &self.place().join(EXCLUDE).to_string_lossy())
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
        let old = self.record()?;
        let Shipment { head, base, files, .. } = shipment;
        if old.as_ref().is_none_or(|old| old.known != *files || old.shipment.base != *base) {
            pack.map(|pack| unpack(|args| self.git_in_objects(args), pack, &[])).transpose()?;
            self.git_in_objects(&["update-ref", &format!("refs/copies/{}", self.name.id), &files.id]).done()?;
            let folder = match &old {
                Some(old) => {
                    let folder = Folder::find(&self.root, &self.top())?;
                    // One that the agent made has gone home and is not sent back, but it stays here too.
                    if !shipment.withheld.is_empty() {
                        let forget = folder.git(&["update-index", "-z", "--force-remove", "--stdin"]);
                        forget.input(terminated(&shipment.withheld)).done()?;
                    }
                    let known = folder.home.without(&old.known.tree, &shipment.withheld)?;
                    self.git(&folder, &["read-tree", "-m", "-u", &known, &files.tree]).done()?;
                    folder
                }
                None => self.create(shipment)?,
            };
            if old.as_ref().is_none_or(|old| old.shipment.head != *head) {
                set_head(&folder, head)?;
            }
        }
        if old.as_ref().is_some_and(|old| old.shipment.branch != shipment.branch) {
            let folder = Folder::find(&self.root, &self.top())?;
            // The name is not worth a failed turn, as when the agent has left its branch.
            _ = folder.home.git(&["branch", "-M", "--", shipment.branch()]).done();
        }
        fs::create_dir_all(self.top().join(&shipment.subfolder))?;
        let (name, setup) = (self.name.clone(), old.map(|old| old.setup).unwrap_or_default());
        self.write(&Record { name, shipment: shipment.clone(), known: files.clone(), moves: self.moves().len(), setup })
    }

    fn create(&self, shipment: &Shipment) -> Result<Folder> {
        remove_all(&self.place())?;
        fs::create_dir_all(self.top())?;
        let folder = self.make_repository(shipment)?;
        remove_all(&folder.index())?;
        folder.git(&["read-tree", "--reset", "-u", &shipment.files.tree]).done()?;
        Ok(folder)
    }

    /// One that is there already is put beside the record.
    fn make_repository(&self, shipment: &Shipment) -> Result<Folder> {
        let (top, git_dir, replaced) = (self.top(), self.top().join(".git"), self.place().join("replaced.git"));
        if git_dir.symlink_metadata().is_ok() {
            remove_all(&replaced)?;
            fs::rename(&git_dir, replaced)?;
        }
        self.init(&top, shipment).args(["-b", shipment.branch()]).done()?;
        ["info", "hooks"].iter().try_for_each(|folder| fs::create_dir_all(git_dir.join(folder)))?;
        fs::write(git_dir.join("info/attributes"), &shipment.attributes)?;
        // The settings of this machine's user would leave out or convert files that home's do not.
        let exclude = self.place().join(EXCLUDE).to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
        let own = format!("[core]\n\texcludesFile = \"{exclude}\"\n\tattributesFile =\n\tautocrlf = false\n");
        // A container has no identity to commit with, and only the changes of a commit go home.
        let identity = "[user]\n\tname = agent\n\temail = agent@localhost\n[commit]\n\tgpgSign = false\n";
        fs::write(git_dir.join("config"), fs::read_to_string(git_dir.join("config"))? + &own + identity)?;
        fs::write(self.alternates(), self.borrowed())?;
        Folder::find(&self.root, &top)
    }

    /// False if that `setup` has run already.
    pub fn begin_setup(&self, setup: &[String]) -> Result<bool> {
        let _lock = self.lock()?;
        let Some(mut record) = self.record()?.filter(|record| record.setup.passed != setup) else { return Ok(false) };
        record.setup.is_under_way = true;
        self.write(&record).map(|()| true)
    }

    pub fn end_setup(&self, passed: Vec<String>) -> Result<()> {
        let _lock = self.lock()?;
        let Some(mut record) = self.record()? else { return Ok(()) };
        record.setup.passed = passed;
        self.write(&record)
    }

    /// What a `setup` has done is no work of the agent's, however it ended. So its changes to the known files are undone,
    /// and its new files are ignored from now on.
    fn set_aside_setup(&self, record: &mut Record) -> Result<()> {
        let folder = Folder::find(&self.root, &self.top())?;
        folder.git(&["read-tree", "--reset", "-u", &record.known.tree]).done()?;
        let list = || self.git(&folder, &["ls-files", "-z", "--others", "--exclude-standard"]);
        let (files, tops) = (list().bytes()?, list().args(["--directory", "--no-empty-directory"]).bytes()?);
        for top in records(&tops) {
            let beneath = records(&files).filter(|file| file.starts_with(top)).take(FEW_FILES + 1);
            let few = top.ends_with(b"/").then(|| beneath.collect::<Vec<_>>()).filter(|it| it.len() <= FEW_FILES);
            record.setup.made.extend(few.unwrap_or_else(|| vec![top]).into_iter().map(pattern_of));
        }
        record.setup.is_under_way = false;
        self.write(record)
    }

    /// What home does not know of the files, if anything. Pass the commit and the pack to [`Self::delivered`] once home
    /// has them.
    pub fn delivery(&self) -> Result<Option<(Delivery, Commit, Vec<u8>)>> {
        let _lock = self.lock()?;
        self.undelivered()
    }

    fn undelivered(&self) -> Result<Option<(Delivery, Commit, Vec<u8>)>> {
        let Some(Record { shipment: Shipment { head, base, .. }, known, moves, .. }) = self.record()? else {
            return Ok(None);
        };
        let folder = Folder::find(&self.root, &self.top())?;
        // The agent may have tidied up since.
        self.root.too_large.lock().remove(folder.top());
        let tree = folder.tree_since(&known.tree)?;
        if tree == known.tree {
            return Ok(None);
        }
        // A scan leaves out what it cannot read, which home would take for a deletion.
        let edits = folder.home.edits(&known.tree, &tree)?;
        if let Some(file) = vacated(&edits).map(|path| self.top().join(to_path(path))).find(|file| is_unreadable(file))
        {
            return Err(Error::Unusable(file, "it cannot be read".into()));
        }
        let id = folder.home.fixed_commit(&tree, Some(&base), "The work")?;
        let pack = folder.home.pack(&id, &[&base, &known.id])?;
        let has_moved = self.moves().iter().skip(moves).any(|it| it.is_reset || (it.is_checkout && it.from != it.to));
        Ok(Some((Delivery { head, base, files: id.clone(), has_moved }, Commit { id, tree }, pack)))
    }

    pub fn delivered(&self, known: Commit, pack: Vec<u8>) -> Result<()> {
        let _lock = self.lock()?;
        // In the agent's own repository, its `git gc` could remove them.
        unpack(|args| self.git_in_objects(args), pack, &[])?;
        self.record()?.map_or(Ok(()), |record| self.write(&Record { known, ..record }))
    }

    /// Those of the files at `paths`, from the top, that are here and that home does not know, since they are ignored.
    pub fn unknown(&self, mut paths: Vec<String>) -> Result<Vec<String>> {
        let _lock = self.lock()?;
        let Some(Record { known, .. }) = self.record()? else { return Ok(Vec::new()) };
        paths.retain(|path| !path.contains('\n') && self.top().join(path).is_file());
        let asked: String = paths.iter().map(|path| format!("{}:{path}\n", known.tree)).collect();
        let found = self.git_in_objects(&["cat-file", "--batch-check=%(objecttype)"]).input(asked).line()?;
        Ok(paths.into_iter().zip(found.lines()).filter(|(_, kind)| *kind != "blob").map(|(path, _)| path).collect())
    }

    /// Removes the copies, of any project, that have long been unused. Each is moved away first, since the link may end at
    /// any time, and half a copy would look like work that deletes files.
    pub fn sweep(&self) {
        let swept = self.project.with_file_name(SWEPT);
        let put_away = |folder: &Path| {
            fs::create_dir_all(&swept)?;
            Ok::<_, Error>(fs::rename(folder, swept.join(uuid::Uuid::new_v4().to_string()))?)
        };
        for project in self.project.parent().into_iter().flat_map(children).filter(|project| *project != swept) {
            let objects = project.join(OBJECTS);
            let is_unused = project != self.project && age(&objects.join("refs/copies")) > KEPT_FOR;
            for place in children(&project).filter(|place| *place != objects && age(place) > KEPT_FOR) {
                _ = match read_record(&place) {
                    Some(Record { name, .. }) => {
                        Self { root: Arc::clone(&self.root), project: project.clone(), name }.retire(put_away)
                    }
                    None if place.join(RECORD).exists() => Ok(()),
                    // It was never filled.
                    None => put_away(&place),
                };
            }
            if is_unused && children(&project).count() == 1 {
                _ = put_away(&project);
            }
        }
        children(&swept).for_each(|folder| drop(remove_all(&folder)));
    }

    fn retire(&self, put_away: impl Fn(&Path) -> Result<()>) -> Result<()> {
        let _lock = self.lock()?;
        if age(&self.place().join(RECORD)) <= KEPT_FOR || self.undelivered()?.is_some() {
            return Ok(());
        }
        put_away(&self.place())?;
        remove_all(&self.root.join(INDEXES, key(self.top())))?;
        self.git_in_objects(&["update-ref", "-d", &format!("refs/copies/{}", self.name.id)]).done()
    }
}

fn is_unreadable(file: &Path) -> bool {
    let opened = file.symlink_metadata().and_then(|found| found.is_file().then(|| fs::File::open(file)).transpose());
    opened.is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied)
}

/// The line of an ignore file that matches this path alone.
fn pattern_of(path: &[u8]) -> String {
    let escaped: String = text(path).chars().map(|it| if it == '/' { "/".into() } else { format!("\\{it}") }).collect();
    format!("/{escaped}\n")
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
