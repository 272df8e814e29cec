//! Resuming, rebuilding and forking.

use dsh_supervisor::common::events::{Finish, NoticeKind};
use dsh_supervisor::common::turn::{Message, Purpose, TurnRequest};

use super::world::World;
use super::{Outcome, Rig, read, request};

/// A session log as a host keeps it.
#[derive(Clone, Default)]
pub struct Log(pub Vec<Message>);

impl Log {
    pub fn add(&mut self, message: Message) {
        self.0.push(Message { id: Some(format!("m{}", self.0.len())), ..message });
    }

    /// Gives the outcome, and the prompt as the agent got it.
    pub async fn say(&mut self, rig: &Rig, session: &str, text: &str) -> (Outcome, String) {
        self.add(Message::user(text));
        let turn = rig.supervisor.prompt(TurnRequest { messages: self.0.clone(), ..request(session, "") });
        let outcome = read(&turn).await;
        self.add(Message {
            source: "model".into(),
            route: Some("a".into()),
            resume: turn.resume_state(),
            ..Message::user(&outcome.text)
        });
        (outcome, rig.world.facts().prompts.last().cloned().unwrap_or_default())
    }
}

#[tokio::test(start_paused = true)]
async fn a_damaged_record_costs_nothing_while_the_log_has_the_state_and_a_rebuild_after_that() {
    let (world, dir, mut log) = (World::default(), tempfile::tempdir().unwrap(), Log::default());
    let mut after_restart = async |text: &str, keeps_logged_state: bool| {
        log.0.iter_mut().filter(|_| !keeps_logged_state).for_each(|message| message.resume = None);
        let rig = Rig::on(world.clone(), 1, Some(dir.path()));
        let said = log.say(&rig, "s", text).await;
        rig.supervisor.shutdown().await;
        said
    };
    let damage = || {
        std::fs::read_dir(dir.path()).unwrap().for_each(|file| std::fs::write(file.unwrap().path(), "{\"ver").unwrap())
    };
    after_restart("say one", true).await;
    assert_eq!(after_restart("say two", false).await.1, "say two");
    damage();
    assert_eq!(after_restart("say three", true).await.1, "say three");
    damage();
    let (outcome, prompt) = after_restart("say four", false).await;
    assert!(outcome.notice(NoticeKind::Rebuilt).is_some() && prompt.contains("<three>"), "{prompt}");
}

#[tokio::test(start_paused = true)]
async fn a_fork_gets_a_session_of_its_own_with_the_history_up_to_the_fork() {
    let (rig, mut log) = (Rig::new(2), Log::default());
    log.say(&rig, "parent", "say one").await;
    let mut fork = log.clone();
    log.say(&rig, "parent", "say two").await;
    let (_, prompt) = fork.say(&rig, "fork", "say three").await;
    assert!(prompt.contains("<one>") && !prompt.contains("two"), "{prompt}");
    assert_eq!(rig.world.facts().sessions.len(), 2);
    assert_eq!(log.say(&rig, "parent", "say four").await.1, "say four");
}

#[tokio::test(start_paused = true)]
async fn the_whole_history_is_fetched_only_when_the_session_is_gone() {
    let (rig, mut log) = (Rig::new(1), Log::default());
    log.say(&rig, "s", "say one").await;
    log.say(&rig, "s", "say two").await;
    assert_eq!(rig.supervisor.last_seen("s", "a").as_deref(), Some("m2"));
    rig.supervisor.close("s").await;
    rig.world.facts().sessions.clear();
    log.add(Message::user("say three"));
    let turn = rig.supervisor.prompt(TurnRequest { messages: log.0[2..].to_vec(), partial: true, ..request("s", "") });
    assert!(turn.next().await.history_needed);
    turn.supply_history(log.0.clone());
    assert!(read(&turn).await.notice(NoticeKind::Rebuilt).is_some());
    assert_eq!(rig.world.facts().prompts[2].matches("say one").count(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_summary_is_written_elsewhere_and_not_sent_back() {
    let (rig, mut log) = (Rig::new(2), Log::default());
    log.say(&rig, "s", "say one").await;
    log.add(Message::user("say digest"));
    let summary = read(&rig.supervisor.prompt(TurnRequest {
        purpose: Purpose::Summary,
        messages: log.0.clone(),
        ..request("s", "")
    }))
    .await;
    assert_eq!((summary.text.as_str(), rig.world.facts().sessions.len()), ("<digest>", 2));
    let checkpoint = Message { source: "compact".into(), ..Message::user("Summary: <digest>") };
    let turn =
        rig.supervisor.prompt(TurnRequest { messages: vec![checkpoint, Message::user("say two")], ..request("s", "") });
    read(&turn).await;
    assert_eq!(rig.world.facts().prompts[2], "say two");
    tokio::time::sleep(super::SECOND).await;
    assert_eq!(rig.supervisor.status().len(), 1);
    assert_eq!(rig.world.facts().spawned, 2);
}

#[tokio::test(start_paused = true)]
async fn tokens_are_counted_on_after_a_release_and_a_restart() {
    let (world, home) = (World::default(), tempfile::tempdir().unwrap());
    for spent in [220, 440] {
        let rig = Rig::on(world.clone(), 2, Some(home.path()));
        for _ in 0..2 {
            rig.say("s", "spend some").await;
            rig.supervisor.close("s").await;
        }
        assert_eq!(rig.supervisor.status()[0].usage.total(), spent);
        rig.supervisor.shutdown().await;
    }
}

#[tokio::test(start_paused = true)]
async fn an_agent_that_cannot_compact_starts_anew_from_the_summary() {
    let rig = Rig::new(2);
    rig.say("s", "say long").await;
    let compact = TurnRequest { purpose: Purpose::Compact, ..request("s", "") };
    assert_eq!(read(&rig.supervisor.prompt(compact)).await.finish, Finish::Done);
    let messages = vec![Message { source: "compact".into(), ..Message::user("In short") }, Message::user("say next")];
    read(&rig.supervisor.prompt(TurnRequest { messages, ..request("s", "") })).await;
    let context = rig.world.facts().contexts["native-2"].clone();
    assert!(context.contains("In short") && !context.contains("long"), "{context}");
}
