//! How data crosses to and from JavaScript.

use std::borrow::Cow;
use std::ops::Deref;

use napi::bindgen_prelude::{
    FromNapiValue, Function, JsObjectValue, JsValuesTupleIntoVec, Object, ToNapiValue, Unknown,
};
use napi::{Env, Error, JsValue, Result, Status, sys};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A plain value on the JavaScript side, declared there as the generated type of the same name as `T`.
///
/// It crosses as JSON text, which V8 reads and writes faster than it builds objects through Node-API.
pub struct Json<T>(pub T);

impl<T> Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: DeserializeOwned> FromNapiValue for Json<T> {
    unsafe fn from_napi_value(env: sys::napi_env, value: sys::napi_value) -> Result<Self> {
        // SAFETY: the caller vouches for `env` and `value`.
        let value = unsafe { Unknown::from_raw_unchecked(env, value) };
        let text: Option<String> = call_json(env, "stringify", value)?;
        let parsed = serde_json::from_str(&well_formed(text.as_deref().unwrap_or("null")));
        parsed.map(Self).map_err(|error| Error::new(Status::InvalidArg, error.to_string()))
    }
}

impl<T: Serialize> ToNapiValue for Json<T> {
    unsafe fn to_napi_value(env: sys::napi_env, value: Self) -> Result<sys::napi_value> {
        let text = serde_json::to_string(&value.0).map_err(|error| Error::from_reason(error.to_string()))?;
        call_json::<_, Unknown>(env, "parse", text).map(|parsed| parsed.raw())
    }
}

fn call_json<In: JsValuesTupleIntoVec, Out: FromNapiValue>(
    env: sys::napi_env,
    name: &str,
    argument: In,
) -> Result<Out> {
    let json: Object = Env::from_raw(env).get_global()?.get_named_property_unchecked("JSON")?;
    json.get_named_property_unchecked::<Function<In, Out>>(name)?.call(argument)
}

/// Replaces the halves of surrogate pairs, as a string that was cut inside a character has them. They are no Unicode, so
/// the whole value would be refused. `JSON.stringify` escapes only those halves that stand alone.
fn well_formed(json: &str) -> Cow<'_, str> {
    if !json.contains("\\ud") {
        return json.into();
    }
    let mend = |part: &str| {
        let mut pieces = part.split("\\ud");
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |mended, piece| mended + "\u{fffd}" + piece.get(3..).unwrap_or_default())
    };
    // An escaped backslash may be followed by the letters `ud`.
    json.split("\\\\").map(mend).collect::<Vec<_>>().join("\\\\").into()
}
