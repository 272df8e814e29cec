//! How much a turn may do: the session's access, the route's `permissionMode`, and what caps it.

use std::path::Path;
use std::sync::LazyLock;

use super::preset::{Form, Mode, Stance};
use super::route::{DEFAULT_MODEL, Route};
use super::wishes::Wishes;
use super::{arguments, invalid};
use crate::failure::Failure;
use crate::permissions::{Level, Source};

pub struct Grant {
    pub level: Level,
    pub source: Source,
    /// The CLI's own mode, if no level says all that it does.
    pub native: Option<&'static str>,
}

impl Route {
    /// `flagged` is a mode that the model's own arguments chose. `workspace` is the session's and `cwd` the agent's.
    pub(super) fn grant(
        &self,
        wishes: &Wishes,
        flagged: Option<String>,
        workspace: &Path,
        cwd: &Path,
    ) -> Result<Grant, Failure> {
        let mut session = if wishes.plan { Level::Plan } else { wishes.access.into() };
        if session <= Level::ReadOnly && !self.is_confined() {
            return Err(self.cannot_confine(session));
        }
        if wishes.throwaway {
            return Ok(Grant { level: Level::ReadOnly, source: Source::Cap, native: None });
        }
        if wishes.capped && session == Level::Write && !is_within(cwd, workspace) {
            session = Level::Ask;
        }
        let of_model = flagged.map(|typed| self.find_mode(&typed).map_err(invalid)).transpose()?;
        let caps = wishes.capped || session <= Level::ReadOnly;
        Ok(match of_model.or(self.mode) {
            Some((name, Mode { level, native })) if !caps || level < session => {
                Grant { level, source: Source::Route, native: native.then_some(name) }
            }
            _ => Grant { level: session, source: if caps { Source::Cap } else { Source::Session }, native: None },
        })
    }

    /// Whether the route's or the model's own `permissionMode` keeps an agent from editing unasked, whatever the session.
    pub fn keeps_from_writing(&self, model: Option<&str>) -> bool {
        let id = model.filter(|id| *id != DEFAULT_MODEL).or(self.default_model.as_deref()).unwrap_or(DEFAULT_MODEL);
        let own_args = self.models.iter().find(|model| model.id == id).and_then(|model| model.args.clone());
        let flagged = own_args.and_then(|mut args| arguments::take_mode(&mut args, self.preset));
        let mode = flagged.and_then(|typed| self.find_mode(&typed).ok()).or(self.mode);
        mode.is_some_and(|(_, mode)| mode.level < Level::Write)
    }

    fn cannot_confine(&self, session: Level) -> Failure {
        let (state, step) = match session {
            Level::Plan => ("in plan mode", "Leave plan mode"),
            _ => ("read-only", "Set the session's permissions to workspace-write"),
        };
        invalid(format!("the session is {state}, and a custom command cannot be kept from writing"))
            .hint(format!("{step}, or give agents.{} the preset of its CLI.", self.name))
    }
}

impl Form {
    pub fn stance(&self, level: Level) -> &Stance {
        static AS_IT_IS: LazyLock<Stance> = LazyLock::new(Stance::default);
        let as_root = self.as_root.as_ref().filter(|_| level == Level::Full && is_root());
        as_root.or_else(|| self.levels.range(..=level).next_back().map(|(_, stance)| stance)).unwrap_or(&AS_IT_IS)
    }
}

fn is_within(folder: &Path, outer: &Path) -> bool {
    folder == outer || folder.canonicalize().ok().zip(outer.canonicalize().ok()).is_some_and(|(a, b)| a.starts_with(b))
}

fn is_root() -> bool {
    #[cfg(unix)]
    return nix::unistd::getuid().is_root();
    #[cfg(not(unix))]
    false
}
