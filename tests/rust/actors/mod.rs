//! The actors under a paused clock, with processes that exist only in memory.

mod bounds;
mod continuity;
mod lifecycle;
mod model;
mod recovery;
mod slots;
mod world;

use std::sync::Arc;
use std::time::Duration;

use dsh_supervisor::actors::{Options, Supervisor, Turn};
use dsh_supervisor::common::events::{Event, Finish, NoticeKind};
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::common::status::Happening;
use dsh_supervisor::common::turn::{Message, TurnRequest};
use dsh_supervisor::config::{HostEnv, Limits, Routes};
use parking_lot::Mutex;
use serde_json::{Value, json};
use world::World;

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);

struct Rig {
    supervisor: Supervisor,
    world: World,
    happenings: Arc<Mutex<Vec<Happening>>>,
}

impl Rig {
    fn new(max_processes: usize) -> Self {
        Self::on(World::default(), max_processes, None)
    }

    fn on(world: World, max_processes: usize, state_dir: Option<&std::path::Path>) -> Self {
        let happenings = Arc::<Mutex<Vec<Happening>>>::default();
        let heard = Arc::clone(&happenings);
        let supervisor = Supervisor::start(Options {
            spawner: Arc::new(world.clone()),
            state_dir: state_dir.map(Into::into),
            on_happening: Box::new(move |happening| heard.lock().push(happening)),
        });
        supervisor.set_limits(Limits { max_processes, max_memory_bytes: 1000 << 20, idle: 10 * MINUTE });
        let rig = Self { supervisor, world, happenings };
        rig.configure(&json!({}));
        rig
    }

    /// Sets the routes `a`, with these extra fields, and `b`.
    fn configure(&self, fields: &Value) {
        let mut route = json!({ "protocol": "acp", "command": ["agent"] });
        let other = route.clone();
        for (name, value) in fields.as_object().into_iter().flatten() {
            route[name] = value.clone();
        }
        let row = json!({ "agents": { "a": route, "b": other } });
        let routes = Routes::parse(&row, &Value::Null, &Arc::new(HostEnv::default()));
        assert_eq!(routes.problems, []);
        self.supervisor.set_routes(routes);
    }

    fn ask(&self, session: &str, text: &str) -> Turn {
        self.supervisor.prompt(request(session, text))
    }

    async fn say(&self, session: &str, text: &str) -> Outcome {
        read(&self.ask(session, text)).await
    }
}

fn request(session: &str, text: &str) -> TurnRequest {
    TurnRequest {
        session: session.into(),
        route: "a".into(),
        messages: vec![Message::user(text)],
        ..Default::default()
    }
}

#[derive(Debug)]
struct Outcome {
    text: String,
    events: Vec<Event>,
    finish: Finish,
}

impl Outcome {
    fn failure(&self) -> &Failure {
        let Finish::Failed { failure } = &self.finish else { panic!("no failure: {self:?}") };
        failure
    }

    fn notice(&self, kind: NoticeKind) -> Option<&str> {
        self.events.iter().find_map(|event| match event {
            Event::Notice(notice) if notice.kind == kind => Some(notice.text.en.as_str()),
            _ => None,
        })
    }
}

async fn read(turn: &Turn) -> Outcome {
    read_with(turn, |_| {}).await
}

/// Also checks that the turn ends, and only once.
async fn read_with(turn: &Turn, mut on_event: impl FnMut(&Event)) -> Outcome {
    let (mut text, mut events) = (String::new(), Vec::new());
    loop {
        let batch = tokio::time::timeout(100_000 * MINUTE, turn.next()).await.expect("the turn never ended");
        if batch.events.is_empty() {
            break;
        }
        for event in batch.events {
            on_event(&event);
            match event {
                Event::Text { text: more } => text += &more,
                event => events.push(event),
            }
        }
    }
    let Some(Event::Finish(finish)) = events.pop() else { panic!("no finish after {events:?}") };
    assert!(!events.iter().any(|event| matches!(event, Event::Finish(_))), "two finishes");
    Outcome { text, events, finish }
}
