id: gemini-cli
name: Gemini CLI
program: gemini
install: npm install -g @google/gemini-cli
minimumVersion: 0.47.0
login:
  en: Run `gemini` once and sign in, or set GEMINI_API_KEY.
  zh: 请运行一次 `gemini` 并登录，或设置 GEMINI_API_KEY。
takesImages: true
models: { auto: Auto, pro: Pro, flash: Flash, flash-lite: Flash-Lite }

terminal:
  resume: [--resume, "{id}"]
  keeps: [--model, -m, --include-directories]
  homes: [GEMINI_CLI_HOME]

variables:
  endpoints: [GOOGLE_GEMINI_BASE_URL, GOOGLE_VERTEX_BASE_URL]
  credentials: [GEMINI_API_KEY, GOOGLE_API_KEY, GOOGLE_CLOUD_ACCESS_TOKEN]
  harmless: [GEMINI_API_KEY_AUTH_MECHANISM]
  nesting: [GEMINI_CLI, GEMINI_CLI_IDE_*]

modes:
  default: { level: ask }
  auto_edit: { level: write }
  yolo: { level: full }
  plan: { level: plan }
modeFlags: { --approval-mode: null, --yolo: yolo, -y: yolo }

knownTools:
  reads: [read_file, read_many_files, glob, list_directory, grep_search]
  edits: [replace, write_file]
  commands: [run_shell_command]
  harmlessCommands: [help, about, compress]
  leftOutCommands: { session: [restore] }

allowRules:
  files:
    - "${GEMINI_CLI_HOME:-~}/.gemini/settings.json"
    - "${GEMINI_CLI_HOME:-~}/.gemini/policies"
    - "${GEMINI_CLI_HOME:-~}/.gemini/extensions"
    - .gemini/settings.json
    - .gemini/policies
  signs: [/tools/allowed, /tools/core, /policyPaths, /mcpServers]
  flags: [--allowed-tools]
  any:
    settings:
      rule:
        - { toolName: [write_file, replace], decision: ask_user, priority: 900 }
        - { toolName: "*", mcpName: "*", decision: ask_user, priority: 900 }
  anyCommand: { settings: { rule: [{ toolName: run_shell_command, decision: ask_user, priority: 900 }] } }
askRules:
  files: &system
    - ${GEMINI_CLI_SYSTEM_SETTINGS_PATH}
    - ${GEMINI_CLI_SYSTEM_DEFAULTS_PATH}
    - /etc/gemini-cli/settings.json
    - /etc/gemini-cli/system-defaults.json
    - /Library/Application Support/GeminiCli/settings.json
    - /Library/Application Support/GeminiCli/system-defaults.json
  lists: [/tools/confirmationRequired]
  policies:
    - ${GEMINI_CLI_HOME:-~}/.gemini/policies
    - .gemini/policies
    - /etc/gemini-cli/policies
    - /Library/Application Support/GeminiCli/policies
  extensions: ["${GEMINI_CLI_HOME:-~}/.gemini/extensions"]
  policyLists: [/policyPaths, /adminPolicyPaths]
  policyFlags: [--policy, --admin-policy]
  # The flag that carries our rules would hide these paths.
  denying: [/tools/core, /tools/exclude, /adminPolicyPaths]
shell:
  cli: gemini
  ownFolders: ["${GEMINI_CLI_HOME:-~}/.gemini"]
  wayOut:
    settings: { rule: [{ toolName: run_shell_command, commandPrefix: unconfined, decision: ask_user, priority: 950 }] }
  outranksUser: true
  ownSandbox: &sandbox
    variable: GEMINI_SANDBOX
    flags: [--sandbox, -s]
    files: ["${GEMINI_CLI_HOME:-~}/.gemini/settings.json"]
    at: /tools/sandbox
  obstacles:
    - { at: /security/toolSandboxing }
    - { at: /security/toolSandboxing, files: *system }
    - { at: /tools/sandbox, files: *system }
byFolder:
  trustFile: { variable: GEMINI_CLI_TRUSTED_FOLDERS_PATH, file: "${GEMINI_CLI_HOME:-~}/.gemini/trustedFolders.json" }
ownFiles: [.gemini]

tools:
  names:
    bash: [run_shell_command]
    pwsh: [run_shell_command]
    read: [read_file, read_many_files]
    read_image: [read_file]
    write: [write_file]
    edit: [replace]
    str_replace_editor: [replace]
    glob: [glob, list_directory]
    grep: [grep_search]
    web_fetch: [web_fetch]
    web_search: [google_web_search]
    subagent: [invoke_agent]
    skill: [activate_skill]
    todo_write: [write_todos]
    ask_user_question: [ask_user]
    exit_plan_mode: [exit_plan_mode]
    job_list: [list_background_processes]
    job_output: [read_background_output]
  others: [enter_plan_mode, update_topic, get_internal_docs, read_mcp_resource, list_mcp_resources]
  deny: { settings: { rule: [{ toolName: "{tool}", decision: deny, priority: 999 }] } }
  only:
    settings:
      rule:
        - { toolName: "*", mcpName: "*", decision: deny, priority: 999 }
        - { toolName: discovered_tool_*, decision: deny, priority: 999 }
  mcpPrefix: mcp_

lead:
  toolPrefix: mcp_supervisor_
  only:
    args: [--allowed-mcp-server-names=supervisor]
    settings: { rule: [{ toolName: discovered_tool_*, decision: deny, priority: 999 }] }
  serverFlags: [--allowed-mcp-server-names]
  hint:
    en: >-
      Gemini CLI starts MCP servers only in a folder that it trusts: run `gemini` in this folder, choose to trust it, and
      start a new conversation. If it does trust the folder, check that `mcp.allowed` and `mcp.excluded` in its settings allow a
      server named supervisor. Its one-shot command cannot be given a server at all.
    zh: Gemini CLI 只在它信任的文件夹中启动 MCP 服务器：请在此文件夹中运行 `gemini`，选择信任它，然后开始新对话。如果它已信任此文件夹，请检查其设置中的 `mcp.allowed` 和 `mcp.excluded` 是否允许名为 supervisor 的服务器。它的单次命令无法接收任何服务器。

always:
  env:
    GEMINI_CLI_NO_RELAUNCH: "true"
    # Or a command would get a terminal at which nobody can type, and wait there for input.
    GEMINI_PTY_INFO: child_process
    # Logged out, it then prints its login prompt, which fails the start, and opens no browser.
    NO_BROWSER: "true"
# An ordinary --policy would take the place of the user's own.
settings:
  file: policy.toml
  overlay: { args: ["--admin-policy={files}/policy.toml"] }
  overruledBy:
    - /etc/gemini-cli/policies
    - /Library/Application Support/GeminiCli/policies
    - ${ProgramData}/gemini-cli/policies

resident:
  protocol: acp
  forgetsUnfinished: true
  args: [--acp]
  marks: [--acp, --experimental-acp]
  # It reads stdin to the end before it starts its sandbox.
  blockedBy: *sandbox
  # Only with --debug does a command's result name its exit code.
  always: { args: [--approval-mode, default, --debug] }
  # Its freer modes are refused in an untrusted folder, so it goes on asking and the policy answers.
  levels:
    plan:
      mode: plan
      plans: true
      # Its plan mode has no shell. Every level has this rule, so that a change of level keeps the process.
      confined: &shell-in-plan
        settings: { rule: [{ toolName: run_shell_command, modes: [plan], decision: ask_user, priority: 900 }] }
    read-only: { mode: default, confined: *shell-in-plan }
  lead: {}
  mcpServers:
    trust: { file: "${GEMINI_CLI_HOME:-~}/.gemini/trustedFolders.json", folders: "", at: "", accepted: TRUST_FOLDER }

oneShot:
  defaults: { input: transcript, output: text, promptVia: stdin }
  formats: { promptVia=argv: [-p] }
  marks: [-p, --prompt, -o, --output-format]
  always: { args: [--approval-mode, "{mode}"] }
  # Without a terminal it approves its own plan and then runs everything, so it is kept out of its plan mode.
  levels:
    plan: &asking
      mode: default
      overlay: &no-plan-mode { settings: { rule: [{ toolName: enter_plan_mode, decision: deny, priority: 999 }] } }
      confined: &commands
        settings:
          rule:
            - toolName: run_shell_command
              decision: allow
              allowRedirection: true
              allowCommandSubstitution: true
              priority: 900
    read-only: *asking
    ask: { mode: default, overlay: *no-plan-mode }
    write:
      mode: auto_edit
      confined: *commands
      overlay: *no-plan-mode
      guard:
        settings:
          rule:
            - toolName: [write_file, replace]
              argsPattern: '"file_path":"{name}[\\/"]|"file_path":"[^"]*[\\/]{name}[\\/"]'
              decision: deny
              priority: 999
    full: { mode: yolo }
  modelFlags: [--model, -m]
  model: { args: [--model, "{value}"] }
