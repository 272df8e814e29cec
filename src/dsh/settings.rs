//! A section of the settings as the plugin follows it: the last good value, what is wrong with it, and what a save writes.
//!
//! The plugin does all that needs dsh: it has the files parsed and locked, and it writes them.

use std::fs;
use std::mem::take;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::common::words::{Words, words};
use crate::config::Problem;
use crate::edit::{Carry, Change, EditOutcome, Editor, Layout, Request, Section};

/// The home that may hold settings of an older dsh, and the profile that is to take them over.
#[derive(Debug, Deserialize, TS)]
#[ts(export, export_to = "settings.ts")]
pub struct Successor {
    pub home: PathBuf,
    pub profile: PathBuf,
}

/// The file that a save goes to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "settings.ts", optional_fields = nullable)]
pub struct SaveTarget {
    pub path: String,
    /// Where to edit instead, if dsh would not heed what is saved here.
    pub overridden: Option<Words>,
    /// Says so if the file has settings that dsh passes over.
    pub hidden: Option<Words>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "settings.ts", optional_fields)]
pub struct InForce {
    #[ts(type = "unknown")]
    pub settings: Value,
    /// Why `settings` are only the last good ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<Words>,
}

/// What has changed since the plugin last asked.
#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "settings.ts")]
pub struct SettingsNews {
    pub in_force: Option<InForce>,
    /// Each source's problems, which replace its earlier ones.
    pub problems: Vec<(String, Vec<Problem>)>,
    /// For stderr.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export, export_to = "settings.ts", optional_fields)]
pub struct SectionView {
    /// As delegation reads it, in the manual's spelling. A wrong value is as it was typed.
    #[ts(type = "unknown")]
    pub value: Value,
    pub writable: bool,
    /// Where to edit instead, if dsh would not heed a save.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overridden: Option<Words>,
}

/// A form's changes, and the file as it is under dsh's lock.
#[derive(Debug, Deserialize, TS)]
#[ts(export, export_to = "settings.ts")]
pub struct SettingsEdit {
    pub changes: Vec<Change>,
    /// The ids of the agents, if the section is theirs.
    pub routes: Vec<String>,
    pub layout: Layout,
    pub text: String,
    /// What dsh's parser makes of `text`.
    #[serde(default)]
    #[ts(type = "unknown")]
    pub document: Value,
}

pub struct SettingsStore {
    section: Section,
    editor: Editor,
    /// What the files last held.
    stored: Value,
    in_force: Option<InForce>,
    /// Or why it cannot be read.
    target: Result<SaveTarget, String>,
    /// Settings of an older dsh. They apply from the start, also while they cannot be saved.
    carry: Option<Carry>,
    /// Set during the save that is to move them into the profile.
    is_taking_over: bool,
    hidden: Option<Words>,
    not_taken_over: Option<Words>,
    news: SettingsNews,
}

impl SettingsStore {
    /// `earlier` served the row before its reload, which may have come while the files cannot be read.
    pub fn new(section: Section, successor: Option<Successor>, earlier: Option<&mut Self>) -> Self {
        let (editor, stored) = earlier.map(|it| (take(&mut it.editor), it.stored.clone())).unwrap_or_default();
        let mut news = SettingsNews::default();
        let carry = successor.map_or(Ok(None), |it| Carry::pending(section, &it.home, &it.profile));
        let carry = carry.unwrap_or_else(|error| {
            let cause = first_line(&error);
            let why = words!(
                "{cause}. Its settings are taken over at the first start after it is corrected.",
                "{cause}。修正后，下次启动时会接收其中的设置。"
            );
            news.problems.push(("old settings".into(), problems(Some(why))));
            None
        });
        Self {
            section,
            editor,
            stored,
            in_force: None,
            target: Err(String::new()),
            carry,
            is_taking_over: false,
            hidden: None,
            not_taken_over: None,
            news,
        }
    }

    pub fn take_news(&mut self) -> SettingsNews {
        take(&mut self.news)
    }

    /// Takes the section as the files have it, or the parser's error.
    pub fn read(&mut self, read: Result<Value, String>) {
        let unreadable = read.map(|stored| self.stored = stored).err().map(|error| {
            let cause = first_line(&error);
            words!(
                "{cause}. The last good settings stay in force until the file is corrected.",
                "{cause}。在文件修正之前，继续使用上一份有效的设置。"
            )
        });
        let in_force = Some(InForce { settings: self.with_carry().0, unreadable: unreadable.clone() });
        if self.in_force != in_force {
            // One source for both sections, so that a file that holds both is named once.
            self.news.problems.push(("settings".into(), problems(unreadable)));
            self.news.in_force.clone_from(&in_force);
            self.in_force = in_force;
        }
    }

    /// Also gives the paths for which the files keep their own value.
    fn with_carry(&self) -> (Value, Vec<String>) {
        let mut settings = self.stored.clone();
        let kept = self.carry.as_ref().map(|carry| carry.merge_into(self.section, &mut settings));
        (settings, kept.unwrap_or_default())
    }

    pub fn set_target(&mut self, target: Result<SaveTarget, String>) {
        self.set_hidden(target.as_ref().ok().and_then(|target| target.hidden.clone()));
        self.target = target;
    }

    fn set_hidden(&mut self, why: Option<Words>) {
        if std::mem::replace(&mut self.hidden, why.clone()) != why {
            self.news.problems.push((format!("{} (hidden)", self.section.id()), problems(why)));
        }
    }

    fn set_not_taken_over(&mut self, why: Option<Words>) {
        if std::mem::replace(&mut self.not_taken_over, why.clone()) != why {
            self.news.problems.push((format!("{} (import)", self.section.id()), problems(why)));
        }
    }

    /// Takes back the problems that end with the row.
    pub fn close(&mut self) {
        self.set_hidden(None);
        self.set_not_taken_over(None);
    }

    pub fn view(&self, routes: &[String]) -> SectionView {
        let settings = self.in_force.as_ref().map_or(&Value::Null, |in_force| &in_force.settings);
        let overridden = self.target.as_ref().ok().and_then(|target| target.overridden.clone());
        SectionView { value: self.section.view(settings, routes), writable: self.obstacle().is_none(), overridden }
    }

    fn obstacle(&self) -> Option<Words> {
        let unreadable = self.in_force.as_ref().and_then(|in_force| in_force.unreadable.clone());
        unreadable.or_else(|| match &self.target {
            Ok(target) => target.overridden.clone(),
            Err(error) => Some(first_line(error).into()),
        })
    }

    /// Gives whether an older dsh has left settings that need a save, with no changes, to move them into the profile.
    pub fn begin_takeover(&mut self) -> bool {
        let Some(source) = self.carry.as_ref().map(|carry| carry.source.display()) else { return false };
        let (merged, kept) = self.with_carry();
        if !kept.is_empty() {
            let kept = kept.join(", ");
            self.news.warnings.push(format!("{source}: {kept} not taken over, since the row has its own."));
        }
        self.is_taking_over = true;
        if is_same(&merged, &self.stored) {
            self.saved();
        }
        self.is_taking_over
    }

    /// The outcome of a save that must not begin.
    pub fn refusal(&mut self) -> Option<EditOutcome> {
        self.obstacle().map(|why| self.refuse(why))
    }

    /// The text to write, or the outcome if there is none. `parse` reads a text as dsh would read it in the file.
    pub fn prepare(
        &mut self,
        edit: SettingsEdit,
        parse: impl Fn(&str) -> Option<Value>,
    ) -> Result<String, EditOutcome> {
        let SettingsEdit { changes, routes, layout, text, document } = edit;
        let (section, carry) = (self.section, self.carry.clone());
        let save = self.editor.edit(Request { section, layout, text, document, routes, carry, changes })?;
        let Some(save) = save else { return Err(self.saved()) };
        let reads_back = |text: &String| parse(text).is_some_and(|read| is_same(&read, &save.document));
        save.texts.into_iter().find(reads_back).ok_or_else(|| {
            let path = self.path();
            self.refuse(words!(
                "Nothing was saved: {path} is written in a way that this change would damage. Make the change in that \
                 file.",
                "未保存：按 {path} 现在的写法，这项修改会损坏该文件。请直接在文件中修改。"
            ))
        })
    }

    /// The file now has all that was asked for.
    pub fn saved(&mut self) -> EditOutcome {
        if let Some(Err(error)) = self.carry.as_ref().map(record) {
            return self.failed(&error.to_string());
        }
        (self.carry, self.is_taking_over) = (None, false);
        self.set_not_taken_over(None);
        EditOutcome::default()
    }

    pub fn failed(&mut self, error: &str) -> EditOutcome {
        let (path, cause) = (self.path(), first_line(error));
        self.refuse(words!(
            "{path} could not be saved: {cause}. Make the change in that file.",
            "无法保存 {path}：{cause}。请直接在该文件中修改。"
        ))
    }

    fn path(&self) -> String {
        self.target.as_ref().map_or("The settings", |target| &target.path).to_owned()
    }

    fn refuse(&mut self, why: Words) -> EditOutcome {
        if let Some(carry) = self.carry.as_ref().filter(|_| self.is_taking_over) {
            let source = carry.source.display();
            self.set_not_taken_over(Some(words!(
                "Its settings in {source} apply, but could not be moved into the row. {why}",
                "{source} 中的相关设置已生效，但未能移入该行。{why}",
                why
            )));
        }
        self.is_taking_over = false;
        Problem::new(String::new(), why).into()
    }
}

/// Notes what the profile has taken over, so that it is not taken again.
fn record(carry: &Carry) -> std::io::Result<()> {
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create(true).truncate(true).open(&carry.record_file)?;
    Ok(serde_json::to_writer(file, &carry.record)?)
}

/// A parser's further lines quote the file, which may hold values of `env`.
fn first_line(error: &str) -> &str {
    error.lines().next().unwrap_or_default()
}

fn problems(why: Option<Words>) -> Vec<Problem> {
    why.map(|why| Problem::new(String::new(), why)).into_iter().collect()
}

/// Equality as JavaScript sees it, where 1.0 is 1.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => a == b,
    }
}
