id: mistral-vibe
name: Mistral Vibe
program: vibe-acp
install: uv tool install mistral-vibe
yieldsName: true
minimumVersion: 3.0.2
login:
  en: Run `vibe --setup`, or set MISTRAL_API_KEY.
  zh: 请运行 `vibe --setup`，或设置 MISTRAL_API_KEY。
readsAgentsMd: true
takesImages: true

terminal:
  program: vibe
  resume: [--resume, "{id}"]
  homes: [VIBE_HOME]
  # It resumes a session only with the features that the session began with.
  env: { VIBE_ENABLE_BACKGROUND_PROCESSES: "false", VIBE_ENABLE_SUBAGENTS: "false" }

variables:
  anyVendor: true
  credentials: [MISTRAL_API_KEY]

modes:
  default: { level: ask }
  accept-edits: { level: write }
  auto-approve: { level: full }
  plan: { level: plan }
renamedModes: { ask: default }

knownTools:
  reads: [read_file]
  edits: [edit, write_file]
  commands: [bash]
  harmlessCommands: [help, compact, log]
  leftOutCommands: { session: [teleport] }

# Our settings are the table `tools`, and outrank the user's.
allowRules:
  files: ["${VIBE_HOME:-~/.vibe}/config.toml", .vibe/config.toml]
  tables: [/tools]
  each: { settings: { "{rule}": { permission: ask, allowlist: [] } } }
  reading: [read_file, grep, skill, todo]
  commands: [bash]
  # For these two, an allow list makes exceptions to `never`.
  signs: [/tools/write_file/allowlist, /tools/edit/allowlist]
  any: { settings: { write_file: { allowlist: [] }, edit: { allowlist: [] } } }
shell:
  cli: vibe
  ownFolders: ["${VIBE_HOME:-~/.vibe}"]
  overlay: { settings: { bash: { shell: "{shell}" } } }
  wayOut: { settings: { bash: { permission: ask } } }
  askAlways: { settings: { bash: { allowlist: [] } } }
  # A profile outranks our settings.
  obstacles: [{ files: ["${VIBE_HOME:-~/.vibe}/agents/ask.toml", .vibe/agents/ask.toml] }]
trust: { file: "${VIBE_HOME:-~/.vibe}/trusted_folders.toml", folders: /trusted }
ownFiles: [.vibe]

# A tool that is denied stays in the model's list, and each call of it fails.
tools:
  names:
    bash: [bash]
    pwsh: [powershell, git_bash]
    read: [read_file]
    read_image: [read_file]
    write: [write_file]
    edit: [edit]
    str_replace_editor: [edit]
    web_fetch: [web_fetch]
    web_search: [web_search]
    skill: [skill]
    todo_write: [todo]
  deny: { settings: { "{tool}": { permission: never, allowlist: [] } } }
  switches:
    web_fetch: &no-web
      env: { VIBE_ENABLE_CONNECTORS: "false" }
      settings: { "{tool}": { permission: never } }
    web_search: *no-web

lead:
  toolPrefix: mcp_supervisor.
  introduction: >-
    The MCP server `supervisor` has the functions subagent_role, send_message, wait_subagents, list_subagents,
    merge_subagent and close_subagent. Look one up with search_tool_functions, and call it in run_typescript, as in
    tools.mcp_supervisor.subagent_role.
  hint:
    en: Check that `enable_mcp` is not false in Mistral Vibe's config.toml.
    zh: 请检查 Mistral Vibe 的 config.toml 中 `enable_mcp` 是否被设为 false。

always:
  env:
    VIBE_BYPASS_TOOL_PERMISSIONS: "false"
    # The model chooses the environment of such a process, and could load a library into the stand-in shell.
    VIBE_ENABLE_BACKGROUND_PROCESSES: "false"
    # A subagent's profile could name another shell.
    VIBE_ENABLE_SUBAGENTS: "false"
  # ACP has no way to show a turn that a schedule starts.
  settings: { cron: { permission: never } }
settings:
  variable: VIBE_TOOLS
  enforced: [VIBE_ACTIVE_MODEL, VIBE_BYPASS_TOOL_PERMISSIONS, VIBE_ENABLE_BACKGROUND_PROCESSES, VIBE_ENABLE_CONNECTORS, VIBE_ENABLE_SUBAGENTS]

resident:
  protocol: acp
  dialect: vibe
  levels:
    plan: { mode: ask }
  # It saves a model that is chosen over ACP as the user's default.
  model: { env: { VIBE_ACTIVE_MODEL: "{value}" } }
  lead: {}
