#![no_main]

use dsh_supervisor::roles::import::{Format, MAX_FILE_BYTES, read_role_file};

/// Each byte below 32 stands for a piece of a real file.
const PIECES: [&str; 32] = [
    "---\n",
    "name: reviewer\n",
    "description: Use when: reviewing\n",
    "description: >-\n  folded\n",
    "tools: Read, Bash(git diff:*), mcp__a__b\n",
    "tools:\n  - Edit\n",
    "disallowedTools: [Write]\n",
    "model: sonnet\n",
    "permissionMode: plan\n",
    "\t",
    "\n",
    "effort: high\n",
    "maxTurns: 3\n",
    "\r",
    "hooks: &a {b: *a}\n",
    "tools: ",
    "name: ",
    "description: ",
    "name = \"reviewer\"\n",
    "description = ",
    "developer_instructions = \"\"\"\nReview.\n\"\"\"\n",
    "model = \"large\"\n",
    "model_reasoning_effort = \"high\"\n",
    "sandbox_mode = \"read-only\"\n",
    "[mcp_servers.docs]\n",
    "[features]\nshell_tool = false\n",
    "web_search = \"disabled\"\n",
    "\u{feff}",
    "界🙂",
    "\"",
    "'",
    "\0",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = Vec::new();
    for byte in bytes {
        file.extend_from_slice(
            PIECES.get(usize::from(*byte)).map_or(std::slice::from_ref(byte), |piece| piece.as_bytes()),
        );
    }
    for format in [Format::Claude, Format::Codex] {
        let read = |file: &[u8]| read_role_file(format, "stem", file, None);
        let outcome = read(&file);
        match &outcome {
            Ok(role) => assert!(!role.id.is_empty() && !role.id.contains(char::is_control)),
            Err(cause) => assert!(!cause.en.is_empty() && !cause.zh.is_empty()),
        }
        if let Ok(text) = str::from_utf8(&file)
            && !text.contains('\r')
            && text.len() < MAX_FILE_BYTES / 4
        {
            let from_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            assert_eq!(read(from_windows.as_bytes()), outcome);
        }
    }
});
