//! The routes that can take one turn, and which of them have been tried.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::actors::shared::Key;
use crate::common::access::Rights;
use crate::common::turn::{Pick, Purpose, TurnRequest};
use crate::config::Routes;

/// A turn on its way from one agent to the next is in neither's queue. So what the session is told is also noted here,
/// where the next agent reads it.
pub struct Transit(Mutex<Orders>);

#[derive(Clone)]
pub struct Orders {
    /// The agent that has the turn, or is about to.
    pub holder: Key,
    pub is_cancelled: bool,
    pub rights: Option<Rights>,
}

impl Orders {
    pub fn cancel(&mut self) {
        self.is_cancelled = true;
    }
}

impl Transit {
    pub fn orders(&self) -> Orders {
        self.0.lock().clone()
    }

    pub fn change(&self, change: impl FnOnce(&mut Orders)) {
        change(&mut self.0.lock());
    }
}

#[derive(Clone)]
pub struct Candidate {
    pub route: String,
    /// The model that its entry names.
    pub model: Option<String>,
    /// What it runs in place of. For the request's own route and its role's fallbacks, that is itself.
    pub pick: Pick,
    is_tried: bool,
}

impl Candidate {
    pub fn is_held_to_pick(&self) -> bool {
        self.route != self.pick.route
    }
}

pub struct Failover {
    /// The request's own route is the first.
    candidates: Vec<Candidate>,
    /// Absent until the agent of the request's own route has decided who begins.
    current: Option<usize>,
    /// The turn belongs to the current candidate, and waits for the process of the last one to be gone.
    pub is_leaving: bool,
    /// An agent has had the turn whose output does not show its tools.
    pub hides_tools: bool,
    pub transit: Arc<Transit>,
}

impl Failover {
    /// `None` where no other route could take the turn.
    pub fn of(request: &TurnRequest, key: &Key, routes: &Routes) -> Option<Self> {
        if request.settings.picked.is_some()
            || request.purpose == Purpose::Commands
            || (request.fallback.is_empty() && routes.fallbacks_of(&request.route).is_empty())
        {
            return None;
        }
        let own = (request.route.clone(), request.settings.model.clone());
        let of_role = request.fallback.iter().map(|(route, model)| (route.clone(), Some(model.clone())));
        let mut candidates = Vec::new();
        for (route, model) in [own].into_iter().chain(of_role) {
            let pick = Pick { route: route.clone(), model: model.clone(), effort: request.settings.effort.clone() };
            let fallbacks = routes.fallbacks_of(&route);
            for (route, model) in [(route.clone(), model)].into_iter().chain(fallbacks) {
                candidates.push(Candidate { route, model, pick: pick.clone(), is_tried: false });
            }
        }
        let transit = Arc::new(Transit(Mutex::new(Orders { holder: key.clone(), is_cancelled: false, rights: None })));
        Some(Self { candidates, current: None, is_leaving: false, hides_tools: false, transit })
    }

    pub fn has_begun(&self) -> bool {
        self.current.is_some()
    }

    pub fn home(&self) -> &str {
        &self.candidates[0].route
    }

    pub fn is_at_home(&self) -> bool {
        self.current.unwrap_or(0) == 0
    }

    pub fn routes(&self) -> impl Iterator<Item = &str> {
        self.candidates.iter().map(|candidate| candidate.route.as_str())
    }

    /// Whether the route of the current candidate has had this turn before, on another model.
    pub fn is_second_visit(&self) -> bool {
        let route = &self.candidates[self.current.unwrap_or(0)].route;
        self.candidates.iter().filter(|it| it.is_tried && it.route == *route).count() > 1
    }

    /// Whether a failure here would be taken up by another route. A compaction is only for the agent that has the session.
    pub fn has_next(&self, purpose: Purpose) -> bool {
        purpose != Purpose::Compact && self.candidates.iter().any(|candidate| !candidate.is_tried)
    }

    /// Takes the next candidate. Each gets one try, and those known to be limited come last, since that may be over.
    pub fn advance(&mut self, preferred: Option<&str>, is_limited: impl Fn(&str) -> bool) -> Option<Candidate> {
        let untried = self.candidates.iter_mut().enumerate().filter(|(_, candidate)| !candidate.is_tried);
        let (index, next) = untried.min_by_key(|(_, it)| {
            let is_limited = is_limited(&it.route);
            (is_limited, is_limited || preferred != Some(&it.route))
        })?;
        (self.current, next.is_tried) = (Some(index), true);
        Some(next.clone())
    }
}
