fn main() {
    napi_build::setup();
    // `#[napi]` describes each export in a file there, from which `scripts/declarations.mjs` writes the TypeScript.
    println!("cargo::rustc-env=NAPI_TYPE_DEF_TMP_FOLDER={}", std::env::var("OUT_DIR").expect("cargo sets OUT_DIR"));
}
