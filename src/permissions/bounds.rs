//! The settings that decide an agent's level, and which of them must change for it to have a higher one.

use super::Level;
use crate::common::words::{Words, words};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bounds {
    /// It is `Ask` for an agent that is held to the session's workspace and runs outside it.
    pub session: Level,
    /// The `access` of a subagent's role, or of one above it.
    pub role: Level,
    /// The route's `permissionMode`.
    pub route: Option<Level>,
    /// The route's `permissionMode` gives no more than the session has.
    pub caps_route: bool,
    /// For a fallback, the route that it runs in place of, whose `permissionMode` counts too.
    pub picked: Option<String>,
}

fn name_of(level: Level) -> &'static str {
    let [.., (most, _)] = Level::OF_SESSION;
    Level::OF_SESSION.iter().find(|(_, own)| level <= *own).map_or(most, |(name, _)| name)
}

impl Bounds {
    /// Those of a fallback that is also held to the bounds of the route `picked`.
    pub fn held_to(self, picked: &str, most: &Self) -> Self {
        let lower = self.route.unwrap_or(self.session).min(most.route.unwrap_or(self.session));
        Self { route: self.route.or(most.route).and(Some(lower)), picked: Some(picked.into()), ..self }
    }

    /// Names every change that it takes for an agent on `route` to reach `needed`.
    pub(super) fn advice(&self, needed: Level, route: &str, is_delegated: bool) -> Words {
        let of_session = if self.session == Level::Ask { Level::Full } else { needed };
        let (access, mode) = (name_of(of_session), name_of(needed));
        if self.role < of_session {
            let cap = name_of(self.role);
            return words!(
                "A role holds this subagent to `access: {cap}` for life. Give that work to an agent that may have {access}.",
                "角色将此子智能体永久限定为 `access: {cap}`。请把这项工作交给可以拥有 {access} 权限的智能体。"
            );
        }
        let session = if is_delegated {
            words!("set the main session's permissions to {access}", "将主会话的权限设为 {access}")
        } else {
            words!("set the session's permissions to {access}", "将会话的权限设为 {access}")
        };
        let route = match &self.picked {
            Some(picked) => words!(
                "set `permissionMode: {mode}` on both the route {picked} and its fallback {route}",
                "在路由 {picked} 及其备用智能体 {route} 上都设置 `permissionMode: {mode}`"
            ),
            None => words!(
                "set `permissionMode: {mode}` on the route {route}",
                "在路由 {route} 上设置 `permissionMode: {mode}`"
            ),
        };
        let steps = if self.caps_route || self.route.is_some() {
            let steps = [
                (self.session == Level::Plan).then(|| words!("leave plan mode", "退出计划模式")),
                (self.caps_route && self.session < needed).then_some(session),
                self.route.is_some_and(|level| level < needed).then_some(route),
            ];
            Words::join(steps.into_iter().flatten(), " and ", "，并")
        } else {
            Words::join([session, route], ", or ", "，或")
        };
        let advice = words!("To allow it, {steps}.", "如需允许，请{steps}。", steps);
        if !is_delegated || self.session > Level::ReadOnly {
            return advice;
        }
        words!(
            "{advice} A subagent is also read-only while an agent above it plans, or has a `permissionMode` that cannot edit.",
            "{advice}上级智能体处于计划模式，或其 `permissionMode` 不能编辑时，子智能体同样只读。",
            advice
        )
    }
}
