//! What is known of each route's account. It outlasts the host, so that a limit is not forgotten at a restart.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;

use super::{Store, key};
use crate::common::quota::{Quota, UsageLimit};
use crate::common::reason::Reason;
use crate::runtime::aside;

/// Each route's is read from the disk once.
pub struct Quotas {
    store: Mutex<Arc<Store>>,
    by_route: Mutex<HashMap<String, Quota>>,
}

impl Quotas {
    pub fn new(store: Arc<Store>) -> Self {
        Self { store: Mutex::new(store), by_route: Mutex::default() }
    }

    /// To be called before the first turn.
    pub fn keep_in(&self, store: Arc<Store>) {
        *self.store.lock() = store;
    }

    pub async fn flush(&self) {
        self.store().flush().await;
    }

    fn store(&self) -> Arc<Store> {
        Arc::clone(&self.store.lock())
    }

    pub fn get(&self, route: &str) -> Quota {
        self.with(route, |quota| quota.clone()).at(Timestamp::now().as_second())
    }

    pub fn is_limited(&self, route: &str) -> bool {
        self.get(route).limited_until.is_some()
    }

    pub fn report(&self, route: &str, limits: Vec<UsageLimit>) {
        self.change(route, |quota| quota.report(limits));
    }

    pub fn refused(&self, route: &str, reason: Option<Reason>) {
        self.change(route, |quota| quota.refused(reason, Timestamp::now().as_second()));
    }

    pub fn answered(&self, route: &str) {
        self.change(route, Quota::answered);
    }

    fn change(&self, route: &str, change: impl FnOnce(&mut Quota)) {
        self.with(route, |quota| {
            let before = quota.clone();
            change(quota);
            if *quota != before {
                self.store().save(key(&["quota", route]), quota);
            }
        });
    }

    fn with<T>(&self, route: &str, apply: impl FnOnce(&mut Quota) -> T) -> T {
        if let Some(known) = self.by_route.lock().get_mut(route) {
            return apply(known);
        }
        let stored = aside(|| self.store().load(key(&["quota", route]))).unwrap_or_default();
        apply(self.by_route.lock().entry(route.to_owned()).or_insert(Quota { route: route.to_owned(), ..stored }))
    }
}
