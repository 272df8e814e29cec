id: opencode
name: opencode
program: opencode
install: npm install -g opencode-ai
minimumVersion: 1.17.11
login:
  en: Run `opencode auth login`.
  zh: 请运行 `opencode auth login`。
readsAgentsMd: true
takesImages: true

terminal:
  resume: [--session, "{id}"]
  homes: [XDG_DATA_HOME]

variables:
  anyVendor: true
  credentials: [OPENCODE_API_KEY]
  nesting: [OPENCODE, OPENCODE_PID, OPENCODE_CLIENT]

modes:
  default: { level: ask }
  build: { level: write }
  auto: { level: full }
  plan: { level: plan }
renamedModes: { yolo: auto }
modeFlags: { --auto: auto, --dangerously-skip-permissions: auto }

knownTools:
  reads: [read, glob, grep, list]
  edits: [edit, write, apply_patch, multiedit, patch]
  commands: [bash]
  harmlessCommands: [compact]

# Its permission keys are patterns, and the last that matches wins. A key spelled anew is added after the user's.
allowRules:
  files:
    - ${XDG_CONFIG_HOME:-~/.config}/opencode/config.json
    - ${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.json
    - ${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.jsonc
    - ~/.opencode/opencode.json
    - ${XDG_CONFIG_HOME:-~/.config}/opencode/agent
    - ${XDG_CONFIG_HOME:-~/.config}/opencode/agents
    - opencode.json
    - opencode.jsonc
    - .opencode/opencode.json
    - .opencode/opencode.jsonc
    - .opencode/agent
    - .opencode/agents
    - ${OPENCODE_CONFIG}
    - ${OPENCODE_CONFIG_DIR}/opencode.json
    - ${OPENCODE_CONFIG_CONTENT}
  signs: [/permission, /agent/build/permission, /agent/plan/permission, /tools, /agent/build/tools, /agent/plan/tools]
  any:
    settings:
      permission: &capped { "?dit": ask, "?*_*": ask }
      agent: { build: { permission: *capped }, plan: { permission: *capped } }
  anyCommand:
    settings:
      permission: &asking { "?ash": ask }
      agent: { build: { permission: *asking }, plan: { permission: *asking } }
askRules:
  files:
    - ${OPENCODE_PERMISSION}
    - ${OPENCODE_CONFIG_DIR}/opencode.jsonc
    - ~/.opencode/opencode.jsonc
    - /etc/opencode/opencode.json
    - /etc/opencode/opencode.jsonc
    - /Library/Application Support/opencode/opencode.json
    - /Library/Application Support/opencode/opencode.jsonc
  mappings: ["", /permission, /agent/build/permission, /agent/plan/permission, /mode/build/permission, /mode/plan/permission]
  agents: [build.md, plan.md]
shell:
  cli: opencode
  ownFolders: ["${XDG_CONFIG_HOME:-~/.config}/opencode", "${OPENCODE_CONFIG_DIR}", "${OPENCODE_CONFIG}"]
  choice: { at: /shell, variables: [SHELL], accepts: [bash, zsh, sh, dash, ksh] }
  overlay: { settings: { shell: "{shell}" } }
  wayOut:
    settings:
      permission: &way-out { "b?sh": { unconfined: ask } }
      agent: { build: { permission: *way-out }, plan: { permission: *way-out } }
  # Its server on loopback would run a command, or answer a request, for whoever has this.
  withheld: [OPENCODE_SERVER_PASSWORD]
  obstacles:
    - at: /shell
      files:
        - /etc/opencode/opencode.json
        - /etc/opencode/opencode.jsonc
        - /Library/Application Support/opencode/opencode.json
        - /Library/Application Support/opencode/opencode.jsonc
    - files:
        - /Library/Managed Preferences/ai.opencode.managed.plist
# One of its two plugin loaders heeds neither this switch nor --pure.
plugins:
  folders: [.opencode/plugin, .opencode/plugins]
  files: [opencode.json, opencode.jsonc, .opencode/opencode.json, .opencode/opencode.jsonc]
  keys: [plugin, plugins]
  switch: OPENCODE_DISABLE_PROJECT_CONFIG
ownFiles: [.opencode, opencode.json, opencode.jsonc]

tools:
  names:
    bash: [bash]
    pwsh: [bash]
    read: [read]
    read_image: [read]
    write: [edit]
    edit: [edit]
    str_replace_editor: [edit]
    glob: [glob, list]
    grep: [grep]
    web_fetch: [webfetch]
    web_search: [websearch]
    subagent: [task]
    skill: [skill]
    todo_write: [todowrite]
    ask_user_question: [question]
    lsp: [lsp]
  deny:
    settings:
      permission: &denied { "{tool}**": deny }
      agent: { build: { permission: *denied }, plan: { permission: *denied } }
  # The tools of MCP servers are named server_tool.
  only:
    settings:
      permission: &no-mcp { "*_**": deny }
      agent: { build: { permission: *no-mcp }, plan: { permission: *no-mcp } }

lead:
  toolPrefix: supervisor_
  only:
    settings:
      permission: &only-ours
        "*_**": deny
        supervisor_subagent_role: allow
        supervisor_send_message: allow
        supervisor_*_subagent: allow
        supervisor_*_subagents: allow
      agent: { build: { permission: *only-ours }, plan: { permission: *only-ours } }
  hint:
    en: Check that opencode's settings do not switch off an MCP server named supervisor.
    zh: 请检查 opencode 的设置是否关闭了名为 supervisor 的 MCP 服务器。

always:
  # It has no trusted folders, so no repository's configuration is loaded. That would drop AGENTS.md too.
  env: { OPENCODE_DISABLE_PROJECT_CONFIG: "1" }
  settings:
    instructions: ["{root}/AGENTS.md", "{cwd}/AGENTS.md"]
    # By default it asks about nothing. A key that is also in `tools` is sorted before the user's, whose rules so win.
    tools: { edit*: true, bash*: true, webfetch*: true, "*_*": true }
    permission: { edit*: ask, bash*: ask, webfetch*: ask, "*_*": ask, tas?: deny }
    # It never passes on a subagent's request, so the turn would hang.
    agent: { build: { permission: { tas?: deny } }, plan: { permission: { tas?: deny } } }
settings: { variable: OPENCODE_CONFIG_CONTENT }

resident:
  protocol: acp
  args: [acp]
  marks: [acp]
  always:
    # Only its log shows that it retries a request.
    args: [--print-logs]
    # It serves HTTP on loopback, to any local user unless there is a password.
    env: { OPENCODE_SERVER_PASSWORD: "{secret}" }
  logPrefix: timestamp=
  server: { user: opencode, userVariable: OPENCODE_SERVER_USERNAME, passwordVariable: OPENCODE_SERVER_PASSWORD }
  levels:
    plan: { mode: plan, plans: true }
    read-only: { mode: build }
  persona: &persona { settings: { instructions: ["{files}/persona.md"] }, files: { persona.md: "{value}" } }
  lead: {}

oneShot:
  defaults: { input: transcript, output: text, promptVia: stdin }
  args: [run]
  marks: [run, -m, --model, --agent, --variant, --format, --title, -f, --file, --dir, --thinking, --auto]
  levels:
    plan: { plans: true, overlay: { args: [--agent, plan] }, confined: &commands { settings: { permission: { bash*: allow } } } }
    read-only: { confined: *commands }
    ask: {}
    write:
      confined: *commands
      overlay: { settings: { permission: { edit*: allow } } }
      guard: { settings: { permission: { edi?: { "*{name}": ask, "*{name}/*": ask } } } }
    # --auto would also approve what the user's own rules ask about.
    full: { overlay: { settings: { permission: { edit*: allow, bash*: allow, webfetch*: allow, "*_*": allow, read*: allow }, tools: { read*: true } } } }
  modelFlags: [--model, -m]
  model: { args: [--model, "{value}"] }
  effort: { args: [--variant, "{value}"] }
  persona: *persona
  lead:
    settings:
      mcp: { supervisor: { type: local, command: ["{relay}", relay, "{socket}"], enabled: true } }
      permission: &ours
        supervisor_subagent_role: allow
        supervisor_send_message: allow
        supervisor_*_subagent: allow
        supervisor_*_subagents: allow
      agent: { build: { permission: *ours }, plan: { permission: *ours } }
