//! Subagents edit side by side, are cancelled and lose their host, at random. No edit may be lost.

use std::panic::resume_unwind;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

#[derive(Debug, Clone, Copy)]
enum Step {
    /// Adds a line to one of a few places, so that some edits conflict.
    Edit(u8),
    NewFile,
    Commit,
    Stash,
    Finish,
    Continue,
    Cancel,
    /// The host dies while it is idle, and another starts.
    Kill,
    /// The host dies at this run of git from now: that one and all after it fail.
    Doom(u8),
}

fn step() -> impl Strategy<Value = Step> {
    use Step::*;
    prop_oneof![
        6 => (0..6u8).prop_map(Edit),
        8 => prop::sample::select(&[NewFile, Commit, Stash, Finish, Finish, Continue, Cancel, Kill]),
        2 => (0..40u8).prop_map(Doom),
    ]
}

/// One subagent, with a host of its own.
struct Agent<'a> {
    world: &'a World,
    name: String,
    host: Worktrees,
    checkout: Option<Checkout>,
    edits: Vec<String>,
}

impl Agent<'_> {
    fn fuse(&self) -> PathBuf {
        self.world.scratch.path().join(format!("fuse-{}", self.name))
    }

    fn run(&mut self, step: Step) -> Result<()> {
        let folder = self.host.folder(&self.world.top)?;
        let mut checkout = match self.checkout.take() {
            Some(checkout) => checkout,
            None => folder.checkout(&owner(&self.name), &folder.snapshot()?)?,
        };
        let (edit, top) = (format!("{}-{}.", self.name, self.edits.len()), checkout.top().to_owned());
        let mut write = |script: String| {
            self.world.sh_in(&top, &script);
            self.edits.push(edit.clone());
        };
        match step {
            Step::Edit(place) => {
                let (file, line) = (place % 2, place / 2 * 20 + 5);
                write(format!("awk '1; $0 == {line} {{ print \"{edit}\" }}' {file} > new; mv new {file}"));
            }
            Step::NewFile => write(format!("mkdir -p dir; echo {edit} > dir/{edit}txt")),
            Step::Commit => write(format!("echo {edit} > {edit}txt; git add -A; git commit -qm {edit}")),
            Step::Stash => write(format!("echo {edit} > {edit}txt; git stash -qu -- {edit}txt")),
            Step::Finish => drop(checkout.save()?.work.map(|work| folder.take(&work)).transpose()?),
            Step::Continue => checkout.refresh(&folder.snapshot()?)?,
            Step::Cancel => return checkout.release().map(drop),
            Step::Kill => {
                drop(checkout);
                self.host.recover();
                return Ok(());
            }
            Step::Doom(runs) => fs::write(self.fuse(), format!("{runs}\n"))?,
        }
        self.checkout = Some(checkout);
        Ok(())
    }
}

fn play(world: &World, name: String, steps: &[Step]) -> Vec<String> {
    let mut agent = Agent { world, name, host: world.another_host(), checkout: None, edits: Vec::new() };
    let mut env = world.env.clone();
    env.insert("FUSE".into(), agent.fuse().display().to_string());
    agent.host = Worktrees::new(world.root(""), &env);
    for step in steps {
        match agent.run(*step) {
            // Another host may be recovering this subagent's folder.
            Ok(()) | Err(Error::Busy) => {}
            Err(error) => assert!(fs::remove_file(agent.fuse()).is_ok(), "{step:?}: {error}"),
        }
    }
    agent.edits
}

proptest! {
    #![proptest_config(Config {
        cases: std::env::var("PROPTEST_CASES").map_or(6, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(14),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_edit_ends_up_in_the_folder_or_on_a_listed_branch(
        agents in prop::collection::vec(prop::collection::vec(step(), 6..12), 3),
    ) {
        let mut world = World::new("seq 1 50 | tee 0 > 1");
        world.sh("echo user >> 0");
        // Each run appends a line, so that gits which run side by side never see the fuse half written.
        world.before_git("*", r#"if [ -e "$FUSE" ]; then echo >> "$FUSE"
            { read left; while read _; do left=$((left - 1)); done; } < "$FUSE"; [ $left -ge 0 ] || exit 137; fi"#);
        let state = world.git_state();
        let edits: Vec<_> = std::thread::scope(|scope| {
            let world = &world;
            let threads: Vec<_> =
                (0..).zip(&agents).map(|(id, steps)| scope.spawn(move || play(world, format!("agent{id}"), steps))).collect();
            threads.into_iter().flat_map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
        });
        let recovered = world.worktrees.recover();
        prop_assert!(recovered.stuck.is_empty() && is_empty(&world.root("checkouts")), "{recovered:?}");
        prop_assert_eq!(world.git_state(), state);

        let in_folder = world.sh("git gc -q --prune=now; find . -name .git -prune -o -type f -exec cat {} +");
        prop_assert!(in_folder.contains("user") && !in_folder.contains("<<<"), "{in_folder}");
        let patches = world.folder().work().unwrap().into_iter().map(|work| {
            let range = world.folder().changes(&work).unwrap().range;
            String::from_utf8(world.worktrees.patch(&range, &[]).unwrap()).unwrap()
        });
        let patches: String = patches.collect();
        for edit in edits {
            let copies = in_folder.lines().filter(|line| *line == edit).count();
            prop_assert!(copies == 1 || (copies == 0 && patches.contains(&format!("\n+{edit}\n"))), "{edit} is there {copies} times");
        }
    }
}
