//! The Node binding. Values cross as JSON text, which V8 parses faster than it builds objects through Node-API.

// A test build registers no exports, so all of this would be dead code. The addon is tested from Node.
#![cfg(not(test))]

mod facts;
mod orchestrate;
pub mod overview;
mod roles;
mod settings;
mod subagent;
mod supervisor;
// After the class that it adds to.
mod doctor;

use napi::bindgen_prelude::within_runtime_if_available as in_runtime;
use napi_derive::napi;
use serde::Serialize;
use serde::de::DeserializeOwned;

fn parse<T: DeserializeOwned>(json: &str) -> napi::Result<T> {
    serde_json::from_str(json).map_err(|error| napi::Error::new(napi::Status::InvalidArg, error.to_string()))
}

fn json(value: &impl Serialize) -> napi::Result<String> {
    serde_json::to_string(value).map_err(|error| napi::Error::from_reason(error.to_string()))
}

/// One thread is enough for pipes, and spares each message a hand-over. Set any later than this, the runtime would be
/// ignored for napi's own, which has a thread per core.
#[napi_derive::module_init]
fn start_runtime() {
    dsh_supervisor::runtime::log::init();
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    if let Ok(runtime) = builder.worker_threads(1).thread_name("supervisor").enable_all().build() {
        napi::bindgen_prelude::create_custom_tokio_runtime(runtime);
    }
}

#[napi(catch_unwind)]
pub fn title(text: String) -> String {
    dsh_supervisor::history::title(&text)
}
