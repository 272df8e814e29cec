//! A repository's settings, and the two selections of them that we write: one for our commands, one for a worktree.
//!
//! An agent that works in place may have written the settings, or a script that they name, and our commands run outside
//! the sandbox. So those that read or write files never see the settings, but only a selection that names no program.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::worktrees::git::{Git, records, text};
use crate::worktrees::memo::Sources;

/// How files are compared and converted, and how objects are written.
const ABOUT_FILES: [&str; 12] = [
    "core.autocrlf",
    "core.eol",
    "core.checkroundtripencoding",
    "core.attributesfile",
    "core.filemode",
    "core.symlinks",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.fscache",
    "core.sharedrepository",
    "core.fsync",
    "core.fsyncmethod",
];
/// A worktree gets these even from the user's own files, since an `includeIf` on the folder may have chosen them.
const IDENTITY: [&str; 6] = ["user", "author", "committer", "gpg", "commit", "tag"];
/// It gets these from the repository's. An `include` can name any file, so what git has no use for is left out.
const SECTIONS: [&str; 17] = [
    "alias",
    "branch",
    "core",
    "credential",
    "diff",
    "fetch",
    "filter",
    "http",
    "i18n",
    "lfs",
    "merge",
    "pull",
    "push",
    "rebase",
    "remote",
    "submodule",
    "url",
];
/// These say where and how the user's repository is stored.
const NOT_COPIED: [&str; 6] =
    ["core.repositoryformatversion", "core.bare", "core.worktree", "core.fsmonitor", "core.splitindex", "lfs.storage"];

struct Setting {
    /// It is the repository's own, and neither the user's nor the system's.
    is_local: bool,
    file: PathBuf,
    key: String,
    value: String,
}

pub struct Settings(Vec<Setting>);

impl Settings {
    pub const LIST: [&str; 5] = ["config", "--list", "--show-scope", "--show-origin", "-z"];

    pub fn parse(listed: &[u8]) -> Self {
        let mut fields = records(listed).map(text);
        let mut settings = Vec::new();
        while let Some(((scope, origin), setting)) = fields.next().zip(fields.next()).zip(fields.next()) {
            let (key, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
            if scope != "command" {
                let is_local = scope == "local" || scope == "worktree";
                let file = origin.strip_prefix("file:").unwrap_or_default().into();
                settings.push(Setting { is_local, file, key: key.to_owned(), value: value.to_owned() });
            }
        }
        Self(settings)
    }

    /// `usual` are the files that git reads first. This adds all others that it read, or would include if they were there.
    pub fn sources(&self, git: &Git, mut usual: Vec<PathBuf>) -> Sources {
        for Setting { file, key, value, .. } in &self.0 {
            if !file.is_absolute() || key.starts_with("includeif.onbranch:") {
                return None;
            }
            if key == "include.path" || (key.starts_with("includeif.") && key.rsplit('.').next() == Some("path")) {
                usual.push(git.resolve(value, file.parent()?)?);
            }
            if !usual.contains(file) {
                usual.push(file.clone());
            }
        }
        Some(usual)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rev().find(|setting| setting.key == key).map(|setting| setting.value.as_str())
    }

    /// As [`Self::get`], but never the repository's own, which an agent may have written.
    pub fn users(&self, key: &str) -> Option<&str> {
        self.0.iter().rev().find(|setting| setting.key == key && !setting.is_local).map(|it| it.value.as_str())
    }

    /// The length of an object's id.
    pub fn id_bytes(&self) -> usize {
        if self.get("extensions.objectformat") == Some("sha256") { 32 } else { 20 }
    }

    /// Newer versions of git take hooks from the settings too.
    pub fn hooks(&self) -> impl Iterator<Item = &str> {
        self.names("hook.")
    }

    fn names(&self, section: &'static str) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(move |setting| Some(setting.key.strip_prefix(section)?.rsplit_once('.')?.0))
    }

    /// Whether the user's git runs a filter that ours does not. We store such a file as it is on the disk.
    pub fn has_other_filters(&self, git: &Git) -> bool {
        self.names("filter.").any(|name| known_filter(name, git).is_empty())
    }

    /// The text of the settings that our commands work on files with.
    pub fn for_our_commands(&self, git: &Git, common_dir: &Path) -> String {
        let storage = common_dir.join(self.get("lfs.storage").unwrap_or("lfs")).display().to_string();
        let filters: BTreeSet<_> = self.names("filter.").flat_map(|name| known_filter(name, git)).collect();
        // Nothing is downloaded: a file that the user does not have either stays a pointer.
        let lfs = [("lfs.storage", &*storage), ("lfs.url", "file:///nowhere"), ("lfs.skipdownloaderrors", "true")];
        let copied = ABOUT_FILES.into_iter().filter_map(|key| Some((key, self.get(key)?)));
        self.render(copied.chain(lfs).chain(filters.iter().map(|(key, value)| (&**key, &**value))))
    }

    /// The text of the settings of a worktree's repository.
    pub fn for_worktree(&self) -> String {
        let is_copied = |(at, Setting { is_local, key, .. }): &(usize, &Setting)| {
            let section = key.split('.').next().unwrap_or_default();
            // `git config` refuses to change a key that has two values.
            let is_last = || self.0[at + 1..].iter().all(|later| later.key != *key);
            (IDENTITY.contains(&section) && is_last())
                || (*is_local && SECTIONS.contains(&section) && !NOT_COPIED.contains(&&**key))
        };
        let copied = self.0.iter().enumerate().filter(is_copied).map(|(_, setting)| (&*setting.key, &*setting.value));
        // Neither may leave a process behind.
        self.render(copied.chain([("core.fsmonitor", "false"), ("gc.auto", "0")]))
    }

    fn render<'a>(&'a self, settings: impl Iterator<Item = (&'a str, &'a str)>) -> String {
        let format = self.get("extensions.objectformat").filter(|format| *format != "sha1");
        let layout =
            [("core.repositoryformatversion", if format.is_some() { "1" } else { "0" }), ("core.bare", "false")];
        let quote = |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"));
        let mut rendered = String::new();
        for (key, value) in settings.chain(layout).chain(format.map(|format| ("extensions.objectformat", format))) {
            let Some((section, name)) = key.rsplit_once('.') else { continue };
            let section = section.split_once('.').map_or(section.into(), |(it, sub)| format!("{it} {}", quote(sub)));
            rendered += &format!("[{section}]\n\t{name} = {}\n", quote(value));
        }
        rendered
    }
}

/// Our own definition of a filter without which large files or secrets would be stored as they are.
fn known_filter(name: &str, git: &Git) -> Vec<(String, String)> {
    let (program, commands): (_, &[_]) = match name {
        "lfs" => (&git.lfs, &[("process", "filter-process")]),
        _ if name == "git-crypt" || name.starts_with("git-crypt-") => {
            (&git.crypt, &[("clean", "clean"), ("smudge", "smudge")])
        }
        _ => return Vec::new(),
    };
    let key_name = name.strip_prefix("git-crypt-").map(|key| format!("--key-name={key}"));
    let define = |(key, command): &(&str, &str)| {
        let words = [program.as_deref()?.to_str()?, command].into_iter().chain(key_name.as_deref());
        // git puts a file's name in the place of `%f`.
        Some((format!("filter.{name}.{key}"), shlex::try_join(words).ok().filter(|line| !line.contains('%'))?))
    };
    let required = Some((format!("filter.{name}.required"), "true".to_owned()));
    commands.iter().map(define).chain([required]).collect::<Option<_>>().unwrap_or_default()
}
