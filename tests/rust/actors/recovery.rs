//! After one bad moment, the next ordinary message works.

use dsh_supervisor::common::events::{Finish, NoticeKind};
use dsh_supervisor::common::failure::Cause;
use dsh_supervisor::common::turn::{Message, Part, Purpose, TurnRequest};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::continuity::Log;
use super::world::{Mishap, World};
use super::{Rig, SECOND, read, request};

fn refusing(refuses: fn(&str) -> Option<&'static str>) -> (Rig, Log) {
    let rig = Rig::new(2);
    rig.world.facts().refuses = Some(refuses);
    (rig, Log::default())
}

fn too_long(context: &str) -> Option<&'static str> {
    (context.len() > 50_000).then_some("400 prompt is too long")
}

#[tokio::test(start_paused = true)]
async fn a_refused_login_is_read_again_by_a_new_process_on_the_same_session() {
    let (rig, mut log) = refusing(|_| Some("401 no"));
    assert_eq!(log.say(&rig, "s", "say one").await.0.failure().cause, Cause::Auth);
    rig.world.facts().refuses = None;
    assert_eq!(log.say(&rig, "s", "say two").await.1, "say two");
    let facts = rig.world.facts();
    assert_eq!((facts.spawned, facts.sessions.len()), (2, 1));
}

#[tokio::test(start_paused = true)]
async fn a_message_that_was_too_long_is_left_out_of_later_turns_and_of_a_summary() {
    let (rig, mut log) = refusing(too_long);
    log.say(&rig, "s", "say one").await;
    let (refused, _) = log.say(&rig, "s", &format!("{}\nsay big", "paste ".repeat(10_000))).await;
    assert_eq!(refused.failure().cause, Cause::Limit);
    // dsh stores no reply for a turn that failed at once.
    log.0.pop();
    let messages = [log.0.clone(), vec![Message::user("say digest")]].concat();
    let summary = rig.supervisor.prompt(TurnRequest { purpose: Purpose::Summary, messages, ..request("s", "") });
    assert_eq!(read(&summary).await.text, "<digest>");
    let (outcome, prompt) = log.say(&rig, "s", "say two").await;
    assert_eq!((outcome.text.as_str(), outcome.notice(NoticeKind::Rebuilt).is_some()), ("<two>", true));
    assert!(prompt.contains("<one>") && !prompt.contains("paste"), "{prompt}");
}

#[tokio::test(start_paused = true)]
async fn a_history_that_is_too_long_is_cut_until_it_fits() {
    let (rig, mut log) = refusing(too_long);
    for n in 0..100 {
        log.add(Message::user(format!("{n} {}", "old ".repeat(400))));
        log.add(Message { source: "model".into(), ..Message::user("noted") });
    }
    assert_eq!(log.say(&rig, "s", "say one").await.0.failure().cause, Cause::Limit);
    let (outcome, prompt) = log.say(&rig, "s", "say two").await;
    assert!(outcome.notice(NoticeKind::Rebuilt).is_some_and(|text| text.contains("left out for length")));
    assert!(outcome.text == "<two>" && prompt.contains("say one"), "{outcome:?}");
}

#[tokio::test(start_paused = true)]
async fn refused_content_goes_at_once_and_an_unexplained_rejection_the_second_time() {
    let (rig, mut log) = refusing(|context| {
        let known = context.contains("rude").then_some("400 Content Exists Risk");
        known.or(context.contains("odd").then_some("400 no"))
    });
    let mut ends = Vec::new();
    for text in ["say rude", "say one", "say odd", "say two", "say three"] {
        ends.push(log.say(&rig, "s", text).await.0.finish == Finish::Done);
    }
    assert_eq!(ends, [false, true, false, false, true]);
}

#[tokio::test(start_paused = true)]
async fn a_message_that_we_refuse_ourselves_does_not_fail_the_next() {
    let (rig, mut log) = (Rig::new(1), Log::default());
    let image = serde_json::from_value(json!({ "mediaType": "image/png", "data": "AA==" })).unwrap();
    for parts in [vec![Part::Text { text: "x".repeat(33 << 20) }], vec![Part::Image(image)]] {
        log.add(Message { parts, ..Message::default() });
        read(&rig.supervisor.prompt(TurnRequest { messages: log.0.clone(), ..request("s", "") })).await.failure();
        assert_eq!(log.say(&rig, "s", "say next").await.0.text, "<next>");
    }
    assert_eq!(rig.world.facts().sessions.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_message_whose_agent_died_without_a_word_goes_with_the_next_once() {
    let (rig, mut log) = (Rig::new(1), Log::default());
    log.say(&rig, "s", "say one").await;
    log.say(&rig, "s", "vanish two").await.0.failure();
    assert!(log.say(&rig, "s", "vanish three").await.1.contains("<earlier>\nvanish two"));
    assert_eq!(log.say(&rig, "s", "say four").await.1, "say four");
}

#[tokio::test(start_paused = true)]
async fn a_state_folder_that_cannot_be_written_is_reported_and_no_message_goes_twice() {
    let (world, home, mut log) = (World::default(), tempfile::tempdir().unwrap(), Log::default());
    let (dir, aside) = (home.path().join("state"), home.path().join("aside"));
    let rig = Rig::on(world.clone(), 1, Some(&dir));
    log.say(&rig, "s", "late one").await;
    // Permissions do not stop root, and a file in the folder's place does.
    std::fs::rename(&dir, &aside).unwrap();
    std::fs::write(&dir, "").unwrap();
    assert!(log.say(&rig, "s", "late two").await.0.notice(NoticeKind::Other).unwrap().contains("state folder"));
    assert_eq!(log.say(&rig, "s", "late three").await.0.notice(NoticeKind::Other), None);
    rig.supervisor.shutdown().await;
    std::fs::remove_file(&dir).unwrap();
    std::fs::rename(&aside, &dir).unwrap();
    assert_eq!(log.say(&Rig::on(world, 1, Some(&dir)), "s", "say four").await.1, "say four");
}

#[tokio::test(start_paused = true)]
async fn a_pause_of_the_host_does_not_count_against_the_turn() {
    let rig = Rig::new(1);
    rig.configure(&json!({ "timeoutMs": 4000 }));
    let turn = rig.ask("s", "slow one");
    sleep(SECOND).await;
    tokio::time::advance(3 * SECOND + SECOND / 2).await;
    assert_eq!(read(&turn).await.finish, Finish::Done);
    assert_eq!(rig.say("s", "slow two").await.failure().cause, Cause::Timeout);
}

#[tokio::test(start_paused = true)]
async fn a_start_that_collides_with_another_is_made_again_on_the_same_session() {
    let (rig, mut log) = (Rig::new(1), Log::default());
    for text in ["say one", "say two"] {
        rig.world.facts().next_spawn = Some(Mishap::Collides);
        let (outcome, prompt) = log.say(&rig, "s", text).await;
        assert_eq!((outcome.finish, prompt.as_str()), (Finish::Done, text));
        rig.supervisor.close("s").await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_session_that_does_not_open_is_explained_while_it_waits_and_when_it_fails() {
    let rig = Rig::new(1);
    rig.world.facts().next_spawn = Some(Mishap::NeverOpensSession);
    let outcome = rig.say("s", "say one").await;
    assert!(outcome.notice(NoticeKind::Queued).unwrap().contains("MCP servers"));
    assert!(outcome.failure().hint.as_ref().unwrap().en.contains("MCP servers"));
}

#[tokio::test(start_paused = true)]
async fn retries_are_waited_for_as_long_as_that_can_help() {
    let rig = Rig::new(1);
    for (status, replaceable, cause, seconds) in [
        (402, false, Cause::RateLimit, 0),
        (429, true, Cause::RateLimit, 0),
        (529, true, Cause::Unavailable, 5),
        (429, false, Cause::RateLimit, 600),
    ] {
        let began = Instant::now();
        let turn = rig.supervisor.prompt(TurnRequest { replaceable, ..request("s", &format!("retry {status}")) });
        assert_eq!((read(&turn).await.failure().cause, began.elapsed().as_secs()), (cause, seconds));
    }
}

#[tokio::test(start_paused = true)]
async fn a_caller_can_lower_the_limit_on_output() {
    let rig = Rig::new(1);
    let flood = rig.supervisor.prompt(TurnRequest { max_output_bytes: Some(2 << 20), ..request("s", "flood one") });
    assert!(read(&flood).await.failure().message.en.contains("limit of 2 MiB"));
    assert_eq!(rig.say("s", "say two").await.text, "<two>");
}
