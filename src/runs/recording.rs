//! One run while it is under way: what it hears goes into its [`Run`], redacted and cut to size.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use uuid::Uuid;

use super::{Activity, ChangedFile, Command, Recorder, Run, RunKind, credentials, now};
use crate::common::describe::denied;
use crate::common::events::{Event, Finish, NoticeKind, Tool, ToolKind, ToolStatus, Usage};
use crate::common::secrets::Secrets;
use crate::common::turn::{Message, Part, TurnRequest};
use crate::config::Route;
use crate::delegation::{Changes, Status};

/// Of commands, of denials and of files.
const MAX_LISTED: usize = 100;
const MAX_TEXT_BYTES: usize = 400;
/// A text is redacted before it is cut, so that the cut leaves no half of a secret. This much is looked at.
const MAX_REDACTED_BYTES: usize = 4 * MAX_TEXT_BYTES;

#[derive(Clone)]
pub struct Recording {
    pub(super) key: Uuid,
    pub(super) draft: Arc<Mutex<Draft>>,
    pub(super) recorder: Recorder,
}

#[derive(Default)]
pub struct Draft {
    pub run: Run,
    /// The host's and the route's.
    pub secrets: [Secrets; 2],
    /// An agent CLI's turn feeds it, so what the subagent's runner reports would count twice.
    pub has_turn: bool,
    /// By id, the calls under way: the title, and the place in `run.commands`.
    calls: IndexMap<String, (String, Option<usize>)>,
    /// Every file that it has edited, listed or not.
    edited: HashSet<String>,
}

impl Draft {
    pub fn clean(&self, text: &str) -> String {
        let text = text.trim();
        let start = text[..text.floor_char_boundary(MAX_REDACTED_BYTES)].to_owned();
        let known = self.secrets.iter().fold(start, |text, secrets| secrets.redact_content(text).into_inner());
        let mut shown = credentials::hide(&known);
        if shown.len() > MAX_TEXT_BYTES || text.len() > MAX_REDACTED_BYTES {
            shown.truncate(shown.floor_char_boundary(MAX_TEXT_BYTES));
            shown.push('…');
        }
        shown
    }

    fn latest_call(&self) -> Option<Activity> {
        self.calls.last().map(|(_, (title, _))| Activity::Tool { title: title.clone() })
    }

    fn tool(&mut self, tool: &Tool) {
        let place = self.calls.shift_remove(&tool.id).and_then(|(_, place)| place);
        // dsh reports a call of its own tools that was denied as one that failed.
        let was_denied = || tool.exit_code.is_none() && self.run.denied.contains(&self.clean(&denied(tool).en));
        if tool.refused.is_some() || (tool.status == ToolStatus::Failed && was_denied()) {
            place.into_iter().for_each(|place| self.forget_command(place));
            self.deny(&denied(tool).en);
        } else {
            let place = (tool.kind == ToolKind::Execute).then(|| self.command(tool, place)).flatten();
            match tool.status {
                ToolStatus::Running => _ = self.calls.insert(tool.id.clone(), (self.clean(&tool.title), place)),
                ToolStatus::Done if tool.kind == ToolKind::Edit => tool.paths.iter().for_each(|path| self.edit(path)),
                ToolStatus::Done | ToolStatus::Failed => {}
            }
        }
        self.run.doing = self.latest_call();
    }

    /// Gives the command's place in the list, if there is room for it.
    fn command(&mut self, tool: &Tool, place: Option<usize>) -> Option<usize> {
        let text = self.clean(tool.command.as_ref().unwrap_or(&tool.title));
        let (command, run) = (Command { command: text, status: tool.status, exit_code: tool.exit_code }, &mut self.run);
        if let Some(place) = place {
            run.commands[place] = command;
            return Some(place);
        }
        if run.commands.len() == MAX_LISTED {
            run.omitted.commands += usize::from(tool.status != ToolStatus::Running);
            return None;
        }
        run.commands.push(command);
        Some(run.commands.len() - 1)
    }

    fn forget_command(&mut self, place: usize) {
        self.run.commands.remove(place);
        let places = self.calls.values_mut().filter_map(|(_, other)| other.as_mut());
        places.filter(|other| **other > place).for_each(|other| *other -= 1);
    }

    fn edit(&mut self, path: &str) {
        let inside = self.run.folder.as_ref().and_then(|folder| Path::new(path).strip_prefix(folder).ok()?.to_str());
        let path = self.clean(inside.unwrap_or(path));
        if self.edited.insert(path.clone()) {
            self.list_file(ChangedFile { path, ..ChangedFile::default() });
        }
    }

    fn list_file(&mut self, file: ChangedFile) {
        match self.run.files.len() {
            MAX_LISTED => self.run.omitted.files += 1,
            _ => self.run.files.push(file),
        }
    }

    /// Takes what a comparison of the folder has found, in place of the edits that were reported. If it has found
    /// nothing, those were of files that it leaves out, such as ignored ones.
    pub fn set_files(&mut self, Changes { files, more_files, .. }: &Changes) {
        if !files.is_empty() {
            (self.run.files, self.run.omitted.files) = (Vec::new(), *more_files);
        }
        for file in files {
            self.list_file(ChangedFile { path: self.clean(&file.path), added: file.added, removed: file.removed });
        }
    }

    fn deny(&mut self, what: &str) {
        let what = self.clean(what);
        if !self.run.denied.contains(&what) && self.run.denied.len() < MAX_LISTED {
            self.run.denied.push(what);
        } else if !self.run.denied.contains(&what) {
            self.run.omitted.denied += 1;
        }
    }
}

/// A denial's last line says why, and how to allow it.
fn what_was_denied(denial: &str) -> &str {
    denial.rsplit_once('\n').map_or(denial, |(what, _)| what)
}

impl Recording {
    /// Every change passes here, and is written a moment later.
    pub(super) fn change(&self, change: impl FnOnce(&mut Draft)) {
        {
            let draft = &mut *self.draft.lock();
            let is_running = draft.run.outcome == Status::Running;
            change(draft);
            if is_running {
                draft.run.updated_at = now().max(draft.run.started_at);
            }
        }
        self.recorder.write(self);
    }

    pub fn tool(&self, tool: &Tool) {
        self.change(|draft| draft.tool(tool));
    }

    pub fn spend(&self, usage: Usage) {
        self.change(|draft| draft.run.usage += usage);
    }

    pub fn deny(&self, denial: &str) {
        self.change(|draft| draft.deny(what_was_denied(denial)));
    }

    /// A task that goes on at `route` after another has failed leaves what it did there behind, as a run of its own.
    fn leave_failed_route(&self, route: &str) {
        let past = {
            let draft = &mut *self.draft.lock();
            if draft.run.error.is_none() || draft.run.agent == route {
                return;
            }
            let (past, run) = (Run { outcome: Status::Failed, ..draft.run.clone() }, &mut draft.run);
            (run.commands, run.denied, run.files, run.omitted, run.usage, run.error) = Default::default();
            run.started_at = now().max(past.started_at + 1);
            draft.edited.clear();
            past
        };
        self.recorder.add_ended(past);
    }

    pub(super) fn end(&self, outcome: Status, error: Option<&str>) {
        self.change(|draft| (draft.run.outcome, draft.run.error) = (outcome, error.map(|error| draft.clean(error))));
        self.recorder.forget(self);
    }
}

/// The latest text since the agent's last reply, from the user if there is any.
fn prompt_of(messages: &[Message]) -> Option<&str> {
    fn text(message: &Message) -> Option<&str> {
        message.parts.iter().find_map(|part| if let Part::Text { text } = part { Some(&**text) } else { None })
    }
    let mut unanswered = messages.iter().rev().take_while(|message| message.source != "model");
    let typed = unanswered.clone().filter(|message| matches!(&*message.source, "" | "user")).find_map(text);
    typed.or_else(|| unanswered.find_map(text))
}

/// Hears the events of one turn of an agent CLI.
pub struct TurnRecording {
    recording: Recording,
    /// What the last event showed, so that only the first of many deltas costs anything.
    streaming: Option<Activity>,
}

impl TurnRecording {
    pub(super) fn new(recording: Recording) -> Self {
        Self { recording, streaming: None }
    }

    /// The turn has come to the agent of `request.route`, if there is such a route.
    pub fn describe(&self, request: &TurnRequest, route: Option<&Route>) {
        self.recording.leave_failed_route(&request.route);
        self.recording.change(|draft| {
            (draft.has_turn, draft.secrets[1]) = (true, route.map(Route::secrets).cloned().unwrap_or_default());
            let is_asked = draft.run.prompt.is_none() && draft.run.kind != RunKind::Compaction;
            if let Some(prompt) = prompt_of(&request.messages).filter(|_| is_asked) {
                draft.run.prompt = Some(draft.clean(prompt));
            }
            let (run, cwd) = (&mut draft.run, || request.cwd.clone().or_else(|| std::env::current_dir().ok()));
            run.model = request.settings.model.clone().or(run.model.take().filter(|_| run.agent == request.route));
            run.agent.clone_from(&request.route);
            run.parent = request.parent.clone().or(run.parent.take());
            run.machine = route.and_then(Route::machine).map(|machine| machine.name.clone());
            let far_cwd = route.and_then(Route::far_cwd).map(str::to_owned);
            run.folder = far_cwd.or_else(|| cwd().map(|cwd| cwd.to_string_lossy().into_owned()));
        });
    }

    pub fn hear(&mut self, event: &Event) {
        match event {
            Event::Text { .. } => self.stream(Activity::Writing),
            Event::Reasoning { .. } => self.stream(Activity::Thinking),
            Event::Tool(tool) => {
                self.streaming = None;
                self.recording.tool(tool);
            }
            Event::Usage(usage) => self.recording.spend(*usage),
            Event::Notice(notice) if notice.kind == NoticeKind::Denied => self.recording.deny(&notice.text.en),
            _ => {}
        }
    }

    fn stream(&mut self, activity: Activity) {
        if self.streaming.as_ref() != Some(&activity) {
            self.streaming = Some(activity.clone());
            self.recording.change(|draft| draft.run.doing = draft.latest_call().or(Some(activity)));
        }
    }

    pub fn finish(self, finish: &Finish) {
        let (outcome, error) = match finish {
            Finish::Done => (Status::Done, None),
            Finish::MaxTokens => (Status::OutputLimit, None),
            Finish::Cancelled => (Status::Cancelled, None),
            Finish::Failed { failure } => (Status::Failed, Some(failure.message.en.as_str())),
        };
        if self.recording.draft.lock().run.kind != RunKind::Task {
            return self.recording.end(outcome, error);
        }
        // The task goes on. If a fallback takes it, this error is why.
        self.recording.change(|draft| {
            draft.calls.clear();
            (draft.run.doing, draft.run.error) = (None, error.map(|error| draft.clean(error)));
        });
    }
}
