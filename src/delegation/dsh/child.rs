//! A subagent that dsh has loaded, whichever tool started it. dsh forgets all about a child between two messages.

use std::path::Path;

use serde::Deserialize;
use ts_rs::TS;

use crate::common::access::{Access, ToolFilter};
use crate::common::schema::Schema;
use crate::common::turn::TurnSettings;
use crate::delegation::rights::narrowed;
use crate::delegation::{Ceiling, Refusal, RouteName, Terms};
use crate::roles::Choice;

/// What dsh knows of a child as it loads it.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts", optional_fields = nullable)]
pub struct LoadedChild {
    /// The route of its latest request. Absent if its log holds no message.
    pub last_route: Option<RouteName>,
    /// Whoever started it chose a route other than the parent's.
    pub has_own_route: bool,
    /// Its log says that it has terms.
    pub is_marked: bool,
    /// If they are not in the store: those that it is being started with, or those that version 0.1.0 put in its log.
    pub terms: Option<Terms>,
    /// The filter that binds its parent.
    pub parent_filter: Option<ToolFilter>,
}

/// What another tool gave the child that it started.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts", optional_fields = nullable)]
pub struct Origin {
    pub persona: Option<String>,
    /// The parameters of dsh's tool for structured output, if the child has that.
    #[ts(type = "object", optional)]
    pub schema: Option<Schema>,
    pub tool_filter: Option<ToolFilter>,
}

#[derive(Debug, Clone, Copy, Deserialize, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct SessionMode {
    pub access: Access,
    pub plan: bool,
}

/// The most access that a session leaves to those beneath it. `above` holds it and each of its ancestors: dsh passes
/// the access on only as it starts a child, and plan mode not at all.
pub fn least_access(above: &[SessionMode]) -> Access {
    let each = above.iter().map(|mode| if mode.plan { Access::ReadOnly } else { mode.access });
    each.min().unwrap_or(Access::DangerFullAccess)
}

/// For one of dsh's own models whose caller works in a worktree.
pub fn folder_hint(callers: &Path) -> String {
    format!("Your caller works in {}, a copy of your working directory. Read the files there.", callers.display())
}

#[derive(Debug, Clone, Default)]
pub struct Child {
    /// Absent for a child that runs as dsh alone would run it.
    pub terms: Option<Terms>,
    /// Which of the terms' choices it runs on.
    pub choice: usize,
    /// It had terms, which cannot be read any more.
    pub is_lost: bool,
    /// One of dsh's own models has been asked to repair its answer.
    pub is_repairing: bool,
    /// Whether a route that is not in its terms gets no more than the session.
    is_capped: bool,
    parent: Ceiling,
}

impl Child {
    pub fn new(stored: Option<Terms>, loaded: LoadedChild, parent: Option<&Self>) -> Self {
        let mut terms = stored.or(loaded.terms);
        let is_lost = terms.is_none() && loaded.is_marked;
        let rights = Ceiling { access: Access::DangerFullAccess, tool_filter: loaded.parent_filter };
        if rights.tool_filter.is_some() && !is_lost {
            terms.get_or_insert_default().inherit(&rights);
        }
        if let Some(above) = parent.and_then(Self::role_access).filter(|_| !is_lost) {
            let terms = terms.get_or_insert_default();
            terms.access = Some(above.within(terms.access));
        }
        let choices = terms.as_ref().map_or(&[][..], |terms| &terms.choices);
        let choice = choices.iter().position(|choice| Some(RouteName::from(choice)) == loaded.last_route).unwrap_or(0);
        // A route that another tool chose may come from a model's arguments. dsh passes on the parent's first route.
        let first_is_capped =
            |parent: &Self| parent.terms.iter().any(|it| it.choices.first().is_some_and(|it| it.capped));
        let is_capped = loaded.has_own_route
            || terms.as_ref().is_some_and(|terms| terms.tool_filter.is_some())
            || parent.is_some_and(|parent| parent.is_capped() || first_is_capped(parent));
        Self { terms, choice, is_lost, is_repairing: false, is_capped, parent: rights }
    }

    pub fn route(&self) -> Option<&Choice> {
        self.terms.as_ref()?.choices.get(self.choice)
    }

    pub fn is_capped(&self) -> bool {
        self.route().map_or(self.is_capped, |route| route.capped)
    }

    /// Gives the default route to a child that has none.
    pub fn take_route(&mut self, route: Choice) {
        let terms = self.terms.get_or_insert_default();
        terms.choices = vec![route];
        terms.inherit(&self.parent);
    }

    /// A child whose terms are lost would run without its filter, its cap and its budget.
    pub fn check(&self) -> Result<(), Refusal> {
        if self.is_lost { Err(Refusal::TermsLost) } else { Ok(()) }
    }

    /// The most access that its role and those above it leave it.
    pub fn role_access(&self) -> Option<Access> {
        if self.is_lost { Some(Access::ReadOnly) } else { self.terms.as_ref()?.access }
    }

    /// The filter that binds it, and so its own subagents.
    pub fn tool_filter(&self, origin: &Origin) -> Option<ToolFilter> {
        match &self.terms {
            _ if self.is_lost => Some(ToolFilter { allow: Some(Vec::new()), deny: None }),
            // dsh's own filter is then a copy of the role's without the CLIs' tool names, so it adds nothing.
            Some(Terms { role: Some(_), tool_filter: Some(filter), .. }) => Some(filter.clone()),
            terms => narrowed(origin.tool_filter.as_ref(), terms.as_ref().and_then(|terms| terms.tool_filter.as_ref())),
        }
    }

    /// What it asks of an agent CLI, but for the model, the effort and the access.
    pub fn settings(&self, origin: Origin) -> Result<TurnSettings, Refusal> {
        self.check()?;
        let tool_filter = self.tool_filter(&origin);
        let persona = self.terms.as_ref().and_then(|terms| terms.persona.clone()).or(origin.persona);
        Ok(TurnSettings {
            capped: self.is_capped(),
            role_access: self.role_access(),
            schema: self.schema().cloned().or(origin.schema),
            persona,
            tool_filter,
            ..TurnSettings::default()
        })
    }

    pub fn schema(&self) -> Option<&Schema> {
        self.terms.as_ref()?.schema.as_ref()
    }

    pub fn has_fallback(&self) -> bool {
        self.terms.as_ref().is_some_and(|terms| self.choice + 1 < terms.choices.len())
    }
}
