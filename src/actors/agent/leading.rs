//! What an agent does about its CLI's use of the delegation tools.

use tokio::sync::oneshot;

use super::State;
use super::state::OpenTurn;
use crate::actors::lead::Calling;
use crate::common::access::Access;
use crate::common::events::{Event, NoticeKind};
use crate::common::turn::Pick;
use crate::common::words::words;
use crate::delegation::Caller;
use crate::roles::ParentRoute;

impl State {
    /// Gives no answer if the agent may not delegate, or is being stopped.
    pub(super) fn identify(&mut self, reply: oneshot::Sender<Calling>) {
        self.notices.account_for_server();
        let Some(process) = self.life.usable_process() else { return };
        let launch = self.turns.current().map_or(process.prepared(), |turn| &turn.prepared);
        let settings = &launch.settings;
        let Some(leading) = &settings.leading else { return };
        if launch.route.lead_introduction().is_none() {
            self.record.read_roles(leading);
        }
        // A fallback leads with the rights of the route that was picked, and its subagents inherit that route.
        let Pick { route, model, effort } = settings.picked.clone().unwrap_or_else(|| Pick {
            route: self.key.route.to_string(),
            model: settings.model.clone(),
            effort: settings.effort.clone(),
        });
        let access =
            if launch.route.keeps_from_writing(settings.model.as_deref()) { Access::ReadOnly } else { settings.access };
        let caller = Caller {
            session: self.key.session.to_string(),
            cwd: launch.cwd.clone(),
            access,
            role_access: settings.role_access,
            plan: settings.plan,
            tool_filter: settings.tool_filter.clone(),
            route: ParentRoute {
                provider: Some(route),
                model,
                reasoning_effort: effort,
                capped: Some(settings.capped),
            },
            ..Caller::default()
        };
        let (cancel, interrupted) = oneshot::channel();
        if let Some(turn) = self.turns.current_mut() {
            turn.add_call(cancel);
        }
        _ = reply.send(Calling { caller, interrupted });
    }

    /// Only a root hears of it: a subagent's task seldom needs the tools, and the note would go to a model.
    pub(super) fn tell_missing_server(&mut self, turn: &OpenTurn) {
        let was_to_lead =
            turn.prepared.settings.leading.is_some() && turn.job.request.parent.is_none() && self.guest.is_none();
        if let Some(hint) = turn.prepared.route.lead_hint().filter(|_| was_to_lead)
            && self.notices.account_for_server()
        {
            let (route, hint) = (&self.key.route, hint.clone());
            let text = words!(
                "{route} cannot hand work to subagents here, because it did not start the server with those tools. {hint}",
                "{route} 在这里无法把工作交给子智能体，因为它没有启动提供这些工具的服务器。{hint}",
                hint
            );
            turn.job.outbox.push(Event::notice(NoticeKind::Other, text));
        }
    }
}
