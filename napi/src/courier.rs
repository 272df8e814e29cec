//! Brings a turn's output to JavaScript. A promise from here would cost a threadsafe function for each batch.

use std::sync::Arc;

use napi::Status;
use napi::bindgen_prelude::{FnArgs, spawn};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use serde::Serialize;

/// Takes a ticket and its value as JSON. It is weak, so that it never keeps Node alive.
#[napi]
pub type Deliver = ThreadsafeFunction<FnArgs<(u32, String)>, (), FnArgs<(u32, String)>, Status, false, true>;

#[derive(Clone)]
pub struct Courier(pub Arc<Deliver>);

impl Courier {
    pub fn send(&self, ticket: u32, value: impl Future<Output: Serialize> + Send + 'static) {
        let deliver = Arc::clone(&self.0);
        spawn(async move {
            let json = serde_json::to_string(&value.await).expect("a turn's output has only string keys");
            deliver.call((ticket, json).into(), ThreadsafeFunctionCallMode::NonBlocking);
        });
    }
}
