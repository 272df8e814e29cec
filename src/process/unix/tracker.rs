//! Tells which processes belong to a keeper's tree, also once they have lost their parent.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::os;

/// The first pause between two rounds of SIGKILL.
pub const KILL_ROUND: Duration = Duration::from_millis(1);

#[derive(Debug, Clone)]
pub struct Process {
    pub pid: Pid,
    pub parent: Pid,
    pub group: Pid,
    pub session: Pid,
    /// On the clock of `os::now`. With the pid, it identifies the process.
    pub started: Duration,
    pub name: String,
    pub zombie: bool,
}

pub struct Tracker {
    keeper: Pid,
    /// The start time of each member at the last look, and of former members whose session lives on.
    known: HashMap<Pid, Duration>,
    /// The start of the keeper's marker variable, `NAME=`. It is set where descent alone does not find every member.
    marker: Option<String>,
    /// Processes seen to lack the marker, so that each environment is read once.
    unmarked: HashSet<(Pid, Duration)>,
}

/// What one round of SIGKILL met, zombies aside.
#[derive(Default)]
pub struct Round {
    killed: usize,
    refused: usize,
}

impl Round {
    /// All that is left runs as another user.
    pub fn only_out_of_reach(&self) -> bool {
        self.killed == 0 && self.refused > 0
    }
}

impl Tracker {
    /// For the tree of a live keeper, which is the leader of its session.
    pub fn under(keeper: Pid, marker: &str) -> Self {
        if os::HAS_SUBREAPER { Self::by_descent(keeper) } else { Self::by_descent(keeper).marked(marker) }
    }

    fn by_descent(keeper: Pid) -> Self {
        Self { keeper, known: HashMap::new(), marker: None, unmarked: HashSet::new() }
    }

    /// Also counts each process that has this variable in its environment.
    pub fn marked(self, marker: &str) -> Self {
        Self { marker: Some(format!("{marker}=")), ..self }
    }

    /// The members in `table`, parents first, without the keeper.
    pub fn look<'a>(&mut self, table: &'a [Process]) -> Vec<&'a Process> {
        let mut keeper_started = Duration::ZERO;
        for process in table {
            if process.pid == self.keeper {
                keeper_started = process.started;
            } else if self.known.get(&process.pid).is_some_and(|started| *started != process.started) {
                self.known.remove(&process.pid);
            }
        }
        let is_ours = |pid| pid == self.keeper || self.known.contains_key(&pid);
        let (mut members, mut unmarked) = (Vec::new(), HashSet::new());
        let mut children: HashMap<Pid, Vec<&Process>> = HashMap::new();
        for process in table.iter().filter(|process| process.pid != self.keeper) {
            let is_related = [process.pid, process.parent, process.session].into_iter().any(is_ours);
            if is_related || (process.started >= keeper_started && self.is_marked(process, &mut unmarked)) {
                members.push(process);
            } else {
                children.entry(process.parent).or_default().push(process);
            }
        }
        let mut next = 0;
        while let Some(member) = members.get(next) {
            members.extend(children.remove(&member.pid).unwrap_or_default());
            next += 1;
        }
        members.sort_by_key(|member| member.started);

        let leaders = members.iter().filter_map(|member| Some((member.session, *self.known.get(&member.session)?)));
        self.known = leaders.chain(members.iter().map(|member| (member.pid, member.started))).collect();
        self.unmarked = unmarked;
        members
    }

    fn is_marked(&self, process: &Process, unmarked: &mut HashSet<(Pid, Duration)>) -> bool {
        let Some(marker) = &self.marker else { return false };
        let id = (process.pid, process.started);
        if !self.unmarked.contains(&id) {
            let environment = os::environment(process.pid);
            // In the middle of an `exec`, a process's environment reads as empty.
            if environment.is_empty() || memchr::memmem::find(&environment, marker.as_bytes()).is_some() {
                return !environment.is_empty();
            }
        }
        unmarked.insert(id);
        false
    }

    pub fn terminate(&mut self) {
        for member in self.look(&os::processes()) {
            _ = kill(member.pid, Signal::SIGTERM);
            // A stopped process acts on a signal only once it runs again.
            _ = kill(member.pid, Signal::SIGCONT);
        }
    }

    pub fn kill(&mut self) -> Round {
        let mut round = Round::default();
        for member in self.look(&os::processes()) {
            match kill(member.pid, Signal::SIGKILL) {
                _ if member.zombie => {}
                Err(Errno::EPERM) => round.refused += 1,
                _ => round.killed += 1,
            }
            // A signal to a group also catches what forks faster than the table can be read. Only descent proves
            // that the whole group is ours.
            if self.marker.is_none() && member.group != self.keeper && member.group.as_raw() > 1 {
                _ = killpg(member.group, Signal::SIGKILL);
            }
        }
        round
    }

    /// Kills until two looks in a row find nothing: one may fall between a fork and its `exec`.
    pub fn kill_all(mut self) {
        let mut empty_looks = 0;
        while empty_looks < 2 {
            empty_looks = if self.kill().killed == 0 { empty_looks + 1 } else { 0 };
            std::thread::sleep(KILL_ROUND * 5);
        }
    }
}

/// Without a subreaper, as on macOS and under a killed keeper.
#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::process::{Command, Stdio};

    use super::*;

    fn pids(members: &[&Process]) -> Vec<i32> {
        members.iter().map(|member| member.pid.as_raw()).collect()
    }

    #[test]
    fn a_reused_pid_is_neither_a_member_nor_its_session() {
        let process = |pid, parent, session, started| {
            let [pid, parent, session] = [pid, parent, session].map(Pid::from_raw);
            let started = Duration::from_secs(started);
            Process { pid, parent, group: session, session, started, name: String::new(), zombie: false }
        };
        let keeper = process(10, 5, 10, 1);
        let mut tracker = Tracker::by_descent(keeper.pid);
        let table = [keeper.clone(), process(13, 12, 12, 4), process(12, 11, 12, 3), process(11, 10, 10, 2)];
        assert_eq!(pids(&tracker.look(&table)), [11, 12, 13]);

        let orphans = [keeper.clone(), process(14, 1, 12, 5), process(20, 1, 20, 5)];
        assert_eq!(pids(&tracker.look(&orphans)), [14]);
        let reused = [keeper, process(12, 1, 12, 9), process(14, 12, 12, 9)];
        assert_eq!(pids(&tracker.look(&reused)), [0; 0]);
    }

    #[test]
    fn orphans_are_found_by_an_earlier_look_by_their_session_or_by_the_marker() {
        let marker = format!("MARKER_{}", uuid::Uuid::new_v4().simple());
        let script = r#"
            perl -MPOSIX -e 'setsid; exec @ARGV' env -i /bin/sh -c '
                /bin/sleep 300 & echo $!; read _; /bin/sleep 300 & echo $!'
            perl -MPOSIX -e '$| = 1; exit if fork; setsid; print "$$\n"; sleep 300'
            echo 0; read _"#;
        let mut command = Command::new("sh");
        command.args(["-c", script]).env(&marker, "1").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut root = command.spawn().unwrap();
        let mut stranger = Command::new("sleep").arg("300").spawn().unwrap();
        let mut printed =
            BufReader::new(root.stdout.take().unwrap()).lines().map(|line| line.unwrap().parse().unwrap());
        let keeper = Pid::from_raw(root.id().cast_signed());
        let mut tracker = Tracker::by_descent(keeper).marked(&marker);

        let mut orphans: Vec<i32> = printed.by_ref().take(1).collect();
        tracker.look(&os::processes());
        writeln!(root.stdin.as_ref().unwrap()).unwrap();
        orphans.extend(printed.take(3).filter(|pid| *pid != 0));
        let found = pids(&tracker.look(&os::processes()));
        tracker.kill_all();
        let live = |pid: i32| os::processes().iter().any(|process| process.pid.as_raw() == pid && !process.zombie);
        let spared = live(stranger.id().cast_signed());
        stranger.kill().and_then(|()| stranger.wait()).and_then(|_| root.wait()).unwrap();

        assert!(orphans.len() == 3 && orphans.iter().all(|pid| found.contains(pid)), "{orphans:?} in {found:?}");
        assert!(spared && !orphans.into_iter().any(live));
    }
}
