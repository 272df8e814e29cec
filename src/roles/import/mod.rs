//! Makes roles of the agent files of Claude Code and Codex.

mod claude;
mod codex;
mod fields;
mod folders;
mod front_matter;
mod plan;
#[cfg(test)]
mod tests;

pub use folders::{Found, Places};
pub use plan::{Additions, Permits};

use super::Role;
use crate::common::words::{Words, words};
use crate::config::RouteInfo;

pub const MAX_FILE_BYTES: usize = 256 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// `.claude/agents/*.md`
    Claude,
    /// `.codex/agents/*.toml`
    Codex,
}

/// An agent file as a role.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RoleFile {
    pub id: String,
    pub role: Role,
    /// Fields that restrict the agent and have no counterpart, so that the role may do more than the file allows.
    pub lost_restrictions: Vec<String>,
    /// The other ways in which the role differs from the file.
    pub notes: Vec<Words>,
}

/// Reads one file. `stem` names the role if the file does not, and `route` runs the CLI that the file was written for.
pub fn read_role_file(format: Format, stem: &str, bytes: &[u8], route: Option<&RouteInfo>) -> Result<RoleFile, Words> {
    if bytes.len() > MAX_FILE_BYTES {
        let most = MAX_FILE_BYTES / 1024;
        return Err(words!("it is larger than {most} KiB", "文件超过 {most} KiB"));
    }
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text =
        text.ok_or_else(|| words!("it is not UTF-8 text; save it as UTF-8", "文件不是 UTF-8 文本；请另存为 UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    match format {
        Format::Claude => claude::read(stem, &text, route),
        Format::Codex => codex::read(stem, &text, route),
    }
}

impl RoleFile {
    fn named(fields: &mut fields::Fields, stem: &str) -> Result<Self, Words> {
        let id = fields.text("name")?.unwrap_or_else(|| stem.trim().to_owned());
        // dsh keeps settings in JavaScript objects, where `__proto__` is no ordinary key.
        if id.is_empty() || id.chars().count() > 128 || id.contains(char::is_control) || id == "__proto__" {
            return Err(words!(
                "its name must be one line of 1 to 128 characters, and not __proto__",
                "名称必须是 1 到 128 个字符的单行文本，且不能是 __proto__"
            ));
        }
        let description = fields.text("description")?.unwrap_or_default();
        let role = Role { display_name: id.clone(), description, ..Role::default() };
        Ok(Self { id, role, notes: fields.note_on_repeats().into_iter().collect(), ..Self::default() })
    }

    /// Keeps the model with the CLI that it was meant for.
    fn bind(&mut self, model: String, route: Option<&RouteInfo>, cli: &str) {
        match route {
            Some(RouteInfo { id, permission_mode: Some(mode), .. }) if self.role.access.is_none() => {
                self.notes.push(words!(
                    "it runs on {id}, which you gave the permission mode {mode}",
                    "它在 {id} 上运行，而你为该路由设置了权限模式 {mode}"
                ));
            }
            None => {
                self.notes.push(words!(
                    "no route runs {cli}, so {model} is used only if another provider lists it",
                    "没有路由运行 {cli}，因此只有其他提供方列出 {model} 时才会使用它"
                ));
            }
            _ => {}
        }
        self.role.provider = route.map(|route| route.id.clone());
        self.role.model = Some(model);
    }

    fn note_left_out(&mut self, fields: Vec<String>) {
        if !fields.is_empty() {
            let fields = fields.join(", ");
            self.notes.push(words!("roles have no counterpart for {fields}", "角色没有与 {fields} 对应的设置"));
        }
    }
}
