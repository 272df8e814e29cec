// A machine of its own for the pinned agent CLIs: a scratch home, a closed PATH, and the mock as every model API.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { node, toolPath } from "../../scripts/tools.mjs";
import { scratch } from "./cleanup.ts";
import { INSTALLED, type Preset } from "./dialects.ts";
import type { Mock } from "./mock.ts";
import { type Env, marked, newMark } from "./processes.ts";

export const COMMANDS: Record<Preset, string> = {
  "claude-code": "claude",
  codex: "codex",
  "gemini-cli": "gemini",
  "qwen-code": "qwen",
  opencode: "opencode",
  copilot: "copilot",
  kilo: "kilo",
  "mistral-vibe": "vibe-acp",
};
/** The folders of `tools/` that hold the CLIs other than the five. */
const OWN_TOOLS: Partial<Record<Preset, string>> = { copilot: "more-agents", kilo: "more-agents", "mistral-vibe": "vibe" };

// Linked one by one, because a whole system folder may hold another copy of an agent CLI.
const SYSTEM_TOOLS =
  `awk basename bash bwrap cat chmod cp cut date dd dirname echo env false find getconf git grep head id kill ln ls mkdir
  mkfifo mktemp mv nohup perl pgrep printenv printf ps pwd readlink realpath rm sandbox-exec sed seq setsid sh sleep sort stat stty tail tee test
  timeout touch tr true uname wc which xargs yes`.split(/\s+/);

function linkPrograms(bin: string, presets: readonly Preset[], tools: string) {
  symlinkSync(node, join(bin, "node"));
  symlinkSync(toolPath("runtime", ".bin", "pnpm"), join(bin, "pnpm"));
  for (const preset of presets)
    symlinkSync(toolPath(OWN_TOOLS[preset] ?? tools, ".bin", COMMANDS[preset]), join(bin, COMMANDS[preset]));
  for (const name of SYSTEM_TOOLS) {
    const found = ["/usr/bin", "/bin"].map((folder) => join(folder, name)).find((path) => existsSync(path));
    if (found) symlinkSync(found, join(bin, name));
  }
}

/** Writes text as it is and anything else as JSON, making the folders on the way. */
export function writeFile(path: string, content: string | object) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
}

const codexConfig = (url: string) => `model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
remote_plugin = false
apps = false
api_key_model_discovery = false
daemon_auto_start = false
daemon_updates = false
`;

const opencodeConfig = (url: string) => ({
  model: "mock/mock-model",
  autoupdate: false,
  share: "disabled",
  enabled_providers: ["mock"],
  agent: { title: { disable: true } },
  provider: {
    mock: {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${url}/v1`, apiKey: "dummy" },
      models: Object.fromEntries(
        ["mock-model", "other-model"].map((id) => [
          id,
          { limit: { context: 200_000, output: 8000 }, modalities: { input: ["text", "image"], output: ["text"] } },
        ]),
      ),
    },
  },
});

const vibeModel = (name: string) =>
  `[[models]]\nname = "${name}"\nalias = "${name}"\nprovider = "mock"\nsupports_images = true\n`;
const vibeConfig = (url: string) => `active_model = "mock-model"
enable_telemetry = false
enable_update_checks = false
enable_auto_update = false
enable_connectors = false
session_logging = { generate_titles = false }
experiments = { enable = false }

[[providers]]
name = "mock"
api_base = "${url}/v1"
api_key_env_var = "MOCK_LOGIN"

${["mock-model", "other-model"].map(vibeModel).join("\n")}`;

const noTelemetry = { privacy: { usageStatisticsEnabled: false }, telemetry: { enabled: false } };

// Permissions and folder trust keep each CLI's own defaults: setting them is the product's job.
const configFiles = ({ urls }: Mock) => ({
  ".codex/config.toml": codexConfig(urls.codex),
  ".gemini/settings.json": {
    ...noTelemetry,
    security: { auth: { selectedType: "gemini-api-key" } },
    model: { name: "gemini-2.5-pro" },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  },
  ".qwen/settings.json": {
    ...noTelemetry,
    security: { auth: { selectedType: "openai" } },
    general: { enableAutoUpdate: false },
    ui: { enableFollowupSuggestions: false },
    memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
  },
  ".config/opencode/opencode.json": opencodeConfig(urls.opencode),
  ...(urls.kilo && {
    ".config/kilo/kilo.json": opencodeConfig(urls.kilo),
    // Or Kilo takes the settings for those of an old release, and adds a rule that allows every command.
    ".config/kilo/.bash-permission-migrated": "",
  }),
  ...(urls["mistral-vibe"] && { ".vibe/config.toml": vibeConfig(urls["mistral-vibe"]) }),
});

const variables = ({ urls }: Mock, tmp: string): Record<Preset, Env> => ({
  "claude-code": {
    ANTHROPIC_API_KEY: "dummy",
    ANTHROPIC_BASE_URL: urls["claude-code"],
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_TMPDIR: tmp,
    DISABLE_AUTOUPDATER: "1",
    DISABLE_TELEMETRY: "1",
  },
  codex: { OPENAI_API_KEY: "dummy" },
  "gemini-cli": { GEMINI_API_KEY: "dummy", GOOGLE_GEMINI_BASE_URL: urls["gemini-cli"] },
  "qwen-code": { OPENAI_API_KEY: "dummy", OPENAI_BASE_URL: `${urls["qwen-code"]}/v1`, OPENAI_MODEL: "mock-model" },
  opencode: {
    OPENCODE_PURE: "1",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    npm_config_offline: "true",
  },
  copilot: {
    COPILOT_OFFLINE: "true",
    COPILOT_AUTO_UPDATE: "false",
    COPILOT_PROVIDER_API_KEY: "dummy",
    COPILOT_PROVIDER_BASE_URL: `${urls.copilot}/v1`,
    COPILOT_MODEL: "mock-model",
    // Or it unpacks 235 MB into each home.
    COPILOT_PKG_CACHE_HOME: toolPath("more-agents", ".copilot"),
  },
  kilo: {
    KILO_PURE: "1",
    KILO_TELEMETRY_LEVEL: "off",
    KILO_DISABLE_AUTOUPDATE: "1",
    KILO_DISABLE_DEFAULT_PLUGINS: "1",
    KILO_DISABLE_LSP_DOWNLOAD: "1",
    KILO_DISABLE_MODELS_FETCH: "1",
    KILO_DISABLE_PRESENCE: "1",
    KILO_DISABLE_SESSION_INGEST: "1",
    npm_config_offline: "true",
  },
  "mistral-vibe": { MOCK_LOGIN: "dummy" },
});

export type OfflineAgents = ReturnType<typeof offlineAgents>;

/** Sets up the CLIs of `presets`; the others are not on the PATH. They come from this folder of `tools/`. */
export function offlineAgents(mock: Mock, presets: readonly Preset[] = INSTALLED, tools = "agents") {
  const folder = scratch();
  const [home, tmp, bin, workspace] = ["home", "tmp", "bin", "workspace"].map((name) =>
    mkdirSync(join(folder, name), { recursive: true })!,
  );
  linkPrograms(bin, presets, tools);
  for (const [path, content] of Object.entries(configFiles(mock))) writeFile(join(home, path), content);
  const own = variables(mock, tmp);
  const env: Env = Object.assign(
    { PATH: bin, HOME: home, TMPDIR: tmp, XDG_RUNTIME_DIR: tmp, SHELL: join(bin, "bash"), LANG: "C.UTF-8" },
    newMark(),
    ...INSTALLED.map((preset) => own[preset]),
  );
  return {
    home,
    /** The only folder on the PATH. */
    bin,
    /** An empty folder to work in; no repository, and trusted by no CLI. */
    workspace,
    /** The whole environment for dsh, the command line or a CLI. */
    env,
    /** An `agents:` mapping with one route per preset, under the preset's id. */
    routes: Object.fromEntries(presets.map((preset) => [preset, { preset, env: own[preset] }])) as Record<
      Preset,
      { preset: Preset; env: Env }
    >,
    /** Every live process that descends from one started with `env`. */
    processes: () => marked(env),
  };
}
