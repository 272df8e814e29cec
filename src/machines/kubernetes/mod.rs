//! A pod for one conversation. The cluster schedules it, and removes it even if we cannot. `docs/kubernetes.md` explains how.

mod kubectl;
mod manifest;
mod status;
#[cfg(test)]
mod tests;
mod wait;

use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::time::{Instant, sleep};

use self::kubectl::{Kubectl, MAX_OUTPUT_BYTES, is_refusal, with_advice};
use self::manifest::{LEASE, UNWRITABLE};
use self::status::{Event, List, Pod, State};
use self::wait::{Step, Wait};
use super::open::{Opener, Queued, Remains};
use crate::common::failure::{Cause, Failure, Stage};
use crate::config::Cluster;
use crate::process::Spawned;
use crate::runtime::within;

/// A credential plugin may have to run first.
const REQUEST_LIMIT: Duration = Duration::from_secs(30);
/// For requests after a link has ended, which may be because the cluster is out of reach.
const PARTING_LIMIT: Duration = Duration::from_secs(10);
/// A pending pod is watched for a period, and then its events are read. Periods grow with its age.
const SHORTEST_PERIOD: Duration = Duration::from_secs(4);
const LONGEST_PERIOD: Duration = Duration::from_secs(15);
/// How long the cluster may be out of reach while a pod is pending. It fits into what is left of the lease.
const OUTAGE_LIMIT: Duration = Duration::from_secs(25);
const OUTAGE_PAUSE: Duration = Duration::from_secs(2);

/// A pod's name and state.
type Sighting = (String, State);

pub struct Job {
    name: String,
    cluster: Cluster,
    kubectl: Kubectl,
}

impl Job {
    pub fn new(opener: Opener, cluster: &Cluster) -> Self {
        let name = format!("dsh-agent-{}", &uuid::Uuid::new_v4().simple().to_string()[..12]);
        Self { name, cluster: cluster.clone(), kubectl: Kubectl::new(opener, cluster) }
    }

    fn machine(&self) -> &str {
        &self.kubectl.opener.machine.name
    }

    fn selector(&self) -> String {
        format!("--selector=job-name={}", self.name)
    }

    fn state_of(&self, pod: &Pod) -> State {
        pod.state(self.cluster.container_name())
    }

    pub async fn create(&self) -> Result<(), Failure> {
        let manifest = manifest::job(&self.name, &self.cluster).to_string();
        self.kubectl.run(&["create", "--validate=strict", "--filename=-"], &manifest, REQUEST_LIMIT).await.map(drop)
    }

    /// Waits for the pod, and starts `serve` in it.
    pub async fn connect(&self, queued: Queued<'_>) -> Result<Spawned, Failure> {
        let pod = self.await_pod(queued).await?;
        // From here on the pod ends by itself.
        self.set_deadline(None).await?;
        let container = format!("--container={}", self.cluster.container_name());
        self.kubectl.spawn(&[
            "exec",
            "--stdin",
            "--tty=false",
            &container,
            &pod,
            "--",
            "sh",
            "-c",
            &manifest::link_process(),
        ])
    }

    /// Gives its name once it runs.
    async fn await_pod(&self, queued: Queued<'_>) -> Result<String, Failure> {
        let (created, mut renewed) = (Instant::now(), Instant::now());
        let (mut wait, mut known) = (Wait::new(self.machine()), None);
        loop {
            let period = (created.elapsed() / 4).clamp(SHORTEST_PERIOD, LONGEST_PERIOD);
            let (seen, state) = persist(|| self.look(known.as_ref(), period)).await?;
            known = seen.or(known);
            match (wait.step(state, created.elapsed())?, &known) {
                (Step::Connect, Some((pod, _))) => return Ok(pod.clone()),
                (Step::Wait(Some(news)), _) => queued(news),
                _ => {}
            }
            if renewed.elapsed() >= LEASE / 4 {
                renewed = Instant::now();
                self.set_deadline(Some(created.elapsed() + LEASE)).await?;
            }
        }
    }

    /// What [`Self::watch`] has seen, and the state with any reason that only the events give.
    async fn look(&self, known: Option<&Sighting>, period: Duration) -> Result<(Option<Sighting>, State), Failure> {
        let seen = self.watch(known, period).await?;
        let state = match (&seen, known) {
            (Some((pod, State::Starting)), _) => self.state_by_events(pod).await?,
            (Some((_, state)), _) => state.clone(),
            (None, Some(_)) => self.state_now(REQUEST_LIMIT).await?,
            (None, None) => self.state_by_events(&self.name).await?,
        };
        Ok((seen, state))
    }

    /// The pod, as soon as its state says something new, or else after `period`.
    async fn watch(&self, known: Option<&Sighting>, period: Duration) -> Result<Option<Sighting>, Failure> {
        let args = ["get", "pods", &self.selector(), "--watch", r#"--output=jsonpath={@}{"\n"}"#];
        let ((_, stdout), remains) = Remains::of(self.kubectl.spawn(&args)?);
        let (mut lines, mut seen) = (BufReader::new(stdout.take(MAX_OUTPUT_BYTES)).lines(), None);
        let has_news = async {
            while let Ok(Some(line)) = lines.next_line().await {
                let pod: Pod = self.kubectl.parse(line.as_bytes())?;
                let now = seen.insert((pod.metadata.name.clone(), self.state_of(&pod)));
                if now.1 != State::Starting && known != Some(now) {
                    return Ok::<_, Failure>(true);
                }
            }
            Ok(false)
        };
        if within(period, has_news).await.transpose()? == Some(false) {
            self.kubectl.finish("get", remains).await?;
            // A proxy that cuts every watch short must not make us spin.
            sleep(Duration::from_secs(1)).await;
        } else {
            remains.stop().await;
        }
        Ok(seen)
    }

    async fn state_by_events(&self, object: &str) -> Result<State, Failure> {
        let selector = format!("--field-selector=involvedObject.name={object}");
        let events: List<Event> = self.kubectl.get(&["events", &selector], REQUEST_LIMIT).await?;
        Ok(status::state_by(&events.items))
    }

    /// Of a pod that has been seen before.
    async fn state_now(&self, limit: Duration) -> Result<State, Failure> {
        let pods: List<Pod> = self.kubectl.get(&["pods", &self.selector()], limit).await?;
        Ok(pods.items.first().map_or_else(status::deleted, |pod| self.state_of(pod)))
    }

    async fn set_deadline(&self, age: Option<Duration>) -> Result<(), Failure> {
        let patch = format!("--patch={}", manifest::deadline(age));
        let args = ["patch", "job", &self.name, "--type=merge", &patch];
        persist(|| async {
            match self.kubectl.run(&args, "", REQUEST_LIMIT).await {
                // The next look at the pod tells of its loss.
                Err(failure) if failure.stderr.as_ref().is_some_and(|said| said.contains("(NotFound)")) => Ok(()),
                outcome => outcome.map(drop),
            }
        })
        .await
    }

    /// Puts the cluster's reason in place of `failure`, if the link failed because its pod was lost.
    pub async fn explain(&self, failure: Failure) -> Failure {
        let mut said = failure.stderr.iter().flat_map(|said| said.lines());
        if let Some(folder) =
            said.find_map(|line| line.strip_prefix(UNWRITABLE)).filter(|_| failure.stage == Stage::Spawn)
        {
            return wait::unwritable(self.machine(), folder);
        }
        match self.state_now(PARTING_LIMIT).await {
            Ok(State::Lost(why)) => {
                let hint = failure.hint.filter(|_| failure.cause == Cause::Crashed);
                Failure {
                    stage: failure.stage,
                    had_effects: failure.had_effects,
                    hint,
                    ..wait::lost(self.machine(), &why)
                }
            }
            _ => with_advice(failure),
        }
    }

    /// True once the Job and its pod are gone. If they are not, the cluster removes them later.
    pub async fn remove(&self) -> bool {
        // A user's kuberc may turn on a question before each deletion.
        let args = ["delete", "job", &self.name, "--cascade=foreground", "--ignore-not-found", "--interactive=false"];
        self.kubectl.run(&args, "", PARTING_LIMIT).await.is_ok()
    }
}

/// A wait of many minutes must not end at one request that fails.
async fn persist<T, F: Future<Output = Result<T, Failure>>>(request: impl Fn() -> F) -> Result<T, Failure> {
    let mut failing_since = None;
    loop {
        match request().await {
            Err(failure)
                if !is_refusal(&failure) && failing_since.get_or_insert_with(Instant::now).elapsed() < OUTAGE_LIMIT =>
            {
                sleep(OUTAGE_PAUSE).await;
            }
            outcome => return outcome,
        }
    }
}
