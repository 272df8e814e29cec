//! The keeper, with real processes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use dsh_supervisor::common::failure::{Cause, Exit, Failure};
use dsh_supervisor::process::{Command, Env, FILES_DIR, Keeper, Spawned, Spawner, find};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

const DESCENDANTS: &str = include_str!("../process/descendants.sh");
const FOREVER: Duration = Duration::from_secs(3600);
const PATIENCE: Duration = Duration::from_secs(60);

fn keeper() -> Keeper {
    Keeper::new(env!("CARGO_BIN_EXE_dsh-supervisor").into())
}

fn shell(script: &str, cwd: &Path) -> Command {
    let env = [("PATH", "/usr/bin:/bin"), ("PIDS", "pids")].map(|(name, value)| (name.into(), value.into()));
    Command {
        program: "sh".into(),
        args: vec!["-c".into(), script.into()],
        env: Env::from(env),
        cwd: cwd.into(),
        files: Vec::new(),
        links: Vec::new(),
        sandbox: None,
        lock: None,
        grace: Duration::from_millis(100),
    }
}

async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.expect("it took too long")
}

async fn until(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "it never came true");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

/// A field of `/proc/PID/FILE`, or nothing if the process is gone.
fn field(pid: Pid, file: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
    text.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim().to_owned()))
}

fn is_in_state(pid: Pid, state: char) -> bool {
    field(pid, "status", "State").is_some_and(|it| it.starts_with(state))
}

fn runs(pid: Pid) -> bool {
    field(pid, "status", "State").is_some_and(|state| !state.starts_with(['Z', 'X']))
}

async fn output(command: &Command) -> (String, Result<Exit, Failure>) {
    let mut spawned = keeper().spawn(command).expect("it spawns");
    let mut text = String::new();
    soon(spawned.stdout.read_to_string(&mut text)).await.expect("it is text");
    let exit = soon(spawned.exited).await;
    soon(spawned.gone).await;
    (text, exit)
}

/// A CLI that has started every kind of descendant, has a private file, and exits with 3 on a line of input.
struct Running {
    spawned: Spawned,
    left: Leftovers,
}

struct Leftovers {
    keeper: Pid,
    cli: Pid,
    descendants: Vec<Pid>,
    files: PathBuf,
    dir: TempDir,
}

impl Running {
    async fn start(grace: Duration, more: &str) -> Self {
        let dir = TempDir::new().expect("a folder");
        let script = format!("{DESCENDANTS}\n{more}\necho $PPID $$ $FILES > new; mv new ready; read _; exit 3");
        let mut command = Command { grace, files: vec![("note".into(), "x".into())], ..shell(&script, dir.path()) };
        command.env.insert("FILES".into(), FILES_DIR.into());
        let spawned = keeper().spawn(&command).expect("it spawns");
        until(|| dir.path().join("ready").exists() && spawned.tree.pid().is_some()).await;

        let read = |name| fs::read_to_string(dir.path().join(name)).expect("it was written");
        let pid = |text: &str| Pid::from_raw(text.parse().expect("a pid"));
        let ready = read("ready");
        let ready: Vec<&str> = ready.trim().splitn(3, ' ').collect();
        let descendants = read("pids").lines().map(pid).collect();
        let left = Leftovers { keeper: pid(ready[0]), cli: pid(ready[1]), descendants, files: ready[2].into(), dir };
        assert!(left.files.join("note").exists());
        Self { spawned, left }
    }
}

impl Leftovers {
    fn assert_none(&self) {
        let survivors: Vec<_> = self.descendants.iter().chain([&self.cli]).filter(|pid| runs(**pid)).collect();
        assert_eq!(survivors, [] as [&Pid; 0]);
        assert_eq!(field(self.keeper, "status", "State"), None, "the keeper is reaped");
        assert!(!self.files.exists());
    }
}

#[tokio::test]
async fn an_exit_ends_all_that_the_cli_left() {
    let Running { mut spawned, left } = Running::start(Duration::from_millis(100), "").await;
    spawned.stdin.write_all(b"\n").await.unwrap();
    soon(spawned.gone).await;
    assert_eq!(spawned.exited.await, Ok(Exit::Code(3)));
    left.assert_none();
}

#[tokio::test]
async fn dropping_the_tree_ends_it() {
    let Running { spawned, left } = Running::start(Duration::from_millis(100), "").await;
    drop(spawned.tree);
    soon(spawned.gone).await;
    left.assert_none();
}

#[tokio::test]
async fn sigterm_comes_first_even_to_the_stopped_and_kill_cuts_the_grace_short() {
    let Running { spawned, left } = Running::start(FOREVER, "").await;
    kill(left.cli, Signal::SIGSTOP).unwrap();
    until(|| is_in_state(left.cli, 'T')).await;
    spawned.tree.terminate();
    assert_eq!(soon(spawned.exited).await, Ok(Exit::Signal(15)));
    until(|| left.descendants.iter().filter(|pid| runs(**pid)).count() == 1).await;
    spawned.tree.kill();
    soon(spawned.gone).await;
    left.assert_none();
}

#[tokio::test]
async fn a_stopped_keeper_still_ends_its_tree() {
    let Running { spawned, left } = Running::start(FOREVER, "").await;
    kill(left.keeper, Signal::SIGSTOP).unwrap();
    until(|| is_in_state(left.keeper, 'T')).await;
    spawned.tree.kill();
    soon(spawned.gone).await;
    left.assert_none();
}

#[tokio::test]
async fn a_keeper_told_to_terminate_ends_its_tree_first() {
    let Running { spawned, left } = Running::start(Duration::from_millis(100), "").await;
    kill(left.keeper, Signal::SIGTERM).unwrap();
    soon(spawned.gone).await;
    left.assert_none();
}

#[tokio::test]
async fn the_host_ends_the_tree_of_a_killed_keeper_and_no_other() {
    let unmarked = "(env -i sleep 300 & echo $! >> pids); env -i setsid sleep 300 & echo $! >> pids";
    let Running { spawned, left } = Running::start(FOREVER, unmarked).await;
    let other = Running::start(Duration::ZERO, "").await;
    kill(left.keeper, Signal::SIGKILL).unwrap();
    assert_eq!(soon(spawned.exited).await, Ok(Exit::Unknown));
    soon(spawned.gone).await;
    left.assert_none();
    assert!(other.left.descendants.iter().all(|pid| runs(*pid)));
}

#[tokio::test]
async fn a_descendant_that_keeps_forking_away_is_caught() {
    let hopper = r#"perl -e '$SIG{TERM} = "IGNORE"; open F, ">lock"; flock F, 2; open G, ">locked";
                             for (1..6000) { exit if fork; select undef, undef, undef, 0.01 }' &
                    until [ -f locked ]; do sleep 0.01; done"#;
    let Running { spawned, left } = Running::start(Duration::from_millis(30), hopper).await;
    spawned.tree.terminate();
    soon(spawned.gone).await;
    fs::File::open(left.dir.path().join("lock")).unwrap().try_lock().expect("no copy of the hopper holds the lock");
}

#[tokio::test]
async fn the_keeper_is_apart_silent_and_out_of_the_data_path() {
    let Running { spawned, left } = Running::start(Duration::ZERO, "").await;
    let keeper = left.keeper;
    assert_eq!(field(keeper, "status", "Name").unwrap(), "agent-keeper");
    assert_eq!(fs::read(format!("/proc/{keeper}/cmdline")).unwrap(), b"agent-keeper\0");
    assert_eq!(nix::unistd::getsid(Some(keeper)), Ok(keeper));
    until(|| {
        let mut targets = fs::read_dir(format!("/proc/{keeper}/fd")).unwrap().map(|fd| fd.unwrap().path().read_link());
        targets.all(|target| target.is_ok_and(|target| !target.to_string_lossy().starts_with("pipe:")))
    })
    .await;

    let switches = || field(keeper, "status", "voluntary_ctxt_switches");
    let sleeps_through = async {
        loop {
            let before = switches();
            tokio::time::sleep(Duration::from_millis(1200)).await;
            if switches() == before {
                break;
            }
        }
    };
    soon(sleeps_through).await;
    drop(spawned.tree);
    soon(spawned.gone).await;
}

#[tokio::test]
async fn the_census_tells_tools_from_helpers() {
    let Running { spawned, left } = Running::start(Duration::ZERO, "").await;
    let census = || keeper().census(std::slice::from_ref(&spawned.tree)).remove(0);
    until(|| census().len() == 5).await;
    let members = census();
    let cli = members.iter().find(|member| Some(member.pid) == spawned.tree.pid()).unwrap();
    assert_eq!((cli.pid.cast_signed(), cli.name.as_str(), cli.from_tool), (left.cli.as_raw(), "sh", false));
    assert!(cli.memory_bytes > 0 && cli.age < FOREVER);
    assert_eq!(members.iter().filter(|member| member.from_tool).count(), 3);
    spawned.tree.kill();
    soon(spawned.gone).await;
    assert_eq!(keeper().census(&[spawned.tree]), [[]]);
}

#[tokio::test]
async fn the_cli_inherits_no_descriptor_and_no_signal_state() {
    let leaked = nix::unistd::dup(std::io::stderr()).unwrap();
    let mut blocked = nix::sys::signal::SigSet::empty();
    blocked.add(Signal::SIGUSR1);
    blocked.thread_block().unwrap();
    let direct = |program: &str, args: &[&str]| Command {
        program: program.into(),
        args: args.iter().map(|arg| (*arg).into()).collect(),
        ..shell("", Path::new("/"))
    };

    assert_eq!(output(&direct("ls", &["/proc/self/fd"])).await.0, "0\n1\n2\n3\n", "3 is the listing itself");
    let (masks, _) = output(&direct("grep", &["-E", "^Sig(Blk|Ign)", "/proc/self/status"])).await;
    // The C library keeps signals 32 and 33 for itself.
    let masks = masks.lines().map(|line| u64::from_str_radix(&line[8..], 16).unwrap() & !(0b11 << 31));
    assert_eq!(masks.collect::<Vec<_>>(), [0, 0]);
    drop(leaked);
}

#[tokio::test]
async fn files_are_private_and_whole() {
    let mut command = shell(r#"stat -c %a "$1"; wc -c < "$0""#, Path::new("/"));
    command.args.extend([format!("{FILES_DIR}/persona"), FILES_DIR.into()]);
    command.files.push(("persona".into(), "é\n".repeat(400_000)));
    assert_eq!(output(&command).await, ("700\n1200000\n".into(), Ok(Exit::Code(0))));
}

#[tokio::test]
async fn any_signal_is_reported_and_a_group_kill_spares_the_keeper() {
    assert_eq!(output(&shell("kill -40 $$", Path::new("/"))).await.1, Ok(Exit::Signal(40)));
    assert_eq!(output(&shell("kill -9 0", Path::new("/"))).await.1, Ok(Exit::Signal(9)));
}

#[tokio::test]
async fn what_cannot_start_is_refused_with_its_cause() {
    let base = shell("echo ${#0}", Path::new("/"));
    let with = |args: Vec<String>| Command { args: [base.args.clone(), args].concat(), ..base.clone() };
    let longest = 32 * nix::unistd::sysconf(nix::unistd::SysconfVar::PAGE_SIZE).unwrap().unwrap() as usize - 1;
    let cases = [
        (Command { program: "no-such-agent".into(), ..base.clone() }, Cause::Missing, "`no-such-agent`".to_owned()),
        (Command { cwd: "/no/such/folder".into(), ..base.clone() }, Cause::Invalid, "`/no/such/folder`".into()),
        (with(vec!["a\0b".into()]), Cause::Invalid, "argument 3 holds a NUL".into()),
        (with(vec!["x".repeat(longest + 1)]), Cause::Limit, format!("limit of {longest} bytes")),
        (with(vec!["x".repeat(100_000); 100]), Cause::Limit, "the command line".into()),
    ];
    for (command, cause, words) in cases {
        let failure = keeper().spawn(&command).err().unwrap();
        assert!(failure.cause == cause && failure.message.en.contains(&words), "{failure:?}");
    }
    assert_eq!(output(&with(vec!["x".repeat(longest)])).await.0, format!("{longest}\n"));
}

#[tokio::test]
async fn a_script_in_the_working_directory_runs_only_by_its_path() {
    let dir = TempDir::new().unwrap();
    let made = output(&shell("echo '#!/no/such/interpreter' > agent; chmod +x agent", dir.path())).await;
    assert_eq!(made.1, Ok(Exit::Code(0)));
    assert_eq!(find("agent", &Env::from([("PATH".into(), ".:".into())]), dir.path()), None);

    let failure = output(&Command { program: "./agent".into(), ..shell("", dir.path()) }).await.1.unwrap_err();
    assert!(failure.cause == Cause::Missing && failure.message.en.contains("interpreter"), "{failure:?}");
}
