//! One conversation must neither stall the others nor fill the host's memory.

use super::*;

impl Rig {
    /// Lets the agent run, and then takes all its own turns that can still be had.
    async fn adopt_all(&self) -> Vec<Turn> {
        tokio::time::sleep(MINUTE).await;
        let adopt = |happening: &Happening| match happening {
            Happening::OwnTurn { id, .. } => self.supervisor.adopt(*id),
            _ => None,
        };
        self.happenings.lock().iter().filter_map(adopt).collect()
    }
}

#[tokio::test(start_paused = true)]
async fn unread_own_turns_are_limited_in_number_and_the_loss_is_told() {
    let rig = Rig::new(2);
    rig.say("s", "chatter 40").await;
    assert_eq!(rig.adopt_all().await.len(), 32);
    let next = rig.say("s", "say next").await;
    assert!(next.notice(NoticeKind::Other).is_some_and(|text| text.contains("oldest were dropped")), "{next:?}");
}

#[tokio::test(start_paused = true)]
async fn an_agent_whose_own_turns_flood_is_stopped_and_answers_the_next_message() {
    let rig = Rig::new(2);
    rig.say("s", "ramble 30").await;
    assert_eq!(rig.adopt_all().await.len(), 9);
    let next = rig.say("s", "say next").await;
    assert!(next.notice(NoticeKind::Evicted).is_some_and(|text| text.contains("passed 64 MiB")), "{next:?}");
    assert_eq!((next.text.as_str(), rig.world.facts().spawned), ("<next>", 2));
}

#[test]
fn a_slow_scan_of_the_processes_holds_up_no_other_conversation() {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let rig = runtime.block_on(async { Rig::new(2) });
    let gate = Arc::clone(&rig.world.facts().census_gate);
    let scanning = gate.lock();
    let (tell, told) = std::sync::mpsc::channel();
    runtime.spawn(async move {
        rig.say("slow", "serve one").await;
        let _closing = rig.supervisor.close("slow");
        tell.send(rig.say("other", "say two").await.text)
    });
    let answer = told.recv_timeout(MINUTE / 2);
    drop(scanning);
    assert_eq!(answer.as_deref(), Ok("<two>"));
}
