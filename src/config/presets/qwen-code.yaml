id: qwen-code
name: Qwen Code
program: qwen
install: npm install -g @qwen-code/qwen-code
minimumVersion: 0.15.10
login:
  en: Run `qwen` and type /auth, or set OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL.
  zh: 请运行 `qwen` 并输入 /auth，或设置 OPENAI_API_KEY、OPENAI_BASE_URL 和 OPENAI_MODEL。
readsAgentsMd: true
takesImages: true

terminal:
  resume: [--resume, "{id}"]
  keeps: [--model, -m, --include-directories]
  homes: [QWEN_HOME]

variables:
  endpoints: [OPENAI_BASE_URL, QWEN_BASE_URL]
  anyVendor: true
  credentials: [OPENAI_API_KEY, QWEN_API_KEY, QWEN_CUSTOM_API_KEY_*, DASHSCOPE_API_KEY, BAILIAN_*]
  nesting:
    - QWEN_CODE
    - QWEN_CODE_AGENT_ID
    - QWEN_CODE_IDE_*
    - QWEN_CODE_LAUNCHER_*
    - QWEN_CODE_MESSAGING_SOCKET
    - QWEN_CODE_PROJECT_DIR
    - QWEN_CODE_PROMPT_ID
    - QWEN_CODE_SESSION_ID

modes:
  default: { level: ask }
  auto-edit: { level: write }
  auto: { level: write, native: true }
  yolo: { level: full }
  plan: { level: plan }
modeFlags: { --approval-mode: null, --yolo: yolo, -y: yolo }

knownTools:
  reads: [read_file, zoom_image, glob, list_directory, grep_search]
  edits: [edit, write_file, notebook_edit]
  commands: [run_shell_command, monitor]
  harmlessCommands: [help, about, status, stats, context, compress]
  leftOutCommands:
    model: [model, effort]
    permissions: [directory, dir]
    session: [clear, reset, new]
    terminal: [auth, connect, login, update]
  widening:
    skill:
      en: The tools that this skill lists will run without asking from now on, except under read-only.
      zh: 从现在起，此技能列出的工具将不经询问直接运行（只读模式下除外）。
    agent:
      en: In a folder that Qwen Code trusts, its subagent will edit files, anywhere, without asking.
      zh: 在 Qwen Code 信任的文件夹中，它的子智能体将不经询问直接编辑任何位置的文件。

allowRules:
  files: ["${QWEN_HOME:-~/.qwen}/settings.json", .qwen/settings.json]
  lists: [/permissions/allow, /tools/allowed]
  flags: [--allowed-tools]
  each: { settings: { permissions: { ask: ["{rule}"] } } }
  reading: [Read, ReadFile, read_file, read_many_files, glob, list_directory, grep_search, ask_user_question]
  commands: [run_shell_command, Bash, Shell, ShellTool, monitor, Monitor]
  # A server may be marked as trusted, and a bundled skill switched on again.
  signs: [/mcpServers, /skills/enabled]
  any:
    settings:
      permissions: { ask: [mcp__*] }
      skills: { disabled: &granting [batch, extension-creator, loop, qc-helper, review, simplify, stuck] }
  definitions:
    folders:
      - ${QWEN_HOME:-~/.qwen}/agents
      - ${QWEN_HOME:-~/.qwen}/skills
      - ${QWEN_HOME:-~/.qwen}/extensions
      - ~/.agents/skills
      - .qwen/agents
      - .qwen/skills
      - .agents/skills
    rules: allowedTools
askRules: { lists: [/permissions/ask] }
shell:
  cli: qwen
  ownFolders: ["${QWEN_HOME:-~/.qwen}"]
  wayOut: { settings: { permissions: { ask: ["run_shell_command(unconfined)"] } } }
  askAlways: { settings: { permissions: { ask: [run_shell_command, monitor] } } }
  ownSandbox:
    variable: QWEN_SANDBOX
    flags: [--sandbox, -s]
    files: ["${QWEN_HOME:-~/.qwen}/settings.json"]
    at: /tools/sandbox
  obstacles:
    - { at: /tools/executionSandbox/filesystem }
    - at: /tools/executionSandbox/filesystem
      files: &system
        - ${QWEN_CODE_SYSTEM_SETTINGS_PATH}
        - ${QWEN_CODE_SYSTEM_DEFAULTS_PATH}
        - /etc/qwen-code/settings.json
        - /etc/qwen-code/system-defaults.json
        - /Library/Application Support/QwenCode/settings.json
        - /Library/Application Support/QwenCode/system-defaults.json
    - { at: /tools/sandbox, files: *system }
trust: &trust { file: &trusted "${QWEN_HOME:-~/.qwen}/trustedFolders.json", folders: "", at: "", accepted: TRUST_FOLDER }
byFolder: { trustFile: { variable: QWEN_CODE_TRUSTED_FOLDERS_PATH, file: *trusted }, ruleLists: [ask, deny] }
ownFiles: [.qwen, .env]

tools:
  names:
    bash: [run_shell_command, monitor, exec]
    pwsh: [run_shell_command]
    read: [read_file]
    read_image: [read_file, zoom_image]
    write: [write_file]
    edit: [edit, notebook_edit]
    str_replace_editor: [edit]
    glob: [glob, list_directory]
    grep: [grep_search]
    web_fetch: [web_fetch]
    web_search: [web_search]
    subagent: [agent, create_sub_session, team_create, workflow]
    send_message: [send_message]
    list_agents: [list_agents]
    job_kill: [task_stop]
    skill: [skill]
    todo_write: [todo_write, task_create, task_update, task_list]
    ask_user_question: [ask_user_question]
    exit_plan_mode: [exit_plan_mode]
    lsp: [lsp]
    workflow: [workflow]
    schedule_create: [cron_create, loop_wakeup]
    schedule_delete: [cron_delete]
    schedule_list: [cron_list]
    get_goal: [get_goal]
    update_goal: [update_goal]
  others:
    - artifact
    - enter_plan_mode
    - enter_worktree
    - exit_worktree
    - image_gen
    - propose_goal
    - read_mcp_resource
    - record_artifact
    - record_source
    - report_findings
    - save_memory
    - tool_call
    - tool_search
  deny: { settings: { tools: { disabled: ["{tool}"] } } }
  only: { args: [--allowed-mcp-server-names=none] }
  mcpPrefix: mcp__

lead:
  toolPrefix: mcp__supervisor__
  only: { args: [--allowed-mcp-server-names=supervisor] }
  serverFlags: [--allowed-mcp-server-names]
  introduction: >-
    The MCP server `supervisor` has the tools mcp__supervisor__subagent_role, mcp__supervisor__send_message,
    mcp__supervisor__wait_subagents, mcp__supervisor__list_subagents, mcp__supervisor__merge_subagent and
    mcp__supervisor__close_subagent. If they are not in your list, look one up with tool_search and call it through tool_call.
  hint:
    en: >-
      Qwen Code's one-shot command and its older releases start MCP servers only in a folder that is in its
      trustedFolders.json. Also check that `mcp.allowed` and `mcp.excluded` in its settings allow a server named supervisor.
    zh: Qwen Code 的单次命令和较旧版本只在其 trustedFolders.json 中列出的文件夹里启动 MCP 服务器。另请检查 Qwen Code 设置中的 `mcp.allowed` 和 `mcp.excluded` 是否允许启动名为 supervisor 的服务器。

instructionFlags: [--append-system-prompt]
always:
  env: { QWEN_CODE_NO_RELAUNCH: "true", BASH_ENV: "{files}/no-input.sh" }
  # A command gets a terminal at which nobody can type, and would wait there for input. With that terminal switched
  # off, Qwen Code can lose the output of a command that ends quickly.
  files: { no-input.sh: "if [ -t 0 ]; then exec </dev/null; fi" }
  settings:
    # Left to itself it trusts every folder. This is a default, so the user's own setting wins.
    security: { folderTrust: { enabled: true } }
    # These change the repository, and by default do not ask.
    permissions: { ask: [enter_worktree, exit_worktree] }
    # Loading one of these bundled skills allows its tools for good, even after a resume. The user's `skills.enabled` wins.
    skills: { defaultDisabled: *granting }
settings:
  file: system-defaults.json
  overlay: { env: { QWEN_CODE_SYSTEM_DEFAULTS_PATH: "{files}/system-defaults.json" } }
  replaces:
    - ${QWEN_CODE_SYSTEM_DEFAULTS_PATH}
    - /etc/qwen-code/system-defaults.json
    - /Library/Application Support/QwenCode/system-defaults.json
    - ${ProgramData}/qwen-code/system-defaults.json

resident:
  protocol: acp
  args: [--acp]
  marks: [--acp, --experimental-acp]
  # Only the log of its API clients shows that it retries a request.
  always: { args: [--approval-mode, default], env: { OPENAI_LOG: info, ANTHROPIC_LOG: info } }
  logPrefix: "[log_"
  # Its freer modes are refused in an untrusted folder, so it goes on asking and the policy answers.
  levels:
    plan: { mode: plan, plans: true }
    read-only: { mode: default }
  persona: &persona { args: ["--append-system-prompt={value}"] }
  # In plan mode it refuses a tool that it would have to ask about.
  lead: { settings: &allowed { permissions: { allow: [mcp__supervisor] } } }
  # The variable makes it wait for them. One that is added after the start would lose its `env` and headers.
  mcpServers: { trust: *trust, overlay: { env: { QWEN_CODE_LEGACY_MCP_BLOCKING: "1" } } }

oneShot:
  defaults: { input: transcript, output: text, promptVia: stdin }
  formats: { promptVia=argv: [-p] }
  marks: [-p, --prompt, -o, --output-format, --json-schema]
  always: { args: [--approval-mode, "{mode}"] }
  # Its freer modes fall back to `default` in an untrusted folder, where allow rules still hold.
  levels:
    plan: { mode: plan, plans: true }
    read-only:
      mode: default
      confined: &commands { settings: { permissions: { allow: [run_shell_command, monitor] } } }
    ask: { mode: default }
    write:
      mode: default
      confined: *commands
      overlay: { settings: { permissions: { allow: ["edit(./**)", "write_file(./**)"] } } }
      guard: { settings: { permissions: { ask: ["edit(./**/{name})", "edit(./**/{name}/**)"] } } }
    full:
      mode: yolo
      asked: { settings: { permissions: { deny: ["{rule}"] } } }
      overlay: { settings: { permissions: { allow: [run_shell_command, monitor, edit, write_file, read_file, web_fetch] } } }
  # It refuses the flag over ACP and with stream-json input.
  schema: { overlay: { args: [--json-schema, "{value}"] }, notWith: [--json-schema, --input-format] }
  modelFlags: [--model, -m]
  model: { args: [--model, "{value}"] }
  persona: *persona
  lead:
    args: ["--mcp-config={files}/mcp.json"]
    files: { mcp.json: '{"mcpServers":{"supervisor":{"command":{quotedRelay},"args":["relay","{socket}"],"alwaysLoadTools":true}}}' }
    settings: *allowed
