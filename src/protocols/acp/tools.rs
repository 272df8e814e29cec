//! Tool calls, put together from the partial updates that agents send.

mod shell;

use std::collections::{HashMap, HashSet};

use agent_client_protocol_schema::v1::{self as acp, ContentBlock, ToolCallContent, ToolCallStatus};
use serde::Deserialize;
use serde_json::Value;

use super::permission;
use crate::common::events::{Basis, Diff, Event, Subject, Tool, ToolKind, ToolStatus};
use crate::protocols::recap::Recap;
use crate::protocols::rpc::{list, question, text};
use crate::protocols::{Output, Signal};

#[derive(Default)]
pub struct Tools {
    running: HashMap<String, Call>,
    /// The calls that ended in this turn, or were cut off by the end of the one before. Updates to them are late.
    over: HashSet<String>,
    any_called: bool,
    interrupted: bool,
    recap: Recap,
    /// Gemini CLI writes its plan to a file, and only names the file when it asks for approval.
    last_document: Option<Diff>,
    /// The calls that started Qwen Code's background subagents.
    background: HashSet<String>,
}

#[derive(Default)]
struct Call {
    tool: Tool,
    announced: bool,
    is_plan: bool,
}

impl Tools {
    pub fn any_called(&self) -> bool {
        self.any_called
    }

    /// Whether a call was running when this turn was cancelled.
    pub fn were_interrupted(&self) -> bool {
        self.interrupted
    }

    pub fn end_turn(&mut self) {
        self.over = self.running.drain().map(|(id, _)| id).collect();
    }

    pub fn begin_turn(&mut self) {
        (self.any_called, self.interrupted, self.recap) = Default::default();
    }

    pub fn take_recap(&mut self) -> Recap {
        std::mem::take(&mut self.recap)
    }

    /// True if this ended a call that put a plan up for approval.
    pub fn update(&mut self, update: &Value, starts: bool, out: &mut Output) -> bool {
        let id = text(&update["toolCallId"]).unwrap_or_default();
        let is_new = || (starts || !self.over.contains(&id)).then(Call::default);
        let Some(mut call) = self.running.remove(&id).or_else(is_new) else { return false };
        self.any_called = true;
        call.merge(update);
        if call.tool.status == ToolStatus::Running {
            if update["status"] == "in_progress" || !lacks_arguments(&call.tool) {
                call.announce(out);
            }
            self.running.insert(id, call);
            return false;
        }
        self.over.insert(id.clone());
        if !call.announced && update["_meta"]["preparationDiscarded"] == true {
            return false;
        }
        call.announce(out);
        if let Some(document) = call.tool.diffs.iter().rfind(|diff| diff.path.ends_with(".md")) {
            self.last_document = Some(document.clone());
        }
        if update["rawOutput"]["type"] == "task_execution" && update["rawOutput"]["status"] == "background" {
            self.background.insert(id);
            self.report_background(out);
        }
        self.recap.add(&call.tool);
        out.emit(Event::Tool(Box::new(call.tool)));
        call.is_plan
    }

    /// What a permission request is about. Background work may ask between turns, where no call is shown.
    pub fn subject(&mut self, params: &Value, in_turn: bool, out: &mut Output) -> Subject {
        let request = &params["toolCall"];
        self.any_called |= in_turn;
        let id = text(&request["toolCallId"]).unwrap_or_default();
        let call = if in_turn { self.running.entry(id).or_default() } else { &mut Call::default() };
        call.merge(request);
        call.tool.status = ToolStatus::Running;
        if in_turn {
            call.announce(out);
        }
        let questions: Vec<_> = list(&request["_meta"]["qwenQuestions"]).map(question).collect();
        if !questions.is_empty() {
            return Subject::Questions { questions };
        }
        let plan = text(&request["rawInput"]["plan"]);
        call.is_plan = call.tool.name == "exit_plan_mode" || (request["kind"] == "switch_mode" && plan.is_some());
        if !call.is_plan {
            return Subject::Permission { tool: Box::new(permission::asked_about(call.tool.clone(), params)) };
        }
        let document = self.last_document.as_ref().filter(|document| call.tool.title.ends_with(&document.path));
        let plan = plan.unwrap_or_else(|| document.map_or(&call.tool.title, |plan| &plan.new_text).clone());
        Subject::Plan { plan, in_reply: false }
    }

    pub fn background_reported(&mut self, task: &Value, out: &mut Output) {
        if task["toolUseId"].as_str().is_some_and(|id| self.background.remove(id)) {
            self.report_background(out);
        }
    }

    pub fn interrupt(&mut self, out: &mut Output) {
        self.interrupted |= !self.running.is_empty();
        if !std::mem::take(&mut self.background).is_empty() {
            self.report_background(out);
        }
    }

    fn report_background(&self, out: &mut Output) {
        out.signal(Signal::Background { subagents: self.background.len(), commands: 0 });
    }
}

/// Qwen Code and opencode report a call while the model is still writing its arguments.
fn lacks_arguments(tool: &Tool) -> bool {
    tool.input.as_ref().and_then(Value::as_object).is_some_and(|input| input.keys().all(|key| key == "cwd"))
}

impl Call {
    fn announce(&mut self, out: &mut Output) {
        if !std::mem::replace(&mut self.announced, true) {
            let started =
                Tool { status: ToolStatus::Running, output: None.into(), exit_code: None, ..self.tool.clone() };
            out.emit(Event::Tool(Box::new(started)));
        }
    }

    fn merge(&mut self, update: &Value) {
        let fields = acp::ToolCallUpdateFields::deserialize(update).unwrap_or_default();
        let tool = &mut self.tool;
        if tool.name.is_empty() {
            tool.id = text(&update["toolCallId"]).unwrap_or_default();
            tool.name = name(update, &tool.id);
        }
        // opencode asks about a path outside the workspace with kind `other`, whatever the call does there.
        if let Some(kind) = kind(fields.kind, &tool.name) {
            tool.kind = kind;
        }
        tool.status = match fields.status {
            Some(ToolCallStatus::Completed) => ToolStatus::Done,
            Some(ToolCallStatus::Failed) => ToolStatus::Failed,
            _ => ToolStatus::Running,
        };
        tool.title = fields.title.unwrap_or_else(|| std::mem::take(&mut tool.title));
        // opencode's request for an MCP tool has no arguments, and may come after the update that has them.
        let is_news = |input: &Value| tool.input.is_none() || input.as_object().is_none_or(|it| !it.is_empty());
        tool.input = fields.raw_input.filter(is_news).or(tool.input.take());
        merge_content(tool, fields.content.unwrap_or_default());
        if tool.kind == ToolKind::Execute {
            merge_command(tool, &update["rawOutput"]);
        } else {
            merge_paths(tool, fields.locations.unwrap_or_default());
        }
        if fields.kind == Some(acp::ToolKind::Delete) && tool.diffs.is_empty() {
            let deletion =
                |path: &String| Diff { path: path.clone(), deleted: true, basis: Basis::WholeFile, ..Diff::default() };
            tool.diffs = tool.paths.iter().map(deletion).collect();
        }
        // opencode keeps its list in a tool's arguments, and sends no `plan`.
        if tool.name == "todowrite" {
            tool.todos = tool.input.as_ref().and_then(|input| Vec::deserialize(&input["todos"]).ok());
        }
        if tool.status != ToolStatus::Running && tool.output.is_none() {
            tool.output = text(&update["rawOutput"]).into();
        }
        tool.title = tool.title.lines().next().unwrap_or(&tool.name).to_owned();
    }
}

/// The tool's name, for which ACP has no settled field. Gemini CLI starts the call's id with it, and opencode uses it
/// as the first title.
fn name(update: &Value, id: &str) -> String {
    let one_word = |title: &String| title.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    // opencode passes on the model's own id, such as `call_` and random characters, which may hold `__` by chance.
    let in_id = id.split_once("__").map(|(name, _)| name).filter(|name| !name.is_empty() && !id.starts_with("call_"));
    text(&update["name"])
        .or_else(|| text(&update["_meta"]["toolName"]))
        .or_else(|| in_id.map(str::to_owned))
        .or_else(|| text(&update["title"]).filter(one_word))
        .or_else(|| text(&update["kind"]))
        .unwrap_or_else(|| "tool".to_owned())
}

fn kind(kind: Option<acp::ToolKind>, name: &str) -> Option<ToolKind> {
    Some(match kind? {
        acp::ToolKind::Read => ToolKind::Read,
        acp::ToolKind::Search => ToolKind::Search,
        acp::ToolKind::Edit | acp::ToolKind::Delete | acp::ToolKind::Move => ToolKind::Edit,
        acp::ToolKind::Execute => ToolKind::Execute,
        acp::ToolKind::Fetch => ToolKind::Fetch,
        _ if matches!(name, "agent" | "task" | "invoke_agent") => ToolKind::Delegate,
        _ => return None,
    })
}

/// Text that comes before the end describes the call, and is not its output.
fn merge_content(tool: &mut Tool, content: Vec<ToolCallContent>) {
    let (mut texts, mut diffs) = (Vec::new(), Vec::new());
    for part in content {
        match part {
            ToolCallContent::Content(acp::Content { content: ContentBlock::Text(block), .. }) => texts.push(block.text),
            ToolCallContent::Diff(diff) => diffs.push(Diff {
                path: diff.path.display().to_string(),
                old_text: diff.old_text.filter(|old| !old.is_empty()),
                new_text: diff.new_text,
                ..Diff::default()
            }),
            _ => {}
        }
    }
    // opencode ends an edit by repeating its arguments as the diff, which says less than what came before.
    let repeats_arguments =
        tool.status != ToolStatus::Running && tool.input.as_ref().is_some_and(|input| input["oldString"].is_string());
    if !diffs.is_empty() && (tool.diffs.is_empty() || !repeats_arguments) {
        tool.diffs = diffs;
    }
    if tool.status != ToolStatus::Running && !texts.is_empty() {
        tool.output = texts.join("\n").into();
    }
}

fn merge_command(tool: &mut Tool, result: &Value) {
    tool.command = match &tool.input {
        Some(input) if input["command"].is_array() => {
            Some(list(&input["command"]).filter_map(Value::as_str).collect::<Vec<_>>().join(" "))
        }
        Some(input) => text(&input["command"]).or(tool.command.take()),
        // Gemini CLI gives the command only as the title, which is then cut to one line.
        None => tool.command.take().or_else(|| Some(tool.title.clone())),
    };
    if let Some(output) = result["output"].as_str() {
        tool.output = output.to_owned().into();
    }
    let reported = [&result["exitCode"], &result["exit_code"], &result["metadata"]["exit"]];
    tool.exit_code = reported.into_iter().find_map(|code| i32::deserialize(code).ok());
    if let Some(report) = tool.output.text().filter(|_| tool.exit_code.is_none()).and_then(shell::report) {
        (tool.exit_code, tool.output) = (report.exit_code, report.output.into());
        if tool.exit_code.is_none() {
            tool.status = ToolStatus::Failed;
        }
    }
    // To Gemini CLI and opencode, a command that has run is a success.
    if tool.status == ToolStatus::Done && tool.exit_code.is_some_and(|code| code != 0) {
        tool.status = ToolStatus::Failed;
    }
}

/// Paths only ever add up, since a permission is judged by all of them.
fn merge_paths(tool: &mut Tool, locations: Vec<acp::ToolCallLocation>) {
    const PATH_ARGUMENTS: [&str; 6] = ["file_path", "filePath", "notebook_path", "path", "source", "destination"];
    let input = tool.input.as_ref().unwrap_or(&Value::Null);
    let located = locations.into_iter().map(|location| location.path.display().to_string());
    let mut paths: Vec<_> = located.chain(tool.diffs.iter().map(|diff| diff.path.clone())).collect();
    if tool.kind == ToolKind::Edit {
        let arguments = PATH_ARGUMENTS.into_iter().filter_map(|key| text(&input[key]));
        let known = |path: &String| paths.iter().chain(&tool.paths).any(|known| is_form_of(path, known));
        let further: Vec<_> = arguments.filter(|path| !known(path)).collect();
        paths.extend(further);
        // opencode names a file's folder too when it takes that to be outside the workspace, as it does one reached by a link.
        let holds_file =
            |folder: &str| paths.iter().any(|path| std::path::Path::new(path).parent() == Some(folder.as_ref()));
        if let Some(folder) = text(&input["parentDir"]).filter(|folder| holds_file(folder)) {
            paths.retain(|path| *path != folder);
        }
        if let ([], [path]) = (&*tool.diffs, &*paths) {
            tool.diffs.extend(diff_of_arguments(path, input));
        }
    }
    let all: indexmap::IndexSet<_> = tool.paths.drain(..).chain(paths).collect();
    tool.paths.extend(all);
}

/// opencode shows no diff for a file that it changes without asking.
fn diff_of_arguments(path: &str, input: &Value) -> Option<Diff> {
    let new_text = input["content"].as_str().or(input["newString"].as_str())?.to_owned();
    let old_text = text(&input["oldString"]);
    let basis =
        if old_text.is_some() { Basis::Replacement { all: input["replaceAll"] == true } } else { Basis::WholeFile };
    Some(Diff { path: path.to_owned(), old_text, new_text, basis, ..Diff::default() })
}

fn is_form_of(path: &str, full: &str) -> bool {
    std::path::Path::new(full).ends_with(path)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_request_without_arguments_leaves_those_of_its_call() {
        let mut call = super::Call::default();
        for input in [json!({}), json!({ "prompt": "hello" }), json!({})] {
            call.merge(&json!({ "toolCallId": "call_1", "rawInput": input }));
        }
        assert_eq!(call.tool.input, Some(json!({ "prompt": "hello" })));
    }

    #[test]
    fn a_name_comes_from_an_id_only_if_the_cli_put_it_there() {
        assert_eq!(super::name(&json!({ "title": "ls" }), "run_shell_command__call_1"), "run_shell_command");
        assert_eq!(super::name(&json!({ "title": "bash" }), "call_S1pl__Vi"), "bash");
        assert_eq!(super::name(&json!({ "title": "bash" }), "call__CC8z"), "bash");
    }
}
