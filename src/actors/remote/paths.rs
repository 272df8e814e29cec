//! A copy has another path than its folder, so each side is given the path that it can use.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::common::events::{Subject, Tool};
use crate::common::isolation::Worktree;
use crate::machines::wire::Report;
use crate::protocols::Prompt;

/// As it stands between the quotes of a JSON string.
pub fn in_json(path: &Path) -> String {
    let quoted = serde_json::Value::from(path.to_string_lossy()).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Changes the text, and keeps track of where its command begins.
pub fn rewrite(prompt: &mut Prompt, change: impl Fn(&str) -> String) {
    let command_start = prompt.text.len().saturating_sub(prompt.command_bytes);
    let (context, command) = prompt.text.split_at(prompt.text.floor_char_boundary(command_start));
    let (context, command) = (change(context), change(command));
    (prompt.command_bytes, prompt.text) = (command.len(), context + &command);
}

/// Without a copy it changes nothing.
#[derive(Default)]
pub struct Paths(Option<Worktree>);

impl Paths {
    pub fn new(here: Vec<PathBuf>, there: PathBuf) -> Self {
        // An empty path would match everywhere.
        Self((there.iter().count() > 1).then(|| Worktree { top: there, origins: here, ..Worktree::default() }))
    }

    /// For texts that are JSON.
    pub fn in_json(&self) -> Self {
        let escaped = |path: &PathBuf| PathBuf::from(in_json(path));
        self.0
            .as_ref()
            .map(|it| Self::new(it.origins.iter().map(escaped).collect(), escaped(&it.top)))
            .unwrap_or_default()
    }

    pub fn there<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.0.as_ref().map_or(text.into(), |copy| copy.inward(text))
    }

    pub fn here<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.0.as_ref().map_or(text.into(), |copy| copy.outward(text))
    }

    /// `held` is the end of the reply while that could be the start of the copy's path. Gives the text that has to go
    /// ahead of the report.
    pub fn point_here(&self, report: &mut Report, held: &mut String) -> Option<String> {
        let top = self.0.as_ref()?.top.to_string_lossy();
        match report {
            Report::Text(text) => {
                let mut all = std::mem::take(held) + text;
                let mut starts =
                    (all.len().saturating_sub(top.len())..all.len()).filter(|at| all.is_char_boundary(*at));
                *held = all.split_off(starts.find(|at| top.starts_with(&all[*at..])).unwrap_or(all.len()));
                *text = self.here(&all).into_owned();
                return None;
            }
            Report::Tool(tool) | Report::Request { subject: Subject::Permission { tool }, .. } => self.point_tool(tool),
            Report::Request { .. } | Report::Notice { .. } | Report::Finish(_) | Report::OwnTurn => {}
            _ => return None,
        }
        Some(self.here(&std::mem::take(held)).into_owned()).filter(|text| !text.is_empty())
    }

    /// A command is shown as it runs.
    fn point_tool(&self, tool: &mut Tool) {
        let title = tool.command.is_none().then_some(&mut tool.title);
        let diffs = tool.diffs.iter_mut().flat_map(|diff| diff.moved_from.iter_mut().chain([&mut diff.path]));
        for path in tool.paths.iter_mut().chain(title).chain(diffs) {
            *path = self.here(path).into_owned();
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::common::events::Finish;

    #[test]
    fn a_path_is_pointed_here_wherever_the_stream_cuts_it() {
        let (paths, said) =
            (Paths::new(vec!["/me/app".into()], "/far/app".into()), "见 /far/app/a.rs, /far/app2 and /far/app");
        for cut in (0..said.len()).filter(|at| said.is_char_boundary(*at)) {
            let (mut held, mut shown) = (String::new(), String::new());
            for mut report in
                [Report::Text(said[..cut].into()), Report::Text(said[cut..].into()), Report::Finish(Finish::Done)]
            {
                shown.extend(paths.point_here(&mut report, &mut held));
                shown += if let Report::Text(text) = &report { text } else { "" };
            }
            assert_eq!(shown, "见 /me/app/a.rs, /far/app2 and /me/app");
        }
    }
}
