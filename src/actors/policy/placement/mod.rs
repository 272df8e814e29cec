//! Who works in one checkout, and when work is merged into it. Whoever wants something of the checkout takes a ticket,
//! and holds it until that is over.
//!
//! A writer's rivals are the other writers in place. Those above it in its tree are not: like a root, they expect their
//! subagents' work to arrive while they run.

use indexmap::IndexMap;

#[cfg(test)]
mod tests;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wish {
    /// To write in place if there is no rival, and otherwise to copy the checkout.
    WriteOrCopy,
    /// To copy the checkout for a worktree.
    Copy,
    /// To write in place, beside any rival.
    Write,
    /// To write in place, once there is no rival.
    Turn,
    /// To see the checkout with all the work that can be merged now.
    Read,
    /// To have the checkout with no writer and no merge, as when its own work is taken.
    Quiet,
    Merge,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Write,
    /// `beside` is the ticket of a sibling that writes in place. The copy is of the state at which that one began.
    Copy {
        beside: Option<u32>,
    },
    /// The wish to read, for quiet or to merge is granted.
    Go,
    /// A rival is in the way. It is said once, and another decision follows.
    Blocked,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub wish: Wish,
    pub subagent: String,
    /// Its parent first, and its root last.
    pub ancestors: Vec<String>,
}

struct Ticket {
    request: Request,
    decision: Option<Decision>,
}

impl Ticket {
    fn is_waiting(&self) -> bool {
        matches!(self.decision, None | Some(Decision::Blocked))
    }

    fn waits_for(&self, wish: Wish) -> bool {
        self.request.wish == wish && self.is_waiting()
    }

    fn is_beneath(&self, other: &Self) -> bool {
        self.request.ancestors.contains(&other.request.subagent)
    }
}

#[derive(Default)]
pub struct Placement {
    /// Oldest first.
    tickets: IndexMap<u32, Ticket>,
}

impl Placement {
    pub fn take(&mut self, ticket: u32, request: Request) -> Vec<(u32, Decision)> {
        self.tickets.insert(ticket, Ticket { request, decision: None });
        self.decide()
    }

    pub fn give_back(&mut self, ticket: u32) -> Vec<(u32, Decision)> {
        self.tickets.shift_remove(&ticket);
        self.decide()
    }

    pub fn is_empty(&self) -> bool {
        self.tickets.is_empty()
    }

    fn decide(&mut self) -> Vec<(u32, Decision)> {
        let mut decisions = Vec::new();
        while let Some((id, decision)) = self.next_decision() {
            self.tickets[&id].decision = Some(decision);
            decisions.push((id, decision));
        }
        decisions
    }

    fn next_decision(&self) -> Option<(u32, Decision)> {
        let mut waiting = self.tickets.iter().filter(|(_, ticket)| ticket.is_waiting());
        waiting.find_map(|(id, ticket)| Some((*id, self.judge(ticket).filter(|it| Some(*it) != ticket.decision)?)))
    }

    fn judge(&self, ticket: &Ticket) -> Option<Decision> {
        let has_rival = self.rivals(ticket).next().is_some();
        match ticket.request.wish {
            Wish::Merge if has_rival => Some(Decision::Blocked),
            Wish::Merge => (!self.is_held_still()).then_some(Decision::Go),
            // All else waits for the merges that can run, so that a task sees the work of those before it.
            _ if self.is_merge_due() => None,
            Wish::Read => Some(Decision::Go),
            Wish::Quiet => self.writers().next().is_none().then_some(Decision::Go),
            Wish::Write => Some(Decision::Write),
            Wish::WriteOrCopy | Wish::Turn if !has_rival => Some(Decision::Write),
            Wish::Turn if self.would_wait_for_ever(ticket) => Some(Decision::Write),
            Wish::Turn => Some(Decision::Blocked),
            Wish::WriteOrCopy | Wish::Copy => Some(Decision::Copy { beside: self.sibling_in_place(ticket) }),
        }
    }

    fn writers(&self) -> impl Iterator<Item = (&u32, &Ticket)> {
        self.tickets.iter().filter(|(_, ticket)| ticket.decision == Some(Decision::Write))
    }

    fn rivals<'a>(&'a self, ticket: &'a Ticket) -> impl Iterator<Item = (&'a u32, &'a Ticket)> {
        self.writers().filter(|(_, writer)| !ticket.is_beneath(writer))
    }

    /// Whether someone is reading or merging the whole checkout, which a merge would tear.
    fn is_held_still(&self) -> bool {
        self.tickets.values().any(|ticket| matches!(ticket.decision, Some(Decision::Copy { .. } | Decision::Go)))
    }

    fn is_merge_due(&self) -> bool {
        let mut merges = self.tickets.values().filter(|ticket| ticket.request.wish == Wish::Merge);
        merges.any(|merge| !merge.is_waiting() || self.rivals(merge).next().is_none())
    }

    /// Only a sibling that its caller waits for: any other caller may have changed the checkout since.
    fn sibling_in_place(&self, ticket: &Ticket) -> Option<u32> {
        let is_sibling =
            |rival: &Request| rival.wish == Wish::WriteOrCopy && rival.ancestors == ticket.request.ancestors;
        self.rivals(ticket).find(|(_, rival)| is_sibling(&rival.request)).map(|(id, _)| *id)
    }

    /// Two leads that write side by side may each wait for a subagent that waits for the other to end. One of those
    /// goes ahead then.
    fn would_wait_for_ever(&self, ticket: &Ticket) -> bool {
        let is_held_up = |writer: &Ticket| {
            self.tickets.values().any(|other| other.waits_for(Wish::Turn) && other.is_beneath(writer))
        };
        self.writers().any(|(_, writer)| ticket.is_beneath(writer)) && self.writers().all(|(_, it)| is_held_up(it))
    }
}
