//! A route's launch for one turn, kept so that a follow-up need not work it out again.

use std::path::PathBuf;
use std::sync::Arc;

use crate::common::failure::Failure;
use crate::common::turn::{Leading, Purpose, TurnRequest, TurnSettings, workspace};
use crate::config::{Launch, Route};
use crate::runtime::aside;

/// A launch, with what it was made from.
pub struct PreparedLaunch {
    pub route: Arc<Route>,
    pub cwd: PathBuf,
    pub settings: TurnSettings,
    pub launch: Launch,
}

impl PreparedLaunch {
    pub fn new(route: &Arc<Route>, cwd: PathBuf, settings: TurnSettings) -> Result<Arc<Self>, Failure> {
        Ok(Arc::new(Self {
            launch: aside(|| route.launch_anywhere(&cwd, &settings))?,
            route: Arc::clone(route),
            cwd,
            settings,
        }))
    }

    /// Gives `last` again if nothing has changed, so that a follow-up reads no file.
    pub fn of(
        request: &TurnRequest,
        leading: Option<Leading>,
        route: &Arc<Route>,
        last: Option<&Arc<Self>>,
    ) -> Result<Arc<Self>, Failure> {
        let cwd = workspace(request.cwd.as_deref())?;
        let throwaway = request.purpose == Purpose::Summary;
        let settings = TurnSettings { throwaway, leading: leading.filter(|_| !throwaway), ..request.settings.clone() };
        match last.filter(|last| Arc::ptr_eq(&last.route, route) && last.cwd == cwd && last.settings == settings) {
            Some(last) => Ok(Arc::clone(last)),
            None => Self::new(route, cwd, settings),
        }
    }

    /// Whether one process can serve both.
    pub fn shares_process_with(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (self.launch.command == other.launch.command
                && self.launch.setup == other.launch.setup
                && self.route.machine() == other.route.machine())
    }

    /// A conversation on another machine stays open there between turns, whatever its CLI does.
    pub fn is_resident(&self) -> bool {
        self.launch.setup.wire.is_resident() || self.route.machine().is_some()
    }
}
