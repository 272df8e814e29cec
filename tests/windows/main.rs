//! The Job object and `.cmd` shims. On Linux, `scripts/cross.sh` runs these under Wine.
#![cfg(windows)]

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{self, Child, Stdio};
use std::time::{Duration, Instant};

use dsh_supervisor::process::{Command, FILES_DIR, Keeper, Spawner};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::AsyncReadExt;

const HOSTILE: &str = "first %PATH% & echo \"pwned\" > x\nsecond ^ !a! | 中文 C:\\dir\\";

/// A folder on the PATH, in which `agent.cmd` is an npm shim whose `node.exe` is the stand-in.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::with_prefix("with space ").expect("a folder"));
        let stand_in = Path::new(env!("CARGO_BIN_EXE_dsh-supervisor")).with_file_name("examples").join("stand-in.exe");
        fs::copy(stand_in, folder.join("node.exe")).expect("the example is built");
        fs::write(folder.join("agent.cmd"), include_str!("npm-shim.cmd")).expect("it is writable");
        fs::write(folder.join("agent"), "#!/bin/sh\n").expect("it is writable");
        fs::create_dir(folder.join("locked")).expect("it is writable");
        folder
    }

    fn join(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn start(&self, route: &Value, args: &[&str]) -> Child {
        fs::write(self.join("agents.yml"), json!({ "agents": { "route": route } }).to_string())
            .expect("it is writable");
        let path = format!("{};{}", self.0.path().display(), std::env::var("PATH").expect("a PATH"));
        let mut host = process::Command::new(env!("CARGO_BIN_EXE_dsh-supervisor"));
        host.args([args[0], "--config", "agents.yml", "route"]).args(&args[1..]).env("Path", path).current_dir(&self.0);
        host.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("it starts")
    }

    /// The exit code, and stdout with stderr.
    fn run(&self, route: &Value, prompt: &str) -> (i32, String) {
        finish(self.start(route, &["run", prompt]))
    }

    /// For each process that has ever stayed, whether it still does.
    fn staying(&self) -> Vec<bool> {
        let names = fs::read_dir(self.join("locked")).expect("it exists").flatten().map(|entry| entry.file_name());
        names.map(|name| File::open(self.0.path().join(name)).expect("it exists").try_lock().is_err()).collect()
    }

    fn command(&self, args: &[&str]) -> Command {
        let args = args.iter().map(|arg| (*arg).to_owned()).collect();
        let (program, env) = (self.join("node.exe").display().to_string(), std::env::vars().collect());
        Command { program, args, env, cwd: self.0.path().into(), ..Command::default() }
    }
}

fn finish(host: Child) -> (i32, String) {
    let output = host.wait_with_output().expect("it ends");
    (output.status.code().expect("a code"), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

fn until(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never came true");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn two_turns_share_one_process() {
    let folder = Folder::new();
    let host = folder.start(&json!({ "preset": "demo" }), &["chat"]);
    host.stdin.as_ref().unwrap().write_all(b"one\r\ntwo\r\n").unwrap();
    let (code, text) = finish(host);
    assert!(
        code == 0 && text.contains("\"one\". This is message 1") && text.contains("\"two\". This is message 2"),
        "{text}"
    );
}

#[test]
fn text_and_flags_pass_a_shim_intact_with_or_without_cmd() {
    let folder = Folder::new();
    for command in [json!(["agent"]), json!(["AGENT.CMD"]), json!(["cmd", "/d", "/C", "agent"])] {
        let (code, text) = folder.run(&json!({ "command": command, "extraArgs": ["--flag=a b", "", "\\\""] }), HOSTILE);
        assert_eq!(code, 0, "{text}");
        let args: Vec<String> = serde_json::from_str(&text).unwrap();
        assert!(args[0].ends_with("node_modules\\agent\\cli.js"));
        assert_eq!(args[1..], ["--flag=a b", "", "\\\"", HOSTILE]);
    }
}

#[test]
fn what_really_needs_cmd_gets_only_plain_text() {
    let folder = Folder::new();
    fs::write(folder.join("own.bat"), "@echo off\r\ncd .\r\n\"%~dp0node.exe\" %*\r\n").unwrap();
    for command in
        [json!(["own"]), json!(["cmd", "/c", "cd . && node.exe"]), json!(["cmd", "/c", "cd", ".", "&&", "node.exe"])]
    {
        let route = json!({ "command": command });
        let (code, text) = folder.run(&route, "plain (words)");
        assert_eq!((code, text.trim()), (0, r#"["plain (words)"]"#), "{command}");
        let (code, text) = folder.run(&route, HOSTILE);
        assert!(code == 2 && text.contains("promptVia: stdin"), "{text}");
    }
}

#[test]
fn a_prompt_that_quoting_makes_too_long_names_the_limit() {
    let folder = Folder::new();
    let host = folder.start(&json!({ "command": ["agent"] }), &["run"]);
    host.stdin.as_ref().unwrap().write_all(&[b'"'; 20_000]).unwrap();
    let (code, text) = finish(host);
    assert!(code == 1 && text.contains("limit of 32766 characters"), "{text}");
}

#[test]
fn a_variable_replaces_the_hosts_whatever_its_case() {
    let (_, text) =
        Folder::new().run(&json!({ "command": ["./node.exe"], "env": { "path": "C:\\own" } }), "environment");
    let variables: Vec<(String, String)> = serde_json::from_str(&text).unwrap();
    let paths: Vec<_> = variables.iter().filter(|(name, _)| name.eq_ignore_ascii_case("PATH")).collect();
    assert!(paths.len() == 1 && paths[0].1 == "C:\\own", "{paths:?}");
}

#[test]
fn nothing_survives_a_terminated_host() {
    let folder = Folder::new();
    let mut host = folder.start(&json!({ "command": ["agent"] }), &["run", "spawn-and-stay"]);
    until(|| folder.staying() == [true; 3]);
    host.kill().and_then(|()| host.wait()).unwrap();
    until(|| folder.staying() == [false; 3]);
}

#[test]
fn nothing_survives_the_agent() {
    let folder = Folder::new();
    let host = folder.start(&json!({ "command": ["agent"] }), &["chat"]);
    host.stdin.as_ref().unwrap().write_all(b"spawn\n").unwrap();
    until(|| folder.staying() == [false; 2]);
    assert_eq!(finish(host), (0, "spawned\n".into()));
}

#[tokio::test]
async fn a_tree_is_counted_and_ends_after_its_grace() {
    let (folder, keeper) = (Folder::new(), Keeper::new(PathBuf::new()));
    let spawned = keeper.spawn(&folder.command(&["spawn-and-stay"])).unwrap();
    until(|| folder.staying() == [true; 3]);
    let census = || keeper.census(std::slice::from_ref(&spawned.tree)).remove(0);
    until(|| census().len() == 3);
    assert_eq!(census().iter().filter(|member| member.from_tool).count(), 1, "only the orphan");
    spawned.tree.terminate();
    spawned.gone.await;
    until(|| folder.staying() == [false; 3]);
}

#[tokio::test]
async fn files_can_be_read_and_go_with_the_tree() {
    let folder = Folder::new();
    let path = format!("{FILES_DIR}/note");
    let output = async |args: &[&str]| {
        let command = Command { files: vec![("note".into(), "private".into())], ..folder.command(args) };
        let (mut spawned, mut text) = (Keeper::new(PathBuf::new()).spawn(&command).unwrap(), String::new());
        spawned.stdout.read_to_string(&mut text).await.unwrap();
        spawned.gone.await;
        text
    };
    assert_eq!(output(&[&path, "read"]).await, "private");
    let [used]: [PathBuf; 1] = serde_json::from_str(&output(&[&path]).await).unwrap();
    assert!(!used.parent().unwrap().exists());
}
