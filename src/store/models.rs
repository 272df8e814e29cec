//! The models that each route's agent reported when it last ran.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Store, key};
use crate::common::events::ReportedModel;
use crate::runtime::aside;

/// Each list is read from the disk once.
pub struct ModelLists {
    store: Arc<Store>,
    by_route: Mutex<HashMap<String, Vec<ReportedModel>>>,
}

impl ModelLists {
    pub fn new(store: Arc<Store>) -> Self {
        Self { store, by_route: Mutex::default() }
    }

    pub fn get(&self, route: &str) -> Vec<ReportedModel> {
        if let Some(known) = self.by_route.lock().get(route) {
            return known.clone();
        }
        let stored = aside(|| self.store.load(key(&["models", route]))).unwrap_or_default();
        self.by_route.lock().entry(route.to_owned()).or_insert(stored).clone()
    }

    /// True if that changed the list.
    pub fn set(&self, route: &str, models: Vec<ReportedModel>) -> bool {
        let is_new = self.get(route) != models;
        if is_new {
            self.store.save(key(&["models", route]), &models);
            self.by_route.lock().insert(route.to_owned(), models);
        }
        is_new
    }
}
