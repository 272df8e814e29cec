# A fork of opencode, whose preset explains the spelling of the permission keys.
id: kilo
name: Kilo CLI
program: kilo
install: npm install -g @kilocode/cli
yieldsName: true
minimumVersion: 7.7.7
login:
  en: Run `kilo auth login`.
  zh: 请运行 `kilo auth login`。
takesImages: true

terminal:
  resume: [--session, "{id}"]
  homes: [XDG_DATA_HOME]

variables:
  anyVendor: true
  credentials: [KILO_API_KEY]
  nesting: [KILO, KILO_PID, KILO_CLIENT, KILO_PARENT_PID, KILO_RUN_ID, KILO_PROCESS_ROLE]

modes:
  default: { level: ask }
  code: { level: write }
  auto: { level: full }
  plan: { level: plan }
modeFlags: { --auto: auto }

knownTools:
  reads: [read, glob, grep]
  edits: [edit, write, apply_patch]
  commands: [bash]
  harmlessCommands: [compact]
  leftOutCommands: { session: [resume-claude, resume-codex] }

allowRules:
  files:
    - ${XDG_CONFIG_HOME:-~/.config}/kilo/config.json
    - ${XDG_CONFIG_HOME:-~/.config}/kilo/kilo.json
    - ${XDG_CONFIG_HOME:-~/.config}/kilo/opencode.json
    - ${XDG_CONFIG_HOME:-~/.config}/kilo/kilo.jsonc
    - ${XDG_CONFIG_HOME:-~/.config}/kilo/opencode.jsonc
    - ${XDG_CONFIG_HOME:-~/.config}/kilo/agent
    - ${XDG_CONFIG_HOME:-~/.config}/kilo/agents
    - ~/.kilo/kilo.json
    - ~/.kilo/kilo.jsonc
    - ~/.kilocode/kilo.json
    - ~/.kilocode/kilo.jsonc
    - kilo.json
    - kilo.jsonc
    - opencode.json
    - opencode.jsonc
    - .kilo/kilo.json
    - .kilo/kilo.jsonc
    - .kilo/agent
    - .kilo/agents
    - .kilocode/kilo.json
    - .kilocode/kilo.jsonc
    - ${KILO_CONFIG}
    - ${KILO_CONFIG_DIR}
    - ${KILO_CONFIG_CONTENT}
  signs: [/permission, /agent/code/permission, /agent/build/permission, /tools, /agent/code/tools]
  any: { settings: { permission: &capped { "?dit": ask, "?*_*": ask }, agent: { code: { permission: *capped } } } }
  anyCommand: { settings: { permission: &asking { "?ash": ask }, agent: { code: { permission: *asking } } } }
# A folder stands for its .json files.
askRules:
  files:
    - ${KILO_PERMISSION}
    - ${KILO_CONFIG_DIR}/kilo.jsonc
    - /etc/kilo
    - /etc/kilo/kilo.jsonc
    - /Library/Application Support/kilo
    - /Library/Application Support/kilo/kilo.jsonc
  mappings: ["", /permission, /agent/code/permission, /agent/build/permission]
  agents: [code.md, build.md]
shell:
  cli: opencode
  ownFolders: ["${XDG_CONFIG_HOME:-~/.config}/kilo", "${KILO_CONFIG_DIR}", "${KILO_CONFIG}"]
  choice: { at: /shell, variables: [SHELL], accepts: [bash, zsh, sh, dash, ksh] }
  overlay: { settings: { shell: "{shell}" } }
  wayOut: { settings: { permission: &way-out { "b?sh": { unconfined: ask } }, agent: { code: { permission: *way-out } } } }
  withheld: [KILO_SERVER_PASSWORD]
  obstacles:
    - { at: /sandbox }
    - at: /shell
      files:
        - /etc/kilo
        - /etc/kilo/kilo.jsonc
        - /etc/kilo/opencode.jsonc
        - /Library/Application Support/kilo
        - /Library/Application Support/kilo/kilo.jsonc
        - /Library/Application Support/kilo/opencode.jsonc
    - files: [/Library/Managed Preferences/ai.opencode.managed.plist]
# It takes over the servers of its editor extension whatever this switch says.
plugins:
  folders: []
  files: [.kilo/mcp.json, .kilocode/mcp.json]
  keys: [mcpServers]
  switch: KILO_DISABLE_PROJECT_CONFIG
ownFiles: [.kilo, .kilocode, .kilocodemodes, kilo.json, kilo.jsonc]

tools:
  names:
    bash: [bash, background_process]
    pwsh: [bash]
    read: [read]
    read_image: [read]
    write: [edit]
    edit: [edit]
    str_replace_editor: [edit]
    glob: [glob]
    grep: [grep, semantic_search]
    web_fetch: [webfetch]
    web_search: [websearch]
    skill: [skill]
    todo_write: [todowrite]
    lsp: [lsp]
  deny: { settings: { permission: &denied { "{tool}**": deny }, agent: { code: { permission: *denied } } } }
  only: { settings: { permission: &no-mcp { "*_**": deny }, agent: { code: { permission: *no-mcp } } } }

lead:
  toolPrefix: supervisor_
  only:
    settings:
      permission: &only-ours
        "*_**": deny
        supervisor_subagent_role: allow
        supervisor_send_message: allow
        supervisor_*_subagent*: allow
      agent: { code: { permission: *only-ours } }
  hint:
    en: Check that Kilo's settings do not switch off an MCP server named supervisor.
    zh: 请检查 Kilo 的设置是否关闭了名为 supervisor 的 MCP 服务器。

# It would fill in {env:NAME} and {file:PATH} in `instructions`, so neither AGENTS.md nor a persona is given that way.
always:
  env:
    KILO_DISABLE_PROJECT_CONFIG: "1"
    # A daemon that is already running has none of our settings.
    KILO_NO_DAEMON: "1"
    KILO_DISABLE_SKILL_SHELL: "1"
  settings:
    tools: { edit*: true, bash*: true, webfetch*: true, "*_*": true }
    # It passes on neither a subagent's request nor a question or a suggestion, so the turn would hang.
    permission: { edit*: ask, bash*: ask, webfetch*: ask, "*_*": ask, tas?: deny, questio?: deny, sugges?: deny }
    agent: { code: { permission: { tas?: deny, questio?: deny, sugges?: deny } } }
settings: { variable: KILO_CONFIG_CONTENT, enforced: [KILO_NO_DAEMON] }

resident:
  protocol: acp
  dialect: kilo
  args: [acp]
  marks: [acp]
  always: { args: [--print-logs], env: { KILO_SERVER_PASSWORD: "{secret}" } }
  logPrefix: timestamp=
  server: { user: kilo, userVariable: KILO_SERVER_USERNAME, passwordVariable: KILO_SERVER_PASSWORD }
  # Its own plan mode refuses every command that is not on a list, and edits a plan file unasked.
  levels:
    plan: { mode: code }
  lead: {}
