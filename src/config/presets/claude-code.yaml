id: claude-code
name: Claude Code
program: claude
install: npm install -g @anthropic-ai/claude-code
minimumVersion: 2.1.199
login:
  en: Run `claude auth login`, or set ANTHROPIC_API_KEY.
  zh: 请运行 `claude auth login`，或设置 ANTHROPIC_API_KEY。
takesImages: true
models: { fable: Fable, opus: Opus, sonnet: Sonnet, haiku: Haiku }
efforts: [low, medium, high, xhigh, max]

terminal:
  resume: [--resume, "{id}"]
  keeps: [--model, --settings, --add-dir, --mcp-config, --plugin-dir]
  homes: [CLAUDE_CONFIG_DIR]
  projects: "${CLAUDE_CONFIG_DIR:-~/.claude}/projects"

variables:
  endpoints: [ANTHROPIC_BASE_URL, ANTHROPIC_BEDROCK_BASE_URL, ANTHROPIC_VERTEX_BASE_URL, ANTHROPIC_FOUNDRY_BASE_URL]
  credentials:
    - ANTHROPIC_API_KEY
    - ANTHROPIC_AUTH_TOKEN
    - ANTHROPIC_CUSTOM_HEADERS
    - ANTHROPIC_FOUNDRY_API_KEY
    - CLAUDE_CODE_OAUTH_TOKEN
    - AWS_BEARER_TOKEN_BEDROCK
  declined:
    variable: ANTHROPIC_API_KEY
    file: "${CLAUDE_CONFIG_DIR:-~}/.claude.json"
    list: /customApiKeyResponses/rejected
  nesting:
    - CLAUDECODE
    - CLAUDE_CODE_ENTRYPOINT
    - CLAUDE_CODE_SSE_PORT
    - CLAUDE_CODE_SESSION_ID
    - CLAUDE_CODE_CHILD_SESSION
    - CLAUDE_CODE_MESSAGING_SOCKET
    - CLAUDE_PROJECT_DIR
    - CLAUDE_PID

modes:
  default: { level: ask }
  acceptEdits: { level: write, native: true }
  bypassPermissions: { level: full }
  plan: { level: plan }
  auto: { level: write, native: true }
  dontAsk: { level: ask, native: true }
renamedModes: { manual: default }
modeFlags: { --permission-mode: null, --dangerously-skip-permissions: bypassPermissions }

knownTools:
  reads: [Read, Glob, Grep]
  edits: [Edit, MultiEdit, Write, NotebookEdit]
  commands: [Bash, Monitor]
  actingCommands: [config, settings, output-style, autocompact, auto-mode-setup, mcp, heapdump, insights]
  leftOutCommands:
    model: [model, effort, fast]
    terminal: [agents, color, focus, __remote-workflow, workflow-launch-exec]
  widening:
    Skill:
      en: The tools that this skill lists will run without asking for the rest of the turn.
      zh: 在这一轮余下的时间里，此技能列出的工具将不经询问直接运行。

allowRules:
  files: ["${CLAUDE_CONFIG_DIR:-~/.claude}/settings.json", .claude/settings.json, .claude/settings.local.json]
  lists: [/permissions/allow]
  flags: [--allowedTools, --allowed-tools]
  each: { settings: { permissions: { ask: ["{rule}"] } } }
  reading: [Read, Glob, Grep, LSP]
  commands: [Bash, Monitor]
  signs: [/sandbox/enabled]
  any: { settings: { sandbox: { autoAllowBashIfSandboxed: false } } }
  definitions:
    folders:
      - ${CLAUDE_CONFIG_DIR:-~/.claude}/agents
      - ${CLAUDE_CONFIG_DIR:-~/.claude}/commands
      - ${CLAUDE_CONFIG_DIR:-~/.claude}/skills
      - ${CLAUDE_CONFIG_DIR:-~/.claude}/plugins/cache
      - .claude/agents
      - .claude/commands
      - .claude/skills
    rules: allowed-tools
    mode: permissionMode
    asking: [default, manual, plan, dontAsk]
    freed: [Bash, Monitor, PowerShell, Edit, Write, NotebookEdit, mcp__*]

shell:
  cli: claude
  ownFolders: ["${CLAUDE_CONFIG_DIR:-~/.claude}"]
  choice: { at: /env/CLAUDE_CODE_SHELL, variables: [CLAUDE_CODE_SHELL, SHELL], accepts: [bash, zsh] }
  # These settings win over the environment, and over all others but an administrator's.
  overlay: { settings: { env: { CLAUDE_CODE_SHELL: "{shell}" } } }
  wayOut: { settings: { permissions: { ask: ["Bash(unconfined)"] } } }
  askAlways: { settings: { permissions: { ask: [Bash, Monitor] } } }
  obstacles:
    - at: /env/CLAUDE_CODE_SHELL
      files: &managed
        - /etc/claude-code/managed-settings.json
        - /etc/claude-code/managed-settings.d
        - /Library/Application Support/ClaudeCode/managed-settings.json
        - /Library/Application Support/ClaudeCode/managed-settings.d
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/remote-settings.json
    - files:
        - /Library/Managed Preferences/com.anthropic.claudecode.plist
    # Its own sandbox would be around the stand-in, and one sandbox cannot be started inside another.
    - { at: /sandbox/enabled, files: *managed }
    - { at: /sandbox/enabled }

# With -p it treats every folder as trusted.
trust:
  file: "${CLAUDE_CONFIG_DIR:-~}/.claude.json"
  folders: /projects
  at: /hasTrustDialogAccepted
  accepted: true
  untrusted: { args: [--setting-sources, user] }
byFolder: { ruleLists: [ask, deny] }
ownFiles: [.claude, .claude.json, .mcp.json]

tools:
  names:
    bash: [Bash, Monitor, PowerShell]
    pwsh: [PowerShell]
    read: [Read]
    read_image: [Read]
    write: [Write]
    edit: [Edit, NotebookEdit]
    str_replace_editor: [Edit]
    glob: [Glob]
    grep: [Grep]
    web_fetch: [WebFetch]
    web_search: [WebSearch]
    subagent: [Agent, Task, Workflow]
    send_message: [SendMessage]
    list_agents: [ListAgents]
    job_kill: [TaskStop]
    skill: [Skill]
    todo_write: [TodoWrite, TaskCreate, TaskGet, TaskList, TaskUpdate]
    ask_user_question: [AskUserQuestion]
    exit_plan_mode: [ExitPlanMode]
    lsp: [LSP]
    workflow: [Workflow]
    schedule_create: [CronCreate, ScheduleWakeup]
    schedule_delete: [CronDelete]
    schedule_list: [CronList]
  others: [EnterPlanMode, EnterWorktree, ExitWorktree, ReportFindings, ToolSearch]
  deny: { args: ["--disallowedTools={tool}"] }
  only: { args: ["--tools={allowed}", --strict-mcp-config, --disallowedTools=mcp__*] }
  mcpPrefix: mcp__
  patterns: true

lead:
  toolPrefix: mcp__supervisor__
  only: { args: ["--tools={allowed}", --strict-mcp-config] }
  serverFlags: [--mcp-config]
  forbiddenBy:
    - /etc/claude-code/managed-mcp.json
    - /Library/Application Support/ClaudeCode/managed-mcp.json
    - ${ProgramFiles}/ClaudeCode/managed-mcp.json
  hint:
    en: Check that no managed-mcp.json, `allowedMcpServers` or `deniedMcpServers` of Claude Code shuts out a server named supervisor.
    zh: 请检查 Claude Code 的 managed-mcp.json、`allowedMcpServers` 或 `deniedMcpServers` 是否排除了名为 supervisor 的服务器。

always:
  settings:
    # Or plan mode would let a classifier run things unasked.
    useAutoModeDuringPlan: false
    # These change the repository, and by default do not ask.
    permissions: { ask: [EnterWorktree, ExitWorktree, "Agent(isolation:worktree)"] }
instructionFlags: [--append-system-prompt, --append-system-prompt-file]
settings: { file: settings.json, absorbs: --settings, overlay: { args: [--settings, "{files}/settings.json"] } }

resident:
  protocol: claude
  args: [-p, --input-format, stream-json, --output-format, stream-json, --verbose, --include-partial-messages]
  marks: [--permission-prompt-tool]
  schema: { notWith: [--json-schema] }
  always: { args: [--permission-prompt-tool, stdio, --permission-mode, default] }
  # Above read-only it goes on asking and the policy answers. That holds as root, and a change keeps the process.
  levels:
    plan: { mode: plan, plans: true }
    read-only: { mode: default }
  # `alwaysLoad` makes the first turn wait for the server. `timeout` wins over the user's MCP_TOOL_TIMEOUT.
  lead:
    args: &server ["--mcp-config={files}/mcp.json"]
    files: &server-file
      mcp.json: '{"mcpServers":{"supervisor":{"command":{quotedRelay},"args":["relay","{socket}"],"alwaysLoad":true,"timeout":100000000}}}'
  mcpServers: &users-servers
    overlay: { args: ["--mcp-config={files}/servers.json"], files: { servers.json: '{"mcpServers":{servers}}' } }
    fields: { alwaysLoad: true }

oneShot:
  defaults: { input: stream-json, output: stream-json, promptVia: stdin }
  args: [-p]
  formats:
    input=stream-json: [--input-format, stream-json]
    output=stream-json: [--output-format, stream-json, --verbose, --include-partial-messages]
  marks: [-p, --print, --output-format, --input-format]
  always: { args: [--permission-mode, "{mode}"] }
  levels:
    # Only a deny rule keeps it from its memory, which can be anywhere. Its own plan mode would need to write a file.
    plan: &no-edits
      mode: default
      overlay: { settings: { permissions: { deny: ["Edit(//**)"] } } }
      confined: &commands { settings: { permissions: { allow: [Bash, Monitor] } } }
    read-only: *no-edits
    ask: { mode: default }
    write:
      mode: acceptEdits
      confined: *commands
      guard: { settings: { permissions: { ask: ["Edit(./**/{name})", "Edit(./**/{name}/**)"] } } }
    full: { mode: bypassPermissions }
  asRoot:
    mode: acceptEdits
    overlay: { args: ["--allowedTools=Bash,Monitor,Read,Edit,Write,NotebookEdit,WebFetch,WebSearch"] }
  schema: { overlay: { args: [--json-schema, "{value}"] }, notWith: [--json-schema] }
  modelFlags: [--model]
  model: { args: [--model, "{value}"] }
  effort: { args: [--effort, "{value}"] }
  # With a snapshot, a resumed session would keep its first persona.
  persona:
    args: [--system-prompt-snapshot=off, --append-system-prompt-file, "{files}/persona.md"]
    files: { persona.md: "{value}" }
  lead: { args: *server, files: *server-file, settings: { permissions: { allow: [mcp__supervisor] } } }
  mcpServers: *users-servers
