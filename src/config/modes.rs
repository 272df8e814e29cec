//! Finds a route's `permissionMode`, and how its CLI is set for a level of permission.

use std::path::Path;
use std::sync::LazyLock;

use super::preset::{Form, LevelSetup};
use super::route::{DEFAULT_MODEL, Route};
use super::{arguments, invalid};
use crate::common::failure::Failure;
use crate::common::turn::TurnSettings;
use crate::permissions::{Grant, Level, Mode};

impl Route {
    /// `flagged` is a mode that the model's own arguments chose. `workspace` is the session's and `cwd` the agent's.
    pub(super) fn grant(
        &self,
        settings: &TurnSettings,
        flagged: Option<String>,
        workspace: &Path,
        cwd: &Path,
    ) -> Result<Grant, Failure> {
        let flagged = flagged.filter(|_| !settings.throwaway);
        let of_model = flagged.map(|typed| self.find_mode(&typed).map_err(invalid)).transpose()?;
        self.hold_to_picked(Grant::new(settings, of_model.or(self.mode), workspace, cwd), settings, workspace, cwd)
    }

    /// Whether the route's or the model's own `permissionMode` keeps an agent from editing unasked, whatever the session.
    pub fn keeps_from_writing(&self, model: Option<&str>) -> bool {
        self.mode_of(model).is_some_and(|(_, mode)| mode.level < Level::Write)
    }

    /// The model's own `permissionMode`, or else the route's.
    pub(super) fn mode_of(&self, model: Option<&str>) -> Option<(&'static str, Mode)> {
        let id = model.filter(|id| *id != DEFAULT_MODEL).or(self.default_model.as_deref()).unwrap_or(DEFAULT_MODEL);
        let own_args = self.models.iter().find(|model| model.id == id).and_then(|model| model.args.clone());
        let flagged = own_args.and_then(|mut args| arguments::take_mode(&mut args, self.preset));
        flagged.and_then(|typed| self.find_mode(&typed).ok()).or(self.mode)
    }
}

impl Form {
    pub fn level_setup(&self, level: Level) -> &LevelSetup {
        static AS_IT_IS: LazyLock<LevelSetup> = LazyLock::new(LevelSetup::default);
        let as_root = self.as_root.as_ref().filter(|_| level == Level::Full && is_root());
        as_root
            .or_else(|| self.levels.range(..=level).next_back().map(|(_, level_setup)| level_setup))
            .unwrap_or(&AS_IT_IS)
    }
}

fn is_root() -> bool {
    #[cfg(unix)]
    return nix::unistd::getuid().is_root();
    #[cfg(not(unix))]
    false
}
