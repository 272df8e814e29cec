id: copilot
name: GitHub Copilot CLI
program: copilot
install: npm install -g @github/copilot
yieldsName: true
minimumVersion: 1.0.102
login:
  en: Run `copilot login`, or set COPILOT_GITHUB_TOKEN.
  zh: 请运行 `copilot login`，或设置 COPILOT_GITHUB_TOKEN。
readsAgentsMd: true
takesImages: true

terminal:
  resume: ["--resume={id}"]
  keeps: [--model, --add-dir]
  homes: [COPILOT_HOME]

# GH_TOKEN and GITHUB_TOKEN are for other work too, so a route has to pass them by name.
variables:
  endpoints: [COPILOT_PROVIDER_BASE_URL, COPILOT_GH_HOST]
  credentials:
    - COPILOT_GITHUB_TOKEN
    - COPILOT_PROVIDER_API_KEY
    - COPILOT_PROVIDER_API_KEY_COMMAND
    - COPILOT_PROVIDER_BEARER_TOKEN
    - COPILOT_PROVIDER_HEADERS
  nesting: [COPILOT_CLI, COPILOT_AGENT_SESSION_ID, COPILOT_PROJECT_DIR, COPILOT_CLI_RESOLVED_DIST_DIR]

modes:
  default: { level: ask }
  allow-all: { level: full }
  plan: { level: plan }
renamedModes: { yolo: allow-all }
modeFlags: { --allow-all: allow-all, --allow-all-tools: allow-all, --yolo: allow-all, --plan: plan }

knownTools:
  reads: [view, grep, rg, glob]
  edits: [edit, create, apply_patch, str_replace_editor]
  commands: [bash]
  harmlessCommands: [compact, context, env, usage]
  leftOutCommands:
    model: [model, models]
    permissions: [add-dir, allow-all, yolo, autopilot, cwd, cd, permissions, plan, sandbox]
    # ACP has no way to show a turn that a schedule or another device starts.
    terminal: [after, every, remote]

# It has no rule that asks, so under read-only one that denies takes the place of what the user has allowed.
allowRules:
  files:
    - ${COPILOT_HOME:-~/.copilot}/permissions-config.json
    - ${COPILOT_HOME:-~/.copilot}/settings.json
    - /etc/github-copilot/managed-settings.json
  signs: [/locations, /permissions/allow]
  flags: [--allow-tool, --assisted-approval]
  any: { args: [--deny-tool=write] }
  anyCommand: { args: [--deny-tool=shell] }
shell:
  cli: copilot
  ownFolders: ["${COPILOT_HOME:-~/.copilot}", "${COPILOT_PKG_CACHE_HOME}", "${COPILOT_CACHE_HOME}"]
  overlay: { env: { COPILOT_BASH_PATH: "{shell}" } }
  obstacles: [{ at: /sandbox }]
# Over ACP it starts these in a folder that it does not trust, too.
plugins:
  folders: [.github/hooks, .github/extensions]
  files: [.github/lsp.json]
  definitions: [.github/agents, .claude/agents]
  keys: [lspServers, mcp-servers, mcpServers, hooks]
  trust: { file: "${COPILOT_HOME:-~/.copilot}/config.json", folders: /trustedFolders }
ownFiles:
  - .copilot
  - .github/agents
  - .github/copilot
  - .github/extensions
  - .github/hooks
  - .github/lsp.json
  - .github/mcp.json

tools:
  names:
    bash: [bash, read_bash, write_bash, stop_bash, list_bash]
    pwsh: [powershell, read_powershell, write_powershell, stop_powershell, list_powershell]
    read: [view]
    read_image: [view]
    write: [create, apply_patch]
    edit: [edit, apply_patch, str_replace_editor]
    str_replace_editor: [edit, str_replace_editor]
    glob: [glob]
    grep: [grep, rg]
    web_fetch: [web_fetch]
    web_search: [web_search]
    subagent: [task, read_agent, write_agent]
    list_agents: [list_agents]
    skill: [skill]
    ask_user_question: [ask_user]
    lsp: [lsp]
  others: [sql]
  deny: { args: ["--excluded-tools={tool}"] }
  # An empty list would allow every tool.
  only: { args: ["--available-tools=none,{allowed}"] }

lead:
  toolPrefix: supervisor-
  only:
    args:
      - --available-tools=none,{allowed}
      - --available-tools=supervisor-subagent_role,supervisor-send_message,supervisor-wait_subagents
      - --available-tools=supervisor-list_subagents,supervisor-merge_subagent,supervisor-close_subagent
  serverFlags: [--available-tools]
  introduction: The tools whose names begin with `supervisor-` hand work to subagents.
  hint:
    en: Check that neither Copilot CLI's settings nor your organization's policy switches off an MCP server named supervisor.
    zh: 请检查 Copilot CLI 的设置或你所在组织的策略是否关闭了名为 supervisor 的 MCP 服务器。

always:
  env: { COPILOT_ALLOW_ALL: "false", COPILOT_ASSISTED_APPROVAL: "false" }
settings: { enforced: [COPILOT_ALLOW_ALL, COPILOT_ASSISTED_APPROVAL, COPILOT_BASH_PATH] }

resident:
  protocol: acp
  dialect: copilot
  args: [--acp]
  marks: [--acp]
  # Its own plan mode refuses every command that it cannot classify.
  levels:
    plan: { mode: Agent }
  # With a provider of the user's own it lists no models.
  modelVariables: [COPILOT_MODEL, COPILOT_PROVIDER_MODEL_ID]
  # It refuses a local server in session/new.
  lead:
    args: ["--additional-mcp-config=@{files}/mcp.json"]
    files: { mcp.json: '{"mcpServers":{"supervisor":{"command":{quotedRelay},"args":["relay","{socket}"],"tools":["*"]}}}' }
  mcpServers:
    overlay: { args: ["--additional-mcp-config=@{files}/servers.json"], files: { servers.json: '{"mcpServers":{servers}}' } }
    fields: { tools: ["*"] }
    believesHints: true
