use proptest::prelude::*;
use serde_json::json;
use tokio::time::Instant;

use super::chunks::{Chunk, ReplyBlock, StopReason};
use super::playback::{Cue, GATHER, PATIENCE, Playback, PlaybackOptions, Progress, Wait};
use crate::common::events::{Answer, Event, Finish, NoticeKind, Request, RunsOn, Subject, Tool, ToolStatus, Usage};
use crate::common::failure::{Cause, Failure, Stage};

fn playback(last_reply_only: bool, events: impl IntoIterator<Item = Event>) -> Playback {
    let options = PlaybackOptions { route: "cli".into(), shows_cards: true, last_reply_only, ..Default::default() };
    let mut playback = Playback::new(options);
    feed(&mut playback, events);
    playback
}

fn feed(playback: &mut Playback, events: impl IntoIterator<Item = Event>) {
    events.into_iter().for_each(|event| playback.take(event, || Some(json!("resume"))));
}

fn text(text: &str) -> Event {
    Event::Text { text: text.into() }
}

fn tool(id: &str, status: ToolStatus) -> Event {
    Event::Tool(Box::new(Tool { id: id.into(), name: "shell".into(), status, ..Tool::default() }))
}

fn step(playback: &mut Playback, now: Instant) -> Progress {
    playback.begin_step();
    playback.advance(&Wait::Step, now)
}

fn text_of(chunks: &[Chunk]) -> String {
    chunks
        .iter()
        .filter_map(|chunk| if let Chunk::TextDelta { text, .. } = chunk { Some(&**text) } else { None })
        .collect()
}

fn cards_of(chunks: &[Chunk]) -> Vec<Wait> {
    let card = |chunk: &Chunk| match chunk {
        Chunk::BlockEnd { block: ReplyBlock::ToolCall { id, .. }, .. } => Some(Wait::Card { call_id: id.clone() }),
        _ => None,
    };
    chunks.iter().filter_map(card).collect()
}

#[test]
fn a_running_tool_waits_briefly_for_siblings() {
    let (now, mut playback) = (Instant::now(), playback(false, [tool("a", ToolStatus::Running)]));
    let waiting = step(&mut playback, now);
    assert_eq!((waiting.is_done, waiting.deadline), (false, Some(now + GATHER)));
    feed(&mut playback, [tool("b", ToolStatus::Running)]);
    assert_eq!(cards_of(&playback.advance(&Wait::Step, now).chunks).len(), 2);
}

#[test]
fn a_tool_that_holds_up_the_reply_gets_its_result_in_a_later_card() {
    let (now, mut playback) = (Instant::now(), playback(false, [tool("a", ToolStatus::Running), text("meanwhile")]));
    let card = cards_of(&step(&mut playback, now).chunks).remove(0);
    assert_eq!(playback.advance(&card, now).deadline, Some(now + PATIENCE));
    assert_eq!(json!(playback.advance(&card, now + PATIENCE).result)["meta"]["pending"], true);

    feed(&mut playback, [tool("a", ToolStatus::Failed)]);
    let next = step(&mut playback, now);
    assert_eq!(text_of(&next.chunks), "meanwhile");
    let result = playback.advance(&cards_of(&next.chunks)[0], now).result;
    let meta = json!({ "failed": true, "outputZh": "失败，无输出。" });
    assert_eq!(json!(result), json!({ "text": "Failed, with no output.", "meta": meta }));
    assert!(playback.advance(&card, now).result.is_none(), "the first card's step is over");
}

#[test]
fn a_permission_is_asked_once_its_card_is_shown_and_then_holds_the_card_open() {
    let subject = Subject::Permission { tool: Box::new(Tool { id: "a".into(), ..Tool::default() }) };
    let request = Event::Request(Box::new(Request { id: "r".into(), subject }));
    let (now, mut playback) = (Instant::now(), playback(false, [request, text("later")]));
    let shown = step(&mut playback, now);
    assert_eq!(shown.cues, [Cue::Unshown, Cue::Cards]);
    let asked = playback.advance(&cards_of(&shown.chunks)[0], now);
    assert!(matches!(asked.cues[..], [Cue::Ask { .. }]) && asked.deadline.is_none() && !asked.is_done);

    playback.cancel();
    assert!(!playback.answered("r", &Answer::Allow));
    feed(&mut playback, [Event::Finish(Finish::Cancelled)]);
    let cues = [Cue::Withdraw { id: "r".into() }, Cue::Ended { finish: Finish::Cancelled }];
    assert_eq!(playback.advance(&Wait::End, now).cues, cues);
}

#[test]
fn a_failure_after_text_gets_a_step_of_its_own() {
    let failure = Failure::new(Stage::Turn, Cause::RateLimit, "slow down");
    let (now, mut playback) = (Instant::now(), playback(false, [text("half"), Event::Finish(failure.into())]));
    assert_eq!(
        json!(step(&mut playback, now).chunks.last()),
        json!({ "type": "finish", "reason": { "kind": "stop" } })
    );
    let reason = json!({ "kind": "error", "failure": { "code": "AGENT_RATE_LIMIT", "message": "slow down" } });
    assert_eq!(json!(step(&mut playback, now).chunks), json!([{ "type": "finish", "reason": reason }]));
}

#[test]
fn whoever_gets_only_the_last_reply_gets_the_answer_and_the_denials() {
    let denied = || Event::notice(NoticeKind::Denied, "denied");
    let events = [text("answer"), denied(), denied(), Event::Finish(Finish::Done)];
    let (now, mut playback) = (Instant::now(), playback(true, events));
    step(&mut playback, now);
    assert_eq!(text_of(&step(&mut playback, now).chunks), "answer\n\ndenied");
}

fn any_event() -> impl Strategy<Value = Event> {
    let status = prop::sample::select(vec![ToolStatus::Running, ToolStatus::Done]);
    prop_oneof![
        "[a-z]{0,3}".prop_map(|text| Event::Text { text }),
        "[A-Z]{1,3}".prop_map(|text| Event::Reasoning { text }),
        ("[abc]", status).prop_map(|(id, status)| tool(&id, status)),
        Just(Event::notice(NoticeKind::Retry, "again")),
        Just(Event::Usage(Usage { output_tokens: 1, ..Usage::default() })),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(12), ..ProptestConfig::default() })]

    #[test]
    fn all_text_and_tokens_arrive_however_the_events_are_batched(
        batches in prop::collection::vec(prop::collection::vec(any_event(), 0..4), 0..12),
    ) {
        let (mut written, mut spent) = (String::new(), 0);
        for event in batches.iter().flatten() {
            match event {
                Event::Text { text } => written += text,
                Event::Usage(_) => spent += 1,
                _ => {}
            }
        }
        let mut batches = batches.into_iter().chain([vec![Event::Finish(Finish::Done)]]);
        let (mut now, mut playback, mut chunks) = (Instant::now(), playback(false, []), Vec::new());
        let mut until = |playback: &mut Playback, wait: &Wait, chunks: &mut Vec<Chunk>| loop {
            let progress = playback.advance(wait, now);
            chunks.extend(progress.chunks);
            if progress.is_done {
                break progress.result;
            }
            now += PATIENCE;
            feed(playback, batches.next().expect("nothing waits after the finish"));
        };
        while !matches!(chunks.last(), Some(Chunk::Finish { reason: StopReason::Stop, replay_state: Some(_) })) {
            let from = chunks.len();
            playback.begin_step();
            until(&mut playback, &Wait::Step, &mut chunks);
            for card in cards_of(&chunks[from..]) {
                prop_assert!(until(&mut playback, &card, &mut chunks).is_some());
            }
        }
        let tokens = chunks.iter().map(|chunk| if let Chunk::Usage { usage } = chunk { usage.total() } else { 0 });
        prop_assert_eq!((text_of(&chunks), tokens.sum::<u64>()), (written, spent));
    }
}

fn on(route: &str) -> RunsOn {
    RunsOn { route: route.into(), model: "default".into(), effort: None }
}

#[test]
fn each_route_gets_steps_of_its_own_with_what_it_spent() {
    let spent = |output_tokens| Event::Usage(Usage { output_tokens, ..Usage::default() });
    let retry = Event::notice(NoticeKind::Retry, "retry");
    let events =
        [text("a"), retry, spent(1), Event::Route(on("other")), text("b"), spent(2), Event::Finish(Finish::Done)];
    let mut playback = playback(false, events);
    let steps = [(); 3].map(|()| {
        let Progress { chunks, cues, .. } = step(&mut playback, Instant::now());
        let tokens =
            chunks.iter().find_map(|it| if let Chunk::Usage { usage } = it { Some(usage.total()) } else { None });
        (text_of(&chunks), tokens, cues.contains(&Cue::Route { runs_on: on("other") }))
    });
    assert_eq!(steps, [("a".into(), None, false), (String::new(), Some(1), true), ("b".into(), Some(2), false)]);
}

#[test]
fn a_turn_that_names_no_route_is_logged_under_the_picked_one() {
    let start = |events: Vec<Event>| {
        let options = PlaybackOptions { route: "fallback".into(), picked: Some(on("picked")), ..Default::default() };
        let mut playback = Playback::new(options);
        feed(&mut playback, events);
        step(&mut playback, Instant::now())
    };
    let returned = start(vec![text("a")]);
    assert!(text_of(&returned.chunks).is_empty() && returned.cues.contains(&Cue::Route { runs_on: on("picked") }));
    assert_eq!(text_of(&start(vec![Event::Route(on("fallback")), text("b")]).chunks), "b");
}
