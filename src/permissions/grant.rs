//! How much a turn may do: the session's access, the route's `permissionMode`, and what caps it.

use std::path::Path;

use serde::Deserialize;

use super::Bounds;
use crate::common::access::Access;
use crate::common::turn::TurnSettings;

/// How much an agent may do unasked, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Plan,
    ReadOnly,
    /// The agent may read, and do what the user's own allow rules name. It asks about the rest.
    Ask,
    Write,
    Full,
}

impl Level {
    pub const OF_SESSION: [(&str, Self); 3] =
        [("read-only", Self::ReadOnly), ("workspace-write", Self::Write), ("danger-full-access", Self::Full)];

    pub fn of_turn(settings: &TurnSettings) -> Self {
        if settings.plan { Self::Plan } else { Self::of_role(settings).min(settings.access.into()) }
    }

    fn of_role(settings: &TurnSettings) -> Self {
        settings.role_access.map_or(Self::Full, Self::from)
    }

    /// Plan mode allows what `read-only` does, so going from one to the other takes nothing away.
    pub fn allows_less_than(self, other: Self) -> bool {
        self.max(Self::ReadOnly) < other
    }
}

impl From<Access> for Level {
    fn from(access: Access) -> Self {
        match access {
            Access::ReadOnly => Self::ReadOnly,
            Access::WorkspaceWrite => Self::Write,
            Access::DangerFullAccess => Self::Full,
        }
    }
}

/// One value of `permissionMode`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mode {
    pub level: Level,
    /// No level describes all that this mode does, so the CLI is put in this very mode.
    #[serde(default)]
    pub native: bool,
}

pub struct Grant {
    pub level: Level,
    pub bounds: Bounds,
    /// The name of the CLI's own mode, if no level describes all that it does.
    pub native: Option<&'static str>,
}

impl Grant {
    /// `mode` is the route's `permissionMode`, with its name. `workspace` is the session's folder and `cwd` the agent's.
    pub fn new(settings: &TurnSettings, mode: Option<(&'static str, Mode)>, workspace: &Path, cwd: &Path) -> Self {
        let (mut session, role) = (Level::of_turn(settings), Level::of_role(settings));
        let is_capped = settings.capped || role < Level::Full;
        if is_capped && session == Level::Write && !is_within(cwd, workspace) {
            session = Level::Ask;
        }
        let caps_route = is_capped || session <= Level::ReadOnly;
        let bounds = Bounds { session, role, route: mode.map(|(_, mode)| mode.level), caps_route, picked: None };
        match mode {
            _ if settings.throwaway => Self { level: Level::ReadOnly, bounds, native: None },
            Some((name, Mode { level, native })) if !caps_route || level < session => {
                Self { level, bounds, native: native.then_some(name) }
            }
            _ => Self { level: session, bounds, native: None },
        }
    }
}

fn is_within(folder: &Path, outer: &Path) -> bool {
    folder == outer || folder.canonicalize().ok().zip(outer.canonicalize().ok()).is_some_and(|(a, b)| a.starts_with(b))
}
