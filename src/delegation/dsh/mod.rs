//! Delegation as dsh's own models see it: their tools and modes, their results, and the children that dsh loads.

mod child;
mod result;
mod tools;
mod unreported;

pub use child::{Child, LoadedChild, Origin, SessionMode, folder_hint, least_access};
pub use result::{Finished, SettledNotice, addendum, result_text};
pub use tools::{DshCaller, DshTool, Mode, Start, delegation_tool, subagent_named};
pub use unreported::{Awaited, Unreported};
