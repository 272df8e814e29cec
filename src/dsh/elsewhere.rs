//! A child that a transport such as `acp` runs in another process, where its steps cannot be seen.

use serde::Deserialize;

use crate::actors::subagent::Begun;
use crate::delegation::dsh::{Child, LoadedChild};
use crate::delegation::{RouteName, Terms, Transport};

/// The part of its `Start` that still matters once it runs.
#[derive(Deserialize)]
pub struct StartedElsewhere {
    label: String,
    assignment: Assigned,
    transport: Transport,
}

#[derive(Deserialize)]
struct Assigned {
    terms: Terms,
    notes: Vec<String>,
}

impl StartedElsewhere {
    pub fn begun(self, parent: String, depth: u64) -> (Child, Begun) {
        let Self { label, assignment: Assigned { terms, notes }, transport } = self;
        let route = RouteName { provider: transport.name, model: "default".into() };
        let loaded = LoadedChild { last_route: Some(route.clone()), has_own_route: true, ..LoadedChild::default() };
        let begun = Begun {
            parent,
            depth,
            label: Some(label),
            continuable: false,
            is_awaited: true,
            route,
            is_external: false,
            runs_elsewhere: true,
            notes,
        };
        (Child::new(Some(terms), loaded, None), begun)
    }
}
