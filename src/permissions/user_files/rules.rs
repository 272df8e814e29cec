//! The user's own permission rules in a CLI: those that allow, which `read-only` overrides, and those that ask.

use std::path::PathBuf;

use indexmap::IndexSet;
use serde_json::Value;

use super::places::{AllowRules, AskRules, Definitions};
use super::{UserFiles, files_within, read_settings, read_text, strings_at};
use crate::permissions::AskRule;
use crate::process::overlay::Overlay;
use crate::process::with_home;

pub struct UserRules<'a> {
    allow: &'a AllowRules,
    ask: &'a AskRules,
    user: &'a UserFiles<'a>,
    /// Each file of settings, and what it holds unless it cannot be read.
    pub files: Vec<(PathBuf, Option<Value>)>,
    /// Gemini CLI's policy files, likewise.
    policies: Vec<Option<Value>>,
    /// The rules that allow, where they are read one by one.
    allowed: IndexSet<String>,
}

impl<'a> UserRules<'a> {
    /// `absorbed` names more settings and `flagged` more policies, which the route's arguments gave.
    pub fn read(
        allow: &'a AllowRules,
        ask: &'a AskRules,
        user: &'a UserFiles<'a>,
        absorbed: Option<&String>,
        flagged: &[String],
    ) -> Self {
        let agents =
            allow.files.iter().flat_map(|folder| ask.agents.iter().map(move |name| format!("{folder}/{name}")));
        let agents: Vec<_> = agents.filter(|file| !user.places(file).is_empty()).collect();
        let names = allow.files.iter().chain(&ask.files).chain(&agents).chain(absorbed);
        let files = names.flat_map(|file| user.each_file(file)).collect();
        let mut rules = Self { allow, ask, user, files, policies: Vec::new(), allowed: IndexSet::new() };
        let named = rules.listed(&ask.policy_lists).chain(flagged.iter().flat_map(|paths| paths.split(',')));
        let folders: Vec<_> = named.map(str::to_owned).chain(ask.policies.iter().cloned()).collect();
        let in_policies = |file: &PathBuf| file.parent().is_some_and(|folder| folder.ends_with("policies"));
        let of_extensions = rules.files_in(&ask.extensions, "toml").into_iter().filter(in_policies);
        let policies = rules.files_in(&folders, "toml").into_iter().chain(of_extensions);
        rules.policies = policies.map(|file| read_settings(&file).map(Value::from)).collect();
        let tabled = rules.at(&allow.tables).flat_map(entries).filter(|(_, tool)| may_run_unasked(tool));
        let listed = rules.listed(&allow.lists).chain(tabled.map(|(name, _)| name));
        rules.allowed = listed.map(str::to_owned).chain(rules.defined()).collect();
        rules
    }

    /// Whether there are rules that may allow, in a form that is not read rule by rule.
    pub fn has_signs(&self) -> bool {
        let places = self.allow;
        places.files.iter().any(|folder| self.user.has_entries(folder)) || self.at(&places.signs).next().is_some()
    }

    /// Whether one of the user's rules may let a command run without a request.
    pub fn may_allow_commands(&self) -> bool {
        let is_by_sign = self.allow.any_command != Overlay::default() && self.has_signs();
        is_by_sign || self.allowed.iter().any(|rule| is_about(&self.allow.commands, rule))
    }

    /// What makes the CLI ask about all that the user's rules allow, but for commands if those are `confined`.
    /// With no rules the overlay is empty, so the launch is unchanged and a live process can stay.
    pub fn overrides(&self, confined: bool) -> Overlay {
        let places = self.allow;
        let is_harmless =
            |rule: &str| is_about(&places.reading, rule) || (confined && is_about(&places.commands, rule));
        let mut overrides = Overlay::default();
        for rule in self.allowed.iter().filter(|rule| !is_harmless(rule)) {
            overrides.add(&places.each, &[("rule", rule)]);
        }
        if self.has_signs() {
            overrides.add(&places.any, &[]);
            if !confined {
                overrides.add(&places.any_command, &[]);
            }
        }
        overrides
    }

    pub fn has_denying_settings(&self) -> bool {
        self.at(&self.ask.denying).next().is_some()
    }

    /// Whether a rule may ask about or deny a call of one of these tools.
    pub fn may_restrict(&self, tools: &[String]) -> bool {
        let denials = self.policies.iter().flatten().flat_map(|policy| policy_rules(policy, "deny"));
        let mut rules = self.asks(tools).into_iter().chain(denials);
        rules.any(|rule| tools.iter().any(|tool| rule.names(tool)))
    }

    /// The rules of Gemini CLI's policy files that deny, as they are written.
    pub fn policy_denials(&self) -> impl Iterator<Item = &Value> {
        self.policies.iter().flatten().flat_map(|policy| with_decision(policy, "deny"))
    }

    /// The ask rules that are lines of a list, as they are written.
    pub fn listed_asks(&self) -> impl Iterator<Item = &str> {
        self.listed(&self.ask.lists)
    }

    /// A file that cannot be read is taken to ask about every call of `commands`.
    pub fn asks(&self, commands: &[String]) -> Vec<AskRule> {
        let places = self.ask;
        let listed = self.listed_asks().map(|rule| rule.split_once('(').unwrap_or((rule, "")));
        // A rule may call the shell by another name.
        let listed = listed.flat_map(|(tool, subject)| {
            let own_names = if is_about(&self.allow.commands, tool) { commands } else { &[] };
            own_names.iter().map(String::as_str).chain([tool]).map(move |tool| (tool, subject))
        });
        let mapped = self.at(&places.mappings).flat_map(entries).flat_map(|(tool, decisions)| {
            entries(decisions)
                .into_iter()
                .filter(|(_, decision)| *decision == "ask")
                .map(move |(subject, _)| (tool, subject))
        });
        let tabled = self
            .at(&self.allow.tables)
            .flat_map(entries)
            .flat_map(|(tool, table)| strings_at(table, "/sensitive_patterns").map(move |subject| (tool, subject)));
        let rule = |(tool, subject): (&str, &str)| AskRule {
            tool: tool.to_owned(),
            subject: with_home(&subject.replace(":*", "*"), self.user.env),
        };
        let mut contents = self.files.iter().map(|(_, settings)| settings).chain(&self.policies);
        let must_read = !places.mappings.is_empty() || !places.policies.is_empty();
        let unread = if must_read && contents.any(Option::is_none) { commands } else { &[] };
        let unread = unread.iter().map(|tool| (tool.as_str(), ""));
        let policies = self.policies.iter().flatten().flat_map(|policy| policy_rules(policy, "ask_user"));
        listed.chain(mapped).chain(tabled).chain(unread).map(rule).chain(policies).collect()
    }

    fn at<'s>(&'s self, pointers: &'s [String]) -> impl Iterator<Item = &'s Value> {
        let settings = self.files.iter().filter_map(|(_, settings)| settings.as_ref());
        settings.flat_map(move |settings| pointers.iter().filter_map(|pointer| settings.pointer(pointer)))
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

    fn files_in(&self, folders: &[String], extension: &str) -> Vec<PathBuf> {
        files_within(folders.iter().flat_map(|folder| self.user.places(folder)), extension)
    }
}

/// Whether a rule of the form `tool` or `tool(subject)` is about one of `tools`.
fn is_about(tools: &[String], rule: &str) -> bool {
    tools.iter().any(|tool| rule.split('(').next() == Some(tool))
}

/// Whether a tool's table in Mistral Vibe's settings lets some of its calls pass, and does not deny the rest.
fn may_run_unasked(tool: &Value) -> bool {
    tool["permission"] == "always" || (tool["permission"] != "never" && strings_at(tool, "/allowlist").next().is_some())
}

/// A mapping's entries. Anything else stands for itself under `*`.
fn entries(value: &Value) -> Vec<(&str, &Value)> {
    match value.as_object() {
        Some(entries) => entries.iter().map(|(key, value)| (key.as_str(), value)).collect(),
        None => vec![("*", value)],
    }
}

fn with_decision<'a>(policy: &'a Value, decision: &'a str) -> impl Iterator<Item = &'a Value> {
    policy["rule"].as_array().into_iter().flatten().filter(move |rule| rule["decision"] == decision)
}

/// The rules of a Gemini CLI policy file that have this decision. A condition other than a prefix is taken to hold.
fn policy_rules(policy: &Value, decision: &str) -> Vec<AskRule> {
    let one_or_more = |value: &Value| -> Vec<String> {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().map(|item| item.as_str().unwrap_or("*").to_owned()).collect()
    };
    let mut asks = Vec::new();
    for rule in with_decision(policy, decision) {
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
