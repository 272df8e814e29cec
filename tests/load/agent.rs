//! A scripted ACP agent for load tests, light enough to start thousands of times.
//!
//! The last line of a prompt is `ACT NAME`, and the reply starts with `<NAME>`. Each name that it is asked is appended to
//! the file in the first argument. After `logout` the process refuses every prompt, and after `huge` the session does.

use std::io::{BufRead, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// A background child, one in a new session, a double-forked one, and one that ignores SIGTERM.
const DESCENDANTS: &str =
    "sleep 600 & setsid sleep 600 & (setsid sh -c 'sleep 600 &' &); (trap '' TERM; exec sleep 600) &";

static SESSION: OnceLock<String> = OnceLock::new();

fn main() -> Outcome<()> {
    let ledger = std::env::args().nth(1).ok_or("no ledger")?;
    let too_long = |session: &Value| PathBuf::from(format!("{ledger}-{}", session.as_str().unwrap_or_default()));
    let mut ledger = std::fs::OpenOptions::new().create(true).append(true).open(&ledger)?;
    let mut is_logged_out = false;
    let (sender, input) = mpsc::channel::<Value>();
    std::thread::spawn(move || {
        std::io::stdin()
            .lock()
            .lines()
            .map_while(|line| serde_json::from_str(&line.ok()?).ok())
            .try_for_each(|message| sender.send(message))
    });
    for request in &input {
        let result = match request["method"].as_str() {
            Some("initialize") => json!({ "protocolVersion": 1, "agentCapabilities": { "loadSession": true } }),
            Some("session/new") => json!({ "sessionId": SESSION.get_or_init(|| uuid::Uuid::new_v4().to_string()) }),
            Some("session/load") => {
                SESSION.get_or_init(|| request["params"]["sessionId"].as_str().unwrap_or_default().to_owned());
                json!({})
            }
            Some("session/prompt") => {
                let text = request["params"]["prompt"][0]["text"].as_str().ok_or("no text")?;
                let (act, name) = text.lines().last().and_then(|line| line.split_once(' ')).ok_or("no act")?;
                ledger.write_all(format!("{name}\n").as_bytes())?;
                let too_long = too_long(&request["params"]["sessionId"]);
                is_logged_out |= act == "logout";
                if act == "huge" {
                    std::fs::write(&too_long, "")?;
                }
                if is_logged_out || too_long.exists() {
                    let error = json!({ "code": if is_logged_out { 401 } else { 413 }, "message": "no" });
                    write(format!("{}\n", json!({ "jsonrpc": "2.0", "id": request["id"], "error": error })))?;
                    continue;
                }
                json!({ "stopReason": perform(act, name, &input)? })
            }
            _ => continue,
        };
        write(format!("{}\n", json!({ "jsonrpc": "2.0", "id": request["id"], "result": result })))?;
    }
    Ok(())
}

fn perform(act: &str, name: &str, input: &Receiver<Value>) -> Outcome<&'static str> {
    if act == "spawn" {
        Command::new("sh").args(["-c", DESCENDANTS]).stdin(Stdio::null()).status()?;
    }
    write(delta(&format!("<{name}>")))?;
    match act {
        "crash" => std::process::exit(3),
        "slow" if input.recv_timeout(Duration::from_millis(100)).is_ok() => return Ok("cancelled"),
        "wait" => std::thread::sleep(Duration::from_millis(300)),
        "late" => {
            std::thread::sleep(Duration::from_millis(50));
            write(delta(&format!("<{name}>")))?;
        }
        "garbage" => {
            write(b"Welcome!\n\n{\"cut\":\n\xff\xfe\0\n[1]\n{\"method\":\"new/thing\"}\n")?;
            std::io::stderr().write_all(&[b'e'; 100_000])?;
        }
        // `flood:N` sends N MiB of full stops.
        _ if act.starts_with("flood:") => {
            let block = delta(&".".repeat(1024)).repeat(64);
            for _ in 0..act["flood:".len()..].parse::<usize>()? * 16 {
                if input.try_recv().is_ok() {
                    return Ok("cancelled");
                }
                write(&block)?;
            }
        }
        _ => {}
    }
    Ok("end_turn")
}

fn delta(text: &str) -> String {
    let update = json!({ "sessionUpdate": "agent_message_chunk", "content": { "type": "text", "text": text } });
    format!(
        "{}\n",
        json!({ "jsonrpc": "2.0", "method": "session/update", "params": { "sessionId": SESSION.get(), "update": update } })
    )
}

fn write(bytes: impl AsRef<[u8]>) -> std::io::Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(bytes.as_ref())?;
    stdout.flush()
}
