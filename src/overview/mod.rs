//! The tree of sessions, subagents and processes that the live view draws and `/agents` prints.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::common::events::Usage;
use crate::common::quota::Quota;
use crate::common::status::{AgentState, AgentStatus};
use crate::common::words::Words;

/// How many of stderr's last lines the text shows.
const STDERR_LINES: usize = 3;
use crate::runs::Activity;

/// What dsh knows about a session.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export, export_to = "overview.ts", optional_fields = nullable)]
pub struct SessionFacts {
    pub id: String,
    /// Set for a subagent.
    pub parent: Option<String>,
    pub title: Option<String>,
    pub role: Option<String>,
    /// The route that it is on.
    pub route: Option<String>,
    pub model: Option<String>,
    #[ts(as = "Option<bool>", optional)]
    pub running: bool,
    #[ts(as = "Option<bool>", optional)]
    pub closing: bool,
    /// It waits for a person.
    #[ts(as = "Option<bool>", optional)]
    pub waiting: bool,
    /// Time since it started or stopped running.
    pub state_ms: Option<u64>,
    /// A subagent that is running, or that waits for another message.
    #[ts(as = "Option<bool>", optional)]
    pub held: bool,
    /// How many commands dsh runs in the background for it.
    #[ts(as = "Option<usize>", optional)]
    pub commands: usize,
    pub usage: Option<Usage>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "overview.ts")]
pub enum RowKind {
    #[default]
    Session,
    Subagent,
    /// An agent of the session above on another route than its present one.
    Process,
}

#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "overview.ts", rename = "OverviewRow")]
pub struct OverviewRow {
    pub kind: RowKind,
    pub depth: usize,
    pub session: String,
    pub title: Option<String>,
    pub role: Option<String>,
    pub route: Option<String>,
    pub model: Option<String>,
    pub machine: Option<String>,
    pub state: AgentState,
    pub reason: Option<Words>,
    pub state_ms: Option<u64>,
    pub pid: Option<u32>,
    pub processes: usize,
    /// How many commands dsh runs in the background for it.
    pub commands: usize,
    pub memory_bytes: u64,
    pub tokens: u64,
    pub cost_usd: Option<f64>,
    pub stderr: String,
    pub doing: Option<Activity>,
    /// It has a turn, a process or a background command.
    pub can_stop: bool,
    /// It, or something below it, can be stopped or is a held subagent.
    pub can_release: bool,
}

#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "overview.ts")]
pub struct Overview {
    /// Depth first. Siblings keep their order as their states change, so that no button moves under the pointer.
    pub rows: Vec<OverviewRow>,
    pub processes: usize,
    pub memory_bytes: u64,
    pub quotas: Vec<Quota>,
}

#[derive(Default)]
struct Node {
    facts: SessionFacts,
    agents: Vec<AgentStatus>,
}

impl Node {
    fn can_stop(&self) -> bool {
        let has_process = self.agents.iter().any(|agent| agent.state != AgentState::Parked);
        has_process || self.facts.running || self.facts.commands > 0
    }

    fn holds_anything(&self) -> bool {
        self.facts.held || self.can_stop()
    }

    /// A subagent that is over is not shown, or finished ones would soon crowd out the rest.
    fn is_shown(&self) -> bool {
        self.holds_anything() || (self.facts.parent.is_none() && !self.agents.is_empty())
    }
}

impl Overview {
    /// Shows all that runs, every held subagent and every parked conversation, each under its ancestors.
    pub fn build(sessions: Vec<SessionFacts>, agents: Vec<AgentStatus>) -> Self {
        let mut nodes: IndexMap<String, Node> =
            sessions.into_iter().map(|facts| (facts.id.clone(), Node { facts, agents: Vec::new() })).collect();
        for agent in agents {
            let node = nodes.entry(agent.session.clone()).or_default();
            node.facts.parent = node.facts.parent.take().or_else(|| agent.parent.clone());
            node.agents.push(agent);
        }

        let mut children: HashMap<Option<String>, Vec<String>> = HashMap::new();
        let mut placed = HashSet::new();
        for id in nodes.iter().filter(|(_, node)| node.is_shown()).map(|(id, _)| id) {
            let mut next = Some(id.clone());
            while let Some(id) = next.filter(|id| placed.insert(id.clone())) {
                next = nodes.get(&id).and_then(|node| node.facts.parent.clone());
                children.entry(next.clone()).or_default().push(id);
            }
        }
        children.values_mut().for_each(|siblings| siblings.sort());

        let mut overview = Self::default();
        for root in children.remove(&None).unwrap_or_default() {
            overview.add(root, 0, &mut nodes, &mut children);
        }
        overview.processes = overview.rows.iter().map(|row| row.processes).sum();
        overview.memory_bytes = overview.rows.iter().map(|row| row.memory_bytes).sum();
        overview
    }

    pub fn add_activities(&mut self, doing: impl Fn(&str) -> Option<Activity>) {
        let sessions = self.rows.iter_mut().filter(|row| row.kind != RowKind::Process);
        sessions.for_each(|row| row.doing = doing(&row.session));
    }

    /// Adds a session and all below it. Returns whether there is anything to release.
    fn add(
        &mut self,
        session: String,
        depth: usize,
        nodes: &mut IndexMap<String, Node>,
        children: &mut HashMap<Option<String>, Vec<String>>,
    ) -> bool {
        let node = nodes.swap_remove(&session).unwrap_or_default();
        let can_stop = node.can_stop();
        let mut can_release = node.holds_anything();
        let Node { facts, mut agents } = node;
        agents.sort_by(|a, b| a.route.cmp(&b.route));
        let current = agents.iter().position(|agent| facts.route.as_ref().is_none_or(|route| *route == agent.route));
        let mut own = match current {
            Some(index) => OverviewRow::from(agents.remove(index)),
            None => OverviewRow {
                route: facts.route,
                model: facts.model,
                state: match (facts.closing, facts.running) {
                    (true, _) => AgentState::Stopping,
                    _ if facts.waiting => AgentState::Waiting,
                    (_, true) => AgentState::InTurn,
                    _ => AgentState::Idle,
                },
                state_ms: facts.state_ms,
                tokens: facts.usage.map_or(0, |usage| usage.total()),
                ..OverviewRow::default()
            },
        };
        // An earlier route without a process has no row, so what it used counts here. dsh's own figure includes it.
        let is_folded = |agent: &&AgentStatus| agent.state == AgentState::Parked && current.is_some();
        for AgentStatus { usage, .. } in agents.iter().filter(is_folded) {
            own.tokens += usage.total();
            own.cost_usd = own.cost_usd.into_iter().chain(usage.cost_usd).reduce(|sum, cost| sum + cost);
        }
        let index = self.rows.len();
        self.rows.push(OverviewRow {
            kind: if facts.parent.is_some() { RowKind::Subagent } else { RowKind::Session },
            depth,
            session: session.clone(),
            title: facts.title,
            role: facts.role,
            commands: facts.commands,
            can_stop,
            ..own
        });
        let others = agents.into_iter().filter(|agent| agent.state != AgentState::Parked);
        self.rows.extend(others.map(|agent| OverviewRow {
            depth: depth + 1,
            can_stop: true,
            ..OverviewRow::from(agent)
        }));
        for child in children.remove(&Some(session)).unwrap_or_default() {
            can_release |= self.add(child, depth + 1, nodes, children);
        }
        self.rows[index].can_release = can_release;
        can_release
    }

    /// What runs, and then a line for each account.
    pub fn text(&self, chinese: bool) -> String {
        let mut text = self.rows_text(chinese);
        if !self.quotas.is_empty() {
            text += if chinese { "\n账户" } else { "\nAccounts" };
        }
        for quota in &self.quotas {
            let state = quota.describe();
            let line = format!("{} · {}", quota.route, if chinese { state.zh } else { state.en });
            let _ = write!(text, "\n- {}", one_line(&line));
        }
        text
    }

    /// A summary line, then one line a row with the end of its stderr below.
    fn rows_text(&self, chinese: bool) -> String {
        let say = |english, other| if chinese { other } else { english };
        if self.rows.is_empty() {
            return say("No agent or subagent is running.", "没有正在运行的智能体或子智能体。").to_owned();
        }
        let sessions = self.rows.iter().filter(|row| row.kind != RowKind::Process).count();
        let (processes, memory) = (self.processes, mebibytes(self.memory_bytes));
        let mut text = if chinese {
            format!("会话 {sessions} · 进程 {processes} · {memory}")
        } else {
            format!("Sessions: {sessions} · Processes: {processes} · {memory}")
        };
        for row in &self.rows {
            let indent = "  ".repeat(row.depth);
            let _ = write!(text, "\n{indent}- {}", one_line(&row.describe(chinese)));
            let lines: Vec<_> = row.stderr.lines().filter(|line| !line.trim().is_empty()).collect();
            for line in &lines[lines.len().saturating_sub(STDERR_LINES)..] {
                let _ = write!(text, "\n{indent}  | {}", one_line(line));
            }
        }
        text
    }
}

impl From<AgentStatus> for OverviewRow {
    fn from(agent: AgentStatus) -> Self {
        Self {
            kind: RowKind::Process,
            session: agent.session,
            route: Some(agent.route),
            model: agent.model,
            machine: agent.machine,
            state: agent.state,
            reason: agent.reason,
            state_ms: Some(agent.state_ms),
            pid: agent.pid,
            processes: agent.processes,
            memory_bytes: agent.memory_bytes,
            tokens: agent.usage.total(),
            cost_usd: agent.usage.cost_usd,
            stderr: agent.stderr,
            ..Self::default()
        }
    }
}

impl OverviewRow {
    fn describe(&self, chinese: bool) -> String {
        let say = |english, other| if chinese { other } else { english };
        let state = if chinese { chinese_state(self.state).to_owned() } else { self.state.to_string() };
        let parts = [
            (self.kind != RowKind::Process).then(|| self.title.clone().unwrap_or_else(|| self.session.clone())),
            self.role.as_ref().map(|role| format!("{} {role}", say("role", "角色"))),
            self.route.as_ref().map(|route| match &self.model {
                Some(model) => format!("{route}/{model}"),
                None => route.clone(),
            }),
            self.machine.as_ref().map(|machine| format!("{} {machine}", say("on", "机器"))),
            Some(self.state_ms.map_or_else(|| state.clone(), |ms| format!("{state} {}", clock(ms)))),
            self.pid.map(|pid| format!("pid {pid}")),
            (self.processes > 1).then(|| format!("{} {}", self.processes, say("processes", "个进程"))),
            (self.processes > 0).then(|| mebibytes(self.memory_bytes)),
            (self.commands > 0).then(|| format!("{}{}", say("background commands: ", "后台命令："), self.commands)),
            (self.tokens > 0).then(|| format!("{} {}", self.tokens, say("tokens", "token"))),
            self.cost_usd.map(|cost| format!("${cost:.4}")),
            self.reason.as_ref().map(|Words { en, zh }| if chinese { zh } else { en }.clone()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}

fn chinese_state(state: AgentState) -> &'static str {
    match state {
        AgentState::Queued => "排队中",
        AgentState::Starting => "启动中",
        AgentState::Idle => "空闲",
        AgentState::InTurn => "运行中",
        AgentState::Waiting => "等待你回应",
        AgentState::Cancelling => "取消中",
        AgentState::Stopping => "停止中",
        AgentState::Parked => "已休眠",
    }
}

fn mebibytes(bytes: u64) -> String {
    format!("{} MiB", bytes.div_ceil(1 << 20))
}

fn clock(ms: u64) -> String {
    match (ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}

/// Keeps a title or a line of stderr from passing for a row of its own.
pub(crate) fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn session(id: &str, parent: Option<&str>, route: &str) -> SessionFacts {
        SessionFacts {
            id: id.into(),
            parent: parent.map(Into::into),
            route: Some(route.into()),
            held: parent.is_some(),
            ..SessionFacts::default()
        }
    }

    fn agent(session: &str, route: &str, state: AgentState) -> AgentStatus {
        let processes = if state == AgentState::Parked { 0 } else { 2 };
        AgentStatus {
            session: session.into(),
            route: route.into(),
            state,
            processes,
            memory_bytes: (processes as u64) << 20,
            ..AgentStatus::default()
        }
    }

    fn outline(overview: &Overview) -> Vec<(usize, &str, RowKind)> {
        overview.rows.iter().map(|row| (row.depth, row.session.as_str(), row.kind)).collect()
    }

    #[test]
    fn subagents_hang_under_their_ancestors_and_bystanders_are_left_out() {
        let sessions = vec![
            session("grandchild", Some("child"), "codex"),
            session("bystander", None, "native"),
            SessionFacts { held: false, ..session("child", Some("root"), "native") },
            SessionFacts { held: false, ..session("finished", Some("root"), "native") },
            session("root", None, "native"),
        ];
        let overview = Overview::build(sessions, vec![agent("grandchild", "codex", AgentState::InTurn)]);
        assert_eq!(
            outline(&overview),
            [(0, "root", RowKind::Session), (1, "child", RowKind::Subagent), (2, "grandchild", RowKind::Subagent)]
        );
        assert!(overview.rows.iter().all(|row| row.can_release));
        assert_eq!(overview.rows.iter().map(|row| row.can_stop).collect::<Vec<_>>(), [false, false, true]);
        assert_eq!((overview.processes, overview.memory_bytes), (2, 2 << 20));
    }

    #[test]
    fn a_session_without_an_agent_is_shown_while_it_has_a_turn_or_a_background_command() {
        let sessions = vec![
            SessionFacts { commands: 2, ..session("serving", None, "native") },
            SessionFacts { running: true, ..session("streaming", None, "native") },
        ];
        let overview = Overview::build(sessions, Vec::new());
        assert!(overview.rows.iter().all(|row| row.can_stop));
        let text = overview.text(false);
        let lines: Vec<_> = text.lines().skip(1).collect();
        assert_eq!(lines, ["- serving · native · idle · background commands: 2", "- streaming · native · in a turn"]);
    }

    #[test]
    fn an_agent_whose_session_dsh_has_unloaded_is_still_shown() {
        let orphan = AgentStatus { parent: Some("root".into()), ..agent("child", "codex", AgentState::Idle) };
        let overview = Overview::build(Vec::new(), vec![orphan]);
        assert_eq!(outline(&overview), [(0, "root", RowKind::Session), (1, "child", RowKind::Subagent)]);
    }

    #[test]
    fn a_parked_conversation_stays_but_a_subagent_that_is_over_goes() {
        let child = AgentStatus { parent: Some("root".into()), ..agent("child", "codex", AgentState::Parked) };
        let overview = Overview::build(Vec::new(), vec![child, agent("root", "codex", AgentState::Parked)]);
        assert_eq!(outline(&overview), [(0, "root", RowKind::Session)]);
        assert!(!overview.rows[0].can_release);
    }

    #[test]
    fn the_process_of_an_earlier_route_gets_a_row_of_its_own() {
        let agents = vec![
            agent("root", "claude", AgentState::Idle),
            agent("root", "codex", AgentState::InTurn),
            AgentStatus {
                usage: Usage { input_tokens: 7, ..Usage::default() },
                ..agent("root", "gemini", AgentState::Parked)
            },
        ];
        let overview = Overview::build(vec![session("root", None, "codex")], agents);
        assert_eq!(outline(&overview), [(0, "root", RowKind::Session), (1, "root", RowKind::Process)]);
        assert_eq!((overview.rows[0].route.as_deref(), overview.rows[0].tokens), (Some("codex"), 7));
        assert_eq!(overview.rows[1].route.as_deref(), Some("claude"));
    }

    #[test]
    fn the_text_has_every_figure_and_one_line_a_row() {
        let root = SessionFacts { title: Some("Fix\n- it".into()), running: true, ..session("root", None, "native") };
        let child = SessionFacts { role: Some("reviewer".into()), ..session("child", Some("root"), "claude") };
        let process = AgentStatus {
            model: Some("opus".into()),
            state_ms: 3_723_000,
            pid: Some(42),
            usage: Usage { input_tokens: 10, output_tokens: 5, cost_usd: Some(0.25), ..Usage::default() },
            stderr: "one\ntwo\n\nthree\r\nfour\n".into(),
            ..agent("child", "claude", AgentState::Idle)
        };
        let overview = Overview::build(vec![root, child], vec![process]);
        let expected = [
            "Sessions: 2 · Processes: 2 · 2 MiB",
            "- Fix - it · native · in a turn",
            "  - child · role reviewer · claude/opus · idle 1:02:03 · pid 42 · 2 processes · 2 MiB · 15 tokens · $0.2500",
            "    | two",
            "    | three",
            "    | four",
        ];
        assert_eq!(overview.text(false), expected.join("\n"));
        assert!(overview.text(true).contains("角色 reviewer · claude/opus · 空闲 1:02:03"));
    }
}
