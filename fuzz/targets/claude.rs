#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    dsh_supervisor_fuzz::claude(bytes);
});
