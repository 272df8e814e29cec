use std::io::Read;

use proptest::prelude::*;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use super::*;

const NOTICE: &str =
    r#"{"kind":"dsh-supervisor","form":"notice","summary":"Denied.","notice":"denied","textZh":"已拒绝。"}"#;
const NEW_NOTICE: &str = r#"{"kind":"plugin","plugin":"dsh-supervisor","form":"notice","summary":"Denied."}"#;
const MARKED: &str = r#"{"kind":"user","rpcId":"dsh-supervisor:charter"}"#;
const USER: &str = r#"{"kind":"user"}"#;

fn message(text: &str, source: &str) -> String {
    format!(r#"{{"id":"m","role":"user","content":[{{"type":"text","text":"{text}"}}],"source":{source}}}"#)
}

fn event(kind: &str, seq: u32, data: &str) -> String {
    format!("{{\"type\":\"{kind}\",\"seq\":{seq},\"time\":1{seq}00,\"data\":{data}}}\n")
}

fn said(seq: u32, text: &str, source: &str) -> String {
    event("user/message", seq, &message(text, source))
}

fn chartered(role: &str) -> String {
    format!(r#"{{"kind":"user","charter":{{"role":"{role}","choices":[]}}}}"#)
}

fn frame(lines: &str) -> Vec<u8> {
    compress_to_vec(lines.as_bytes(), CompressionLevel::Fastest)
}

/// A dsh home whose logs were last written an hour ago.
struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn logs(&self) -> SessionLogs {
        let example = self.0.path().join("sessions/_no-cwd/any/session.v4.jsonl.zstd");
        SessionLogs::new(&example, &self.0.path().join("state")).unwrap()
    }

    fn fact(&self, kind: FactKind, id: &str) -> Option<Value> {
        self.logs().facts.load(kind, id)
    }

    /// `header` holds the fields that differ from those of a root session in the first format.
    fn add(&self, id: &str, name: &str, header: Value, writes: &[&str]) -> PathBuf {
        let mut whole = json!({ "type": "session", "version": 0, "id": id });
        whole.as_object_mut().unwrap().extend(header.as_object().unwrap().clone());
        let header = format!("{whole}\n");
        let writes = [header.as_str()].into_iter().chain(writes.iter().copied());
        let bytes: Vec<_> = if name.ends_with("zstd") {
            writes.flat_map(frame).collect()
        } else {
            writes.flat_map(str::bytes).collect()
        };
        let path = self.0.path().join("sessions/--project--").join(id.replace(' ', "~0020")).join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        write_old(&path, &bytes);
        path
    }

    fn root_session(&self, id: &str, writes: &[&str]) -> PathBuf {
        self.add(id, "session.jsonl.zstd", json!({}), writes)
    }
}

fn write_old(path: &Path, bytes: &[u8]) {
    fs::write(path, bytes).unwrap();
    let file = File::options().write(true).open(path).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
}

/// The lines after the header.
fn body(path: &Path) -> String {
    let (bytes, mut text) = (fs::read(path).unwrap(), String::new());
    let mut rest = bytes.as_slice();
    while path.extension().unwrap() == "zstd" && !rest.is_empty() {
        ruzstd::decoding::StreamingDecoder::new(&mut rest).unwrap().read_to_string(&mut text).unwrap();
    }
    rest.read_to_string(&mut text).unwrap();
    text.split_once('\n').unwrap().1.to_owned()
}

fn files_beside(path: &Path) -> usize {
    fs::read_dir(path.parent().unwrap()).unwrap().count() - 1
}

#[test]
fn only_our_fields_change_and_the_facts_and_the_original_are_kept() {
    let lines = |notice: &str, task: &str| {
        let inserted = format!(r#"{{"inserted":[{},{}],"n":1e+21}}"#, message("Denied.", notice), message("go", task));
        let half_a_pair = r#"\ud83d \"charter\""#;
        [event("agent/inbox/spliced", 0, &inserted), said(1, half_a_pair, task) + &said(2, "Denied.", notice)]
    };
    for name in ["session.jsonl.zstd", "session.jsonl"] {
        let home = Home::new();
        let [first, second] = lines(NOTICE, r#"{"kind":"user","orchestrate":true}"#);
        let path = home.add("my session", name, json!({}), &[&first, &second]);
        let (original, modified) = (fs::read(&path).unwrap(), path.metadata().unwrap().modified().unwrap());
        for _ in 0..2 {
            home.logs().repair_session("my session").unwrap();
            assert_eq!(body(&path), lines(NEW_NOTICE, USER).concat());
            assert_eq!(fs::read(original_of(&path, original.len())).unwrap(), original);
            assert_eq!((files_beside(&path), path.metadata().unwrap().modified().unwrap()), (1, modified));
        }
        assert_eq!(home.fact(FactKind::Notice, "Denied."), Some(json!({ "kind": "denied", "textZh": "已拒绝。" })));
        assert_eq!(home.fact(FactKind::OrchestratedTask, "m"), Some(json!(true)));
    }
}

#[test]
fn opening_a_session_repairs_its_subagents_and_each_keeps_only_its_own_charter() {
    let home = Home::new();
    home.root_session("root", &[&said(0, "hi", USER)]);
    let child = |id: &str, parent: &str, own: &str| {
        let header = json!({ "origin": "subagent", "parentSession": parent, "seedLength": 1 });
        home.add(id, "session.jsonl.zstd", header, &[&said(0, "a", &chartered("inherited")), &said(1, "b", own)])
    };
    let coder = child("coder", "root", &chartered("coder"));
    let (plain, other) = (child("plain", "root", USER), child("other", "elsewhere", USER));
    home.logs().repair_session("root").unwrap();
    assert_eq!(body(&coder), said(0, "a", MARKED) + &said(1, "b", MARKED));
    assert_eq!(home.fact(FactKind::Terms, "coder"), Some(json!({ "role": "coder", "choices": [] })));
    assert_eq!(home.fact(FactKind::Terms, "plain"), None);
    assert_eq!((files_beside(&plain), files_beside(&other)), (1, 0));
}

#[test]
fn a_descriptor_of_the_first_dsh_is_brought_up_to_date_only_in_a_log_of_ours() {
    let home = Home::new();
    let descriptor = |version: u32| event("subagent/descriptor", 0, &format!(r#"{{"version":{version},"label":"2"}}"#));
    let ours = home.root_session("ours", &[&descriptor(2), &said(1, "task", &chartered("coder"))]);
    let stock = home.root_session("stock", &[&descriptor(2), &said(1, "task", USER)]);
    let marked = home.root_session("marked", &[&descriptor(2), &said(1, "task", MARKED)]);
    home.logs().sweep();
    assert!(body(&ours).starts_with(&descriptor(3)) && body(&marked) == body(&ours));
    assert!(body(&stock).starts_with(&descriptor(2)) && files_beside(&stock) == 0);
}

#[test]
fn subagent_directors_event_goes_from_any_older_format_and_sources_only_from_the_strict_ones() {
    let home = Home::new();
    let notice = said(0, "Denied.", NOTICE);
    let change = event("orchestrate/change", 1, r#"{"mode":"on"}"#);
    let path = home.add("s", "session.v3.jsonl", json!({ "version": 3 }), &[&notice, &change]);
    home.logs().sweep();
    let nothing = event("agent/inbox/spliced", 1, r#"{"target":"next-step","start":0,"inserted":[]}"#);
    assert_eq!(body(&path), notice + &nothing);
    assert_eq!(home.fact(FactKind::OldMode, "1100"), Some(json!("on")));
}

#[test]
fn a_log_that_is_not_ours_to_repair_is_not_touched() {
    let home = Home::new();
    let notice = said(0, "Denied.", NOTICE);
    let quoted = said(0, &NOTICE.replace('"', "\\\""), USER) + &event("tool/result", 1, &message("Denied.", NOTICE));
    let foreign = said(0, "x", r#"{"kind":"user","charter":"another plugin's"}"#);
    let paths = [
        home.root_session("quoted", &[&quoted]),
        home.root_session("foreign", &[&foreign]),
        home.root_session("new", &[&said(0, "Denied.", NEW_NOTICE)]),
        home.root_session("converted", &[&notice]),
        home.add("converted", "session.v4.jsonl.zstd", json!({ "version": 4 }), &[&notice]),
        home.root_session("damaged", &[&notice]),
    ];
    let mut damaged = fs::read(&paths[5]).unwrap();
    *damaged.last_mut().unwrap() ^= 1;
    write_old(&paths[5], &damaged);
    let state = || paths.each_ref().map(|path| (fs::read(path).unwrap(), files_beside(path)));
    let before = state();
    home.logs().sweep();
    for id in ["quoted", "foreign", "new", "converted", "damaged", "missing"] {
        home.logs().repair_session(id).unwrap();
    }
    assert_eq!(state(), before);
    assert!(SessionLogs::new(Path::new("/sessions/p/s/session.jsonl.zstd"), home.0.path()).is_none());
}

#[test]
fn a_sweep_reads_a_log_once_and_leaves_one_that_is_being_written() {
    let home = Home::new();
    let notice = said(0, "Denied.", NOTICE);
    let (old, busy) = (home.root_session("old", &[&notice]), home.root_session("busy", &[&notice]));
    let original = fs::read(&old).unwrap();
    fs::write(&busy, fs::read(&busy).unwrap()).unwrap();
    home.logs().sweep();
    assert_eq!((body(&old), body(&busy)), (said(0, "Denied.", NEW_NOTICE), notice.clone()));

    // Put back with its date, as from a backup, it is left to the moment when it is opened.
    let modified = old.metadata().unwrap().modified().unwrap();
    fs::write(&old, original).unwrap();
    File::options().write(true).open(&old).unwrap().set_modified(modified).unwrap();
    write_old(&busy, &fs::read(&busy).unwrap());
    home.logs().sweep();
    assert_eq!((body(&old), body(&busy)), (notice, said(0, "Denied.", NEW_NOTICE)));
    home.logs().repair_session("old").unwrap();
    assert_eq!(body(&old), said(0, "Denied.", NEW_NOTICE));
}

#[test]
fn a_log_stays_as_it_is_until_its_facts_are_stored() {
    let home = Home::new();
    let path = home.root_session("s", &[&said(0, "Denied.", NOTICE)]);
    let in_the_way = home.0.path().join("state/state.db");
    fs::create_dir_all(&in_the_way).unwrap();
    home.logs().sweep();
    assert!(home.logs().repair_session("s").unwrap_err().to_string().contains("session.jsonl.zstd"));
    assert_eq!(body(&path), said(0, "Denied.", NOTICE));

    fs::remove_dir(in_the_way).unwrap();
    home.logs().sweep();
    assert_eq!(body(&path), said(0, "Denied.", NEW_NOTICE));
}

#[test]
fn what_an_older_dsh_appends_during_a_repair_is_not_lost() {
    let home = Home::new();
    let (notice, later) = (said(0, "Denied.", NOTICE), said(1, "later", USER));
    let (path, logs) = (home.root_session("s", &[&notice]), home.logs());
    let log = logs.layout.old_log_of("s").unwrap();
    let repair = Repair::of(&log).unwrap().unwrap();
    home.root_session("s", &[&notice, &later]);
    assert_eq!(logs.apply(&log, repair).unwrap_err().kind(), io::ErrorKind::ResourceBusy);
    logs.repair_session("s").unwrap();
    assert_eq!(body(&path), said(0, "Denied.", NEW_NOTICE) + &later);
}

#[test]
fn several_hosts_repair_the_same_logs_at_once() {
    let home = Home::new();
    let ids = ["a", "b", "c", "d"];
    let paths = ids.map(|id| home.root_session(id, &[&said(0, "Denied.", NOTICE)]));
    std::thread::scope(|scope| {
        scope.spawn(|| home.logs().sweep());
        for _ in 0..3 {
            scope.spawn(|| ids.map(|id| home.logs().repair_session(id).unwrap()));
        }
    });
    for path in paths {
        assert_eq!((body(&path), files_beside(&path)), (said(0, "Denied.", NEW_NOTICE), 1));
    }
}

#[test]
fn a_notice_in_the_whole_blocks_of_a_torn_frame_is_repaired() {
    let home = Home::new();
    let long: String = (0..40_000).map(|n| format!("{n} ")).collect();
    let path = home.root_session("s", &[&(said(0, "Denied.", NOTICE) + &said(1, &long, USER))]);
    let bytes = fs::read(&path).unwrap();
    write_old(&path, &bytes[..bytes.len() - 100]);
    home.logs().sweep();
    assert_eq!(body(&path), said(0, "Denied.", NEW_NOTICE));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_torn_end_is_left_for_dsh_and_hides_no_earlier_line(compressed: bool, cut: prop::sample::Index) {
        let stored = |lines: &str| if compressed { frame(lines) } else { lines.as_bytes().to_vec() };
        let last = stored(&said(1, "the last write", USER));
        let torn = &last[..cut.index(last.len())];
        let edit = |lines: &[u8]| (lines == b"old\n").then(|| b"new\n".to_vec());
        let rewritten = frames::rewrite(&[&stored("old\n"), torn].concat(), compressed, edit);
        prop_assert_eq!(rewritten, Some([&stored("new\n"), torn].concat()));
    }
}
