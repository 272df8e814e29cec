//! The user's own permission rules in a CLI: those that allow, which `read-only` overrides, and those that ask.

use std::collections::VecDeque;
use std::fs;
use std::path::PathBuf;

use indexmap::IndexSet;
use serde_json::Value;

use super::places::{AllowRules, AskRules, Definitions};
use super::{UserFiles, read_text, strings_at};
use crate::permissions::AskRule;
use crate::process::overlay::Overlay;
use crate::process::with_home;

/// A folder of plugins or skills may hold whole repositories, and links may form a loop.
const MAX_ENTRIES: usize = 5000;
const MAX_DEPTH: usize = 6;

pub struct UserRules<'a> {
    allow: &'a AllowRules,
    ask: &'a AskRules,
    user: &'a UserFiles<'a>,
    settings: Vec<Value>,
}

impl<'a> UserRules<'a> {
    /// `absorbed` names more settings, which the route's arguments gave.
    pub fn read(allow: &'a AllowRules, ask: &'a AskRules, user: &'a UserFiles<'a>, absorbed: Option<&String>) -> Self {
        let settings = allow.files.iter().chain(absorbed).flat_map(|file| user.read_all(file)).collect();
        Self { allow, ask, user, settings }
    }

    /// Whether there are rules that may allow, in a form that is not read rule by rule.
    pub fn has_signs(&self) -> bool {
        let places = self.allow;
        places.files.iter().any(|folder| self.user.has_entries(folder)) || self.at(&places.signs).next().is_some()
    }

    /// What makes the CLI ask about all that the user's rules allow. With no rules the overlay is empty, so the launch
    /// is unchanged and a live process can stay.
    pub fn overrides(&self) -> Overlay {
        let places = self.allow;
        let rules: IndexSet<_> = self.listed(&places.lists).map(str::to_owned).chain(self.defined()).collect();
        let only_reads = |rule: &str| places.reading.iter().any(|tool| rule.split('(').next() == Some(tool));
        let mut overrides = Overlay::default();
        for rule in rules.iter().filter(|rule| !only_reads(rule)) {
            overrides.add(&places.each, &[("rule", rule)]);
        }
        if self.has_signs() {
            overrides.add(&places.any, &[]);
        }
        overrides
    }

    /// The ask rules that are lines of a list, as they are written.
    pub fn listed_asks(&self) -> impl Iterator<Item = &str> {
        self.listed(&self.ask.lists)
    }

    pub fn asks(&self) -> Vec<AskRule> {
        let places = self.ask;
        let listed = self.listed_asks().map(|rule| rule.split_once('(').unwrap_or((rule, "")));
        let mapped = self.at(&places.mappings).flat_map(entries).flat_map(|(tool, decisions)| {
            entries(decisions)
                .into_iter()
                .filter(|(_, decision)| *decision == "ask")
                .map(move |(subject, _)| (tool, subject))
        });
        let rule = |(tool, subject): (&str, &str)| AskRule {
            tool: tool.to_owned(),
            subject: with_home(subject, self.user.env),
        };
        let policies = self.files_in(&places.policies, "toml").into_iter().filter_map(|file| read_text(&file));
        listed.chain(mapped).map(rule).chain(policies.flat_map(|text| policy_asks(&text))).collect()
    }

    fn at<'s>(&'s self, pointers: &'s [String]) -> impl Iterator<Item = &'s Value> {
        self.settings.iter().flat_map(move |settings| pointers.iter().filter_map(|pointer| settings.pointer(pointer)))
    }

    fn listed<'s>(&'s self, lists: &'s [String]) -> impl Iterator<Item = &'s str> {
        self.at(lists).flat_map(|list| strings_at(list, ""))
    }

    /// The allow rules that the user's skills, commands and subagents bring with them.
    fn defined(&self) -> Vec<String> {
        let Definitions { folders, rules, mode, asking, freed } = &self.allow.definitions;
        let mut found = Vec::new();
        for text in self.files_in(folders, "md").iter().filter_map(|file| read_text(file)) {
            found.extend(front_matter_items(&text, rules));
            if front_matter_items(&text, mode).iter().any(|mode| !asking.contains(mode)) {
                found.extend_from_slice(freed);
            }
        }
        found
    }

    /// The files with this extension, found breadth first, so that the limits leave out only what lies deepest.
    fn files_in(&self, folders: &[String], extension: &str) -> Vec<PathBuf> {
        let mut waiting: VecDeque<_> =
            folders.iter().flat_map(|folder| self.user.places(folder)).map(|path| (path, 0)).collect();
        let (mut files, mut seen) = (Vec::new(), 0);
        while let Some((path, depth)) = waiting.pop_front() {
            if path.extension().is_some_and(|found| found == extension) {
                files.push(path);
            } else if depth < MAX_DEPTH
                && seen < MAX_ENTRIES
                && !path.ends_with("node_modules")
                && !path.ends_with(".git")
            {
                let entries = fs::read_dir(&path).into_iter().flatten().flatten().inspect(|_| seen += 1);
                waiting.extend(entries.map(|entry| (entry.path(), depth + 1)));
            }
        }
        // The file system lists a folder in any order, and two launches must come out equal.
        files.sort();
        files
    }
}

/// A mapping's entries. Anything else stands for itself under `*`.
fn entries(value: &Value) -> Vec<(&str, &Value)> {
    match value.as_object() {
        Some(entries) => entries.iter().map(|(key, value)| (key.as_str(), value)).collect(),
        None => vec![("*", value)],
    }
}

/// The `ask_user` rules of a Gemini CLI policy file. A condition other than a prefix is taken to hold.
fn policy_asks(text: &str) -> Vec<AskRule> {
    let policy: Value = toml::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let one_or_more = |value: &Value| -> Vec<String> {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().map(|item| item.as_str().unwrap_or("*").to_owned()).collect()
    };
    let mut asks = Vec::new();
    for rule in policy["rule"].as_array().into_iter().flatten().filter(|rule| rule["decision"] == "ask_user") {
        for name in one_or_more(&rule["toolName"]) {
            let tool = rule["mcpName"].as_str().map_or(name.clone(), |server| format!("mcp_{server}_{name}"));
            let subjects = one_or_more(&rule["commandPrefix"]);
            asks.extend(subjects.into_iter().map(|subject| AskRule { tool: tool.clone(), subject }));
        }
    }
    asks
}

/// The items of one key in a Markdown file's front matter, whether they are a YAML list or a line with commas or spaces.
fn front_matter_items(text: &str, key: &str) -> Vec<String> {
    let mut lines = text.trim_start_matches('\u{feff}').trim_start().lines().map(str::trim_end);
    let mut head = lines
        .next()
        .filter(|fence| *fence == "---")
        .into_iter()
        .flat_map(|_| lines.clone().take_while(|line| *line != "---"));
    let Some(first) = head.find_map(|line| line.strip_prefix(key)?.strip_prefix(':')) else { return Vec::new() };
    let value = head
        .take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '-']))
        .fold(first.to_owned(), |value, line| value + " " + line);
    let mut depth = 0;
    let items = value.split(|letter: char| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth <= 0 && (letter.is_whitespace() || ",[]\"'".contains(letter))
    });
    items.filter(|item| item.starts_with(char::is_alphabetic)).map(str::to_owned).collect()
}
