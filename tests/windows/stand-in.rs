//! An agent for the Windows tests, where there is no shell to script one in. It prints its arguments as JSON, or
//! does what the last one says.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::Duration;

fn main() -> std::io::Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let start = |word: &str| Command::new(std::env::current_exe()?).arg(word).stdout(Stdio::null()).spawn();
    match args.last().map_or("", String::as_str) {
        word @ ("spawn" | "spawn-and-stay") => {
            start("stay")?;
            start("orphan")?.wait()?;
            while std::fs::read_dir("locked")?.count() < 2 {
                std::thread::sleep(Duration::from_millis(10));
            }
            if word == "spawn-and-stay" {
                stay()?;
            }
            println!("spawned");
        }
        "orphan" => drop(start("stay")?),
        "stay" => stay()?,
        "environment" => println!("{}", serde_json::to_string(&std::env::vars().collect::<Vec<_>>())?),
        "read" => print!("{}", std::fs::read_to_string(&args[0])?),
        _ => println!("{}", serde_json::to_string(&args)?),
    }
    Ok(())
}

/// The lock is held for as long as the process lives.
fn stay() -> std::io::Result<()> {
    let name = std::process::id().to_string();
    let file = File::create(&name)?;
    file.lock()?;
    File::create(format!("locked/{name}"))?;
    std::thread::sleep(Duration::from_secs(300));
    Ok(())
}
