//! Delegation as dsh's own models see it: their tools and modes, their results, and the children that dsh loads.

mod child;
mod result;
mod tools;
mod unreported;

pub use child::{Child, LoadedChild, Origin, SessionMode, least_access};
pub use result::{Finished, SettledNotice, addendum, with_notes};
pub use tools::{DshCaller, DshTool, Mode, Start, close_tool, delegation_tool, subagent_to_close};
pub use unreported::{Awaited, Unreported};
