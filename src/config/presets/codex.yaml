id: codex
name: Codex
program: codex
install: npm install -g @openai/codex
minimumVersion: 0.142.5
login:
  en: Run `codex login`.
  zh: 请运行 `codex login`。
readsAgentsMd: true
takesImages: true
efforts: [low, medium, high, xhigh]

terminal:
  # Its background server would keep the thread open after the user has quit. With this override it runs without that
  # server, as with `--no-daemon`, and no release refuses it as an unknown flag.
  resume: [-c, check_for_update_on_startup=false, resume, "{id}"]
  keeps: [-c, --config, --enable, --disable]
  homes: [CODEX_HOME]

variables:
  endpoints: [OPENAI_BASE_URL]
  credentials: [OPENAI_API_KEY, CODEX_API_KEY, CODEX_ACCESS_TOKEN]
  nesting: [CODEX_SANDBOX*, CODEX_THREAD_ID, CODEX_SESSION_ID, CODEX_CI, CODEX_INTERNAL_ORIGINATOR_OVERRIDE]

modes:
  default: { level: ask }
  full-auto: { level: write }
  danger: { level: full }
renamedModes: { yolo: danger }
modeFlags:
  --sandbox: null
  -s: null
  --full-auto: full-auto
  --yolo: danger
  --dangerously-bypass-approvals-and-sandbox: danger

knownTools:
  edits: [apply_patch]
  widening:
    request_permissions:
      en: Its commands will have these permissions for the rest of the turn.
      zh: 在这一轮余下的时间里，它的命令都将拥有这些权限。

allowRules:
  files: ["${CODEX_HOME:-~/.codex}/rules", .codex/rules, /etc/codex/rules]
shell:
  cli: codex
  ownFolders: ["${CODEX_HOME:-~/.codex}"]
  # It passes over a `bwrap` in a folder that it takes for writable. The stand-in gives commands those folders back.
  overlay:
    settings: { sandbox_workspace_write.exclude_slash_tmp: true, sandbox_workspace_write.exclude_tmpdir_env_var: true }
  # With any of these its commands stay in its own sandbox.
  obstacles:
    - at: /shell_environment_policy/set/PATH
      files: &config ["${CODEX_HOME:-~/.codex}/config.toml", .codex/config.toml, /etc/codex/config.toml]
    - { at: /shell_environment_policy/inherit, is: none, files: *config }
    - { at: /features/use_legacy_landlock, files: *config }
    - { at: /sandbox_workspace_write/network_access, is: false, files: *config }
    - files: [/etc/codex/requirements.toml, /etc/codex/managed_config.toml]
byFolder: { projects: "${CODEX_HOME:-~/.codex}/config.toml" }
ownFiles: [.codex, .agents]

tools:
  names:
    bash: [exec_command, write_stdin]
    read: [exec_command]
    glob: [exec_command]
    grep: [exec_command]
    read_image: [view_image]
    write: [apply_patch]
    edit: [apply_patch]
    str_replace_editor: [apply_patch]
    web_search: [web_search]
    web_fetch: [web_search]
    subagent: [spawn_agent]
  switches:
    exec_command: &no-shell { settings: { features.shell_tool: false } }
    write_stdin: *no-shell
    view_image: { settings: { features.view_image: false } }
    web_search: { settings: { web_search: disabled } }
    spawn_agent: { settings: { features.multi_agent: false, agents.enabled: false } }
  heldByReadOnly: [apply_patch]

lead:
  toolPrefix: mcp__supervisor__
  hint:
    en: Rename any remote MCP server of yours that is named supervisor, and check that Codex's requirements.toml allows that name.
    zh: 如果你有名为 supervisor 的远程 MCP 服务器，请为它改名，并检查 Codex 的 requirements.toml 是否允许启动名为 supervisor 的 MCP 服务器。

throwaway: { settings: { features.apps: false, features.plugins: false, features.goals: false } }
settings: { flag: -c }

resident:
  protocol: codex
  args: [app-server]
  marks: [app-server]
  # Or its own reviewing model could approve what the session does not allow.
  schema: { strict: true }
  always: { settings: { approvals_reviewer: user } }
  levels:
    plan: { mode: on-request, sandbox: read-only, plans: true }
    read-only: { mode: on-request, sandbox: read-only }
    ask: { mode: untrusted, sandbox: read-only }
    write: { mode: on-request, sandbox: workspace-write }
    # With `never` it would refuse, not ask, what a rule of the user's asks about.
    full: { mode: on-request, sandbox: danger-full-access }
  # These merge with the user's own server of that name, so they set all that could keep ours from working.
  lead: &server
    settings:
      mcp_servers.supervisor.command: "{relay}"
      mcp_servers.supervisor.args: [relay, "{socket}"]
      mcp_servers.supervisor.enabled: true
      mcp_servers.supervisor.tool_timeout_sec: 300
      mcp_servers.supervisor.supports_parallel_tool_calls: true
      mcp_servers.supervisor.default_tools_approval_mode: approve
  mcpServers: {}

oneShot:
  defaults: { input: transcript, output: codex-jsonl, promptVia: stdin-dash }
  args: [exec]
  formats: { output=codex-jsonl: [--json] }
  marks:
    - exec
    - --json
    - --skip-git-repo-check
    - --full-auto
    - --yolo
    - --dangerously-bypass-approvals-and-sandbox
    - --sandbox
    - -s
    - --model
    - -m
    - --profile
    - -p
    - --oss
    - --local-provider
    - --cd
    - -C
    - --add-dir
    - --image
    - -i
    - --ephemeral
    - --ignore-user-config
    - --ignore-rules
    - --output-schema
    - --output-last-message
    - -o
    - --color
  always: { args: [--skip-git-repo-check] }
  levels:
    # A command that a rule allows would run outside the sandbox, unless a profile denies reading something.
    # --ignore-rules would also drop the rules that forbid.
    plan:
      sandbox: read-only
      overlay:
        settings:
          approval_policy: never
          default_permissions: dsh-supervisor
          permissions.dsh-supervisor.extends: ":read-only"
          permissions.dsh-supervisor.filesystem./dsh-supervisor-unreadable: deny
    ask: { sandbox: read-only, overlay: &sandbox { args: [--sandbox, "{sandbox}"] } }
    write: { sandbox: workspace-write, overlay: *sandbox, writable: { args: [--add-dir, "{folder}"] } }
    full: { sandbox: danger-full-access, overlay: *sandbox }
  schema:
    overlay: { args: [--output-schema, "{files}/schema.json"], files: { schema.json: "{value}" } }
    strict: true
    notWith: [--output-schema]
  modelFlags: [--model, -m]
  model: { args: [--model, "{value}"] }
  effort: { settings: { model_reasoning_effort: "{value}" } }
  lead: *server
