//! `work`: the subagents' changes that have not been merged.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use clap::Subcommand;
use dsh_supervisor::common::describe::{harmless, permission};
use dsh_supervisor::common::events::Tool;
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::config::HostEnv;
use dsh_supervisor::work::{self, failed, find, refused};
use dsh_supervisor::worktrees::{Applied, Changes, FileChange, Folder, Range, Unmerged, Worktrees};

use super::input::Input;
use super::table::{json_lines, one_line, shortened, to_stdout, write_table};
use super::{Code, fault, print, setup};

#[derive(Subcommand)]
pub enum WorkCommand {
    /// List what subagents have left in this repository
    List {
        /// Print one piece of work a line, as JSON
        #[arg(long)]
        json: bool,
    },
    /// Print its changes as a patch
    Diff {
        /// A name from `work list`, a part of one, or a subagent's id
        name: String,
    },
    /// Merge it into this folder's files, and delete its branch
    Take {
        /// Do not ask about files that can make a tool run code, such as hooks and an agent's settings
        #[arg(long)]
        allow_guarded: bool,
        /// A name from `work list`, a part of one, or a subagent's id
        name: String,
    },
    /// Delete its branch and its ignored files
    Discard {
        /// All the work of this repository
        #[arg(long, conflicts_with = "names")]
        all: bool,
        /// Names from `work list`, parts of them, or subagents' ids
        #[arg(required_unless_present = "all")]
        names: Vec<String>,
    },
}

pub async fn run(command: WorkCommand) -> Result<Code, Failure> {
    let mut shelf = Shelf::open(&setup::host_env(None)?)?;
    let all = work::list(&shelf.worktrees, &mut shelf.folder)?;
    match command {
        WorkCommand::List { json: true } => to_stdout(|out| json_lines(&all, out))?,
        WorkCommand::List { .. } if all.is_empty() => tell(&format!("There is no unmerged work in {}.", shelf.top())),
        WorkCommand::List { .. } => to_stdout(|out| write_list(&all, out))?,
        WorkCommand::Diff { name } => shelf.diff(find(&all, &name)?)?,
        WorkCommand::Take { name, allow_guarded } => {
            shelf.take(find(&all, &name)?, allow_guarded, &mut Input::open(true)).await?;
        }
        WorkCommand::Discard { names, all: is_all } => {
            // A wrong name discards nothing.
            let named: Vec<_> = names.iter().map(|name| Ok(&find(&all, name)?.name)).collect::<Result<_, Failure>>()?;
            let is_here = |it: &Unmerged| it.unsaved.as_ref().is_none_or(|it| it.is_of_this_repository);
            all.iter()
                .filter(|it| (is_all && is_here(it)) || named.contains(&&it.name))
                .try_for_each(|it| shelf.discard(it))?;
        }
    }
    Ok(Code::Done)
}

/// Names the branches that have been saved since then, which an agent that led may not have mentioned.
pub fn warn_of_unmerged(worktrees: &Worktrees, folder: &Path, since: jiff::Timestamp) {
    let all = worktrees.was_used().then(|| worktrees.folder(folder)?.work()).and_then(Result::ok).unwrap_or_default();
    let new: Vec<_> = all.iter().filter(|work| work.saved_at >= since.as_second()).map(|work| &*work.branch).collect();
    if !new.is_empty() {
        let branches = new.join(", ");
        let warning = format!("Work of subagents is not in your folder: {branches}. See `dsh-supervisor work list`.\n");
        print::aside(print::WARNING, &warning);
    }
}

fn write_list(all: &[Unmerged], out: &mut impl Write) -> io::Result<()> {
    let now = jiff::Timestamp::now().as_second();
    let rows = all.iter().map(|it| {
        let age = match (now - it.saved_at).max(0) / 60 {
            minutes @ 0..120 => format!("{minutes} min"),
            minutes @ 120..2880 => format!("{} hours", minutes / 60),
            minutes => format!("{} days", minutes / 1440),
        };
        vec![it.name.clone(), age, it.files.len().to_string(), lines_changed(&it.files), shortened(&it.label)]
    });
    write_table(&["NAME", "AGE", "FILES", "LINES", "TASK"], 1..4, rows, out)?;
    all.iter().filter_map(other_files).try_for_each(|line| writeln!(out, "{}", one_line(&line)))
}

pub fn lines_changed(files: &[FileChange]) -> String {
    let sum = |count: fn(&FileChange) -> Option<u32>| files.iter().filter_map(count).map(u64::from).sum::<u64>();
    format!("+{} -{}", sum(|file| file.added), sum(|file| file.removed))
}

/// Says where those of its files are that no branch holds.
fn other_files(unmerged: &Unmerged) -> Option<String> {
    if let Some(unsaved) = &unmerged.unsaved {
        let (name, worktree, reason) = (&unmerged.name, unsaved.worktree.display(), &unsaved.reason);
        return Some(format!(
            "{name} is in {worktree}, and could not be put on a branch: {reason}. `dsh-supervisor work discard {name}` deletes it."
        ));
    }
    Some(format!("{} has ignored files in {}", unmerged.name, unmerged.ignored_files.as_ref()?.display()))
}

fn tell(line: &str) {
    print::aside(print::PLAIN, &format!("{}\n", one_line(line)));
}

/// The unmerged work of the current folder's repository.
pub struct Shelf {
    worktrees: Worktrees,
    pub folder: Folder,
}

impl Shelf {
    pub fn open(host: &HostEnv) -> Result<Self, Failure> {
        let worktrees = Worktrees::new(host.worktrees_dir(), &host.env);
        let folder = worktrees.folder(&std::env::current_dir().map_err(fault)?).map_err(failed)?;
        Ok(Self { worktrees, folder })
    }

    /// Fails for a folder that is too large for worktrees.
    pub fn fit_for_worktrees(self) -> Result<Self, Failure> {
        self.folder.snapshot().map_err(failed).map(|_| self)
    }

    fn top(&self) -> std::path::Display<'_> {
        self.folder.top().display()
    }

    pub fn list(&self) -> Result<Vec<Unmerged>, Failure> {
        self.folder.unmerged().map_err(failed)
    }

    pub fn diff(&self, unmerged: &Unmerged) -> Result<(), Failure> {
        other_files(unmerged).iter().for_each(|line| tell(line));
        let patch = work::patch(&self.worktrees, &self.folder, unmerged)?;
        to_stdout(|out| match io::stdout().is_terminal() {
            true => out.write_all(harmless(&String::from_utf8_lossy(&patch)).as_bytes()),
            false => out.write_all(&patch),
        })
    }

    pub async fn take(&self, unmerged: &Unmerged, allows_guarded: bool, input: &mut Input) -> Result<(), Failure> {
        let name = &unmerged.name;
        let kept = unmerged.ignored_files.as_ref().map(|folder| {
            format!("Its ignored files stay in {}. Copy those that you want from there.", folder.display())
        });
        let merged = self.merge(unmerged, allows_guarded, input).await?;
        tell(&format!("Merged {name} into {} ({}).", self.top(), lines_changed(&merged.files)));
        merged.files.iter().for_each(|file| tell(&format!("  {}", file.path)));
        kept.iter().for_each(|line| tell(line));
        Ok(())
    }

    async fn merge(&self, unmerged: &Unmerged, allows_guarded: bool, input: &mut Input) -> Result<Changes, Failure> {
        let (branch, mut approved) = (&unmerged.name, Vec::new());
        loop {
            match work::take(&self.folder, unmerged, |file| allows_guarded || approved.contains(file))? {
                Applied::Merged(changes) => return Ok(changes),
                Applied::Guarded(guarded, range) => {
                    self.ask(&range, &guarded, input).await?;
                    approved.extend(guarded);
                }
                Applied::Conflict(files) => {
                    let files = one_line(&files.join(", "));
                    return Err(refused(format!("{branch} conflicts with your files, so nothing was merged: {files}")).hint(
                        format!(
                            "Have its subagent resolve that, or stage your changes and run this at the top of the repository:\n  \
                             dsh-supervisor work diff {branch} | git apply --3way"
                        ),
                    ));
                }
            }
        }
    }

    async fn ask(&self, range: &Range, guarded: &[String], input: &mut Input) -> Result<(), Failure> {
        let files = one_line(&guarded.join(", "));
        let refusal = refused(format!("nothing was merged, because the work changes guarded files: {files}"));
        if !input.is_attended {
            return Err(refusal.hint("Read them with `dsh-supervisor work diff`, and then add --allow-guarded."));
        }
        let diffs = self.worktrees.diffs(range, |path| guarded.iter().any(|it| it == path)).map_err(failed)?;
        let title = "a change to files that can make a tool run code".into();
        let request = permission(&Tool { title, paths: guarded.to_vec(), diffs, ..Tool::default() });
        print::aside(print::PLAIN, &format!("{request}\n"));
        if input.confirm("Merge the work with these changes?").await { Ok(()) } else { Err(refusal) }
    }

    pub fn discard(&self, unmerged: &Unmerged) -> Result<(), Failure> {
        self.folder.discard_all(unmerged).map_err(failed)?;
        let was = unmerged.commit.as_ref().map(|commit| format!(" (it was {})", &commit[..12])).unwrap_or_default();
        tell(&format!("Discarded {}{was}.", unmerged.name));
        Ok(())
    }
}
