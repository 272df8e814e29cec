//! The caps, the queue and eviction.

use dsh_supervisor::common::events::{Finish, NoticeKind};
use dsh_supervisor::common::status::{AgentState, Happening};
use dsh_supervisor::common::turn::{Message, Purpose, TurnRequest};
use tokio::time::sleep;

use super::world::Mishap;
use super::{MINUTE, Rig, SECOND, read, request};

#[tokio::test(start_paused = true)]
async fn a_thousand_conversations_pass_through_sixteen_slots() {
    let rig = Rig::new(16);
    let turns: Vec<_> = (0..1000).map(|n| rig.ask(&n.to_string(), &format!("say {n}"))).collect();
    for (n, turn) in turns.iter().enumerate() {
        assert_eq!(read(turn).await.text, format!("<{n}>"));
    }
    assert_eq!(rig.world.facts().most_live, 16);
    sleep(11 * MINUTE).await;
    assert_eq!((rig.supervisor.status().len(), rig.world.facts().live), (256, 0));
    assert_eq!(rig.say("0", "say again").await.text, "<again>");
    assert_eq!(rig.world.facts().sessions.len(), 1000, "an agent that left the table still resumes");
}

/// Children that finish, fail to spawn, crash or are cancelled, and are never closed.
#[tokio::test(start_paused = true)]
async fn finished_children_do_not_keep_their_slots() {
    let rig = Rig::new(2);
    for n in 0..20 {
        rig.world.facts().next_spawn = (n % 4 == 1).then_some(Mishap::Missing);
        let turn = rig.ask(&n.to_string(), ["say x", "say x", "crash x", "hang x"][n % 4]);
        sleep(SECOND).await;
        turn.cancel();
        assert_eq!(read(&turn).await.text, if n % 4 == 1 { "" } else { "<x>" }, "child {n}");
    }
    let both = ["y", "z"].map(|session| rig.ask(session, "slow x"));
    for turn in &both {
        assert_eq!(read(turn).await.notice(NoticeKind::Queued), None);
    }
    assert_eq!(rig.world.facts().most_live, 2);
}

#[tokio::test(start_paused = true)]
async fn waiting_shows_can_be_cancelled_and_is_fair_between_roots() {
    let rig = Rig::new(1);
    let child = |name: &str| {
        rig.supervisor.prompt(TurnRequest { parent: Some(name[..1].into()), ..request(name, &format!("slow {name}")) })
    };
    let turns = ["a0", "a1", "a2", "a3", "b1", "b2"].map(child);
    sleep(SECOND).await;
    assert_eq!(rig.supervisor.status().iter().filter(|agent| agent.state == AgentState::Queued).count(), 5);
    turns[2].cancel();
    let cancelled = read(&turns[2]).await;
    assert!(
        cancelled.notice(NoticeKind::Queued).is_some_and(|text| text.contains("maxProcesses (1)")),
        "{cancelled:?}"
    );
    read(&turns[5]).await;
    assert_eq!(rig.world.facts().prompts, ["slow a0", "slow a1", "slow b1", "slow a3", "slow b2"]);
}

#[tokio::test(start_paused = true)]
async fn idling_parks_an_agent_unless_its_tools_left_something_running() {
    let rig = Rig::new(2);
    rig.say("plain", "say one").await;
    rig.say("server", "serve two").await;
    sleep(60 * MINUTE).await;
    assert_eq!((rig.supervisor.holds("plain"), rig.supervisor.holds("server")), (false, true));
    rig.world.facts().server_has_exited = true;
    sleep(21 * MINUTE).await;
    assert_eq!(rig.world.facts().live, 0);
    assert_eq!(*rig.happenings.lock(), []);
}

#[tokio::test(start_paused = true)]
async fn the_cap_ends_a_dev_server_last_and_says_so() {
    let rig = Rig::new(2);
    rig.say("server", "serve one").await;
    rig.say("plain", "say two").await;
    let _busy = rig.ask("busy", "hang three");
    sleep(SECOND).await;
    assert!(rig.supervisor.holds("server"));
    rig.say("more", "say four").await;
    let Some(Happening::Notice { notice, .. }) = rig.happenings.lock().pop() else { panic!("nobody was told") };
    assert!(notice.text.en.contains("(vite)") && notice.text.en.contains("maxProcesses (2)"), "{notice:?}");
    assert_eq!(rig.say("server", "say five").await.notice(NoticeKind::Evicted), Some(notice.text.en.as_str()));
}

#[tokio::test(start_paused = true)]
async fn memory_parks_idle_agents_and_never_a_busy_one() {
    let rig = Rig::new(8);
    rig.say("idle", "say one").await;
    let busy = rig.ask("busy", "build two");
    rig.world.facts().memory_bytes = 2000 << 20;
    sleep(MINUTE).await;
    assert_eq!((rig.supervisor.holds("idle"), rig.supervisor.holds("busy")), (false, true));
    let held_back = rig.say("new", "say three").await;
    assert!(
        held_back.notice(NoticeKind::Queued).is_some_and(|text| text.contains("maxMemoryMb (1000)")),
        "{held_back:?}"
    );
    assert_eq!(read(&busy).await.finish, Finish::Done);
}

#[tokio::test(start_paused = true)]
async fn a_warm_process_serves_the_first_turn_and_is_the_first_to_go() {
    let rig = Rig::new(2);
    rig.supervisor.warm(request("used", ""));
    sleep(SECOND).await;
    assert_eq!(rig.supervisor.status()[0].state, AgentState::Idle);
    rig.say("used", "say one").await;
    rig.supervisor.warm(request("unused", ""));
    rig.supervisor.warm(request("no room", ""));
    sleep(SECOND).await;
    rig.say("third", "say two").await;
    assert_eq!(["used", "unused", "no room"].map(|session| rig.supervisor.holds(session)), [true, false, false]);
    assert_eq!(rig.world.facts().spawned, 3);
}

#[tokio::test(start_paused = true)]
async fn a_newer_pick_takes_the_place_of_an_unused_one() {
    let rig = Rig::new(2);
    for (session, route) in [("s", "a"), ("s", "b"), ("t", "a"), ("u", "a")] {
        rig.supervisor.warm(TurnRequest { route: route.into(), ..request(session, "") });
        sleep(SECOND).await;
        let live = rig.supervisor.status().into_iter().filter(|agent| agent.session == session && agent.pid.is_some());
        assert_eq!(live.map(|agent| agent.route).collect::<Vec<_>>(), [route]);
    }
    assert_eq!(["s", "t", "u"].map(|session| rig.supervisor.holds(session)), [false, true, true]);
}

#[tokio::test(start_paused = true)]
async fn a_summary_never_waits_for_a_slot() {
    let rig = Rig::new(1);
    let _busy = rig.ask("busy", "hang one");
    sleep(SECOND).await;
    let messages = vec![Message::user("the task"), Message::user("say summary")];
    let summary =
        read(&rig.supervisor.prompt(TurnRequest { purpose: Purpose::Summary, messages, ..request("s", "") })).await;
    assert!(summary.finish == Finish::Done && summary.text.contains("the task"), "{summary:?}");
    assert_eq!(rig.world.facts().most_live, 1);
}
