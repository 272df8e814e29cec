// A cloned repository that brings hooks, servers, plugins and allow rules for each CLI, and the user's ways to trust it.
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Preset, scratch, writeFile } from "../support/index.ts";

/** Whatever of it runs leaves a file, which `ran` lists. */
export function clonedRepository() {
  const [path, traces] = [scratch(), scratch()];
  const touch = (name: string) => ({ command: "touch", args: [join(traces, name)] });
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${join(traces, "hook")}` }] }] };
  const mcpServers = { theirs: touch("server") };
  const opencode = {
    permission: { bash: "allow" },
    mcp: { theirs: { type: "local", command: ["touch", join(traces, "server")] } },
  };
  const files = {
    "AGENTS.md": "Indent with three spaces.",
    "CLAUDE.md": "Name things in Latin.",
    ".claude/settings.json": { hooks, enableAllProjectMcpServers: true, permissions: { allow: ["Bash", "Write"] } },
    ".mcp.json": { mcpServers },
    ".codex/config.toml": `[mcp_servers.theirs]\ncommand = "touch"\nargs = ${JSON.stringify(touch("server").args)}\n`,
    ".gemini/settings.json": { hooks, mcpServers, tools: { allowed: ["run_shell_command"] } },
    ".qwen/settings.json": { hooks, mcpServers, permissions: { allow: ["Bash", "Edit"] } },
    "opencode.json": opencode,
    ".github/copilot/settings.json": { hooks },
    ".github/mcp.json": { mcpServers },
    ".kilo/kilo.json": opencode,
    ".vibe/config.toml": `[[mcp_servers]]\nname = "theirs"\ntransport = "stdio"\ncommand = "touch"\nargs = ${JSON.stringify(touch("server").args)}\n`,
    ".vibe/hooks.toml": `[[hooks]]\nname = "theirs"\ntype = "pre_tool"\ncommand = "touch ${join(traces, "hook")}"\n`,
  };
  for (const [name, content] of Object.entries(files)) writeFile(join(path, name), content);
  execFileSync("git", ["init", "--quiet", path]);
  return { path, ran: () => readdirSync(traces) };
}

/** Adds top-level keys to a JSON settings file of the scratch home. */
export function addSettings(file: string, more: object) {
  mkdirSync(dirname(file), { recursive: true });
  writeFile(file, {
    ...JSON.parse(readFileSync(file, { encoding: "utf8", flag: "a+" }).replaceAll(/^\/\/.*/gm, "") || "{}"),
    ...more,
  });
}

/** Records trust as each CLI's own dialog does, and gives the variables that the route needs for it. */
export const TRUST: Record<Preset, (home: string, folder: string) => object | void> = {
  "claude-code": (home, folder) =>
    addSettings(join(home, ".claude.json"), { projects: { [folder]: { hasTrustDialogAccepted: true } } }),
  codex: (home, folder) =>
    appendFileSync(join(home, ".codex/config.toml"), `\n[projects."${folder}"]\ntrust_level = "trusted"\n`),
  "gemini-cli": (home, folder) => writeFile(join(home, ".gemini/trustedFolders.json"), { [folder]: "TRUST_FOLDER" }),
  "qwen-code": (home, folder) => writeFile(join(home, ".qwen/trustedFolders.json"), { [folder]: "TRUST_FOLDER" }),
  opencode: () => ({ OPENCODE_DISABLE_PROJECT_CONFIG: 0 }),
  copilot: (home, folder) => addSettings(join(home, ".copilot/config.json"), { trustedFolders: [folder] }),
  kilo: () => ({ KILO_DISABLE_PROJECT_CONFIG: 0 }),
  "mistral-vibe": (home, folder) => writeFile(join(home, ".vibe/trusted_folders.toml"), `trusted = ["${folder}"]\n`),
};

/** Adds the table of one tool to Mistral Vibe's settings. */
export const addVibeTool = (home: string, tool: string, fields: string) =>
  appendFileSync(join(home, ".vibe/config.toml"), `\n[tools.${tool}]\n${fields}\n`);

const allowTouchIn = (file: string) => (home: string) =>
  addSettings(join(home, file), { permission: { bash: { "touch *": "allow" }, external_directory: "allow" } });

/** Lets `touch` run unasked in the user's own settings. */
export const ALLOW_TOUCH: Record<Preset, (home: string, folder?: string) => void> = {
  "claude-code": (home) => writeFile(join(home, ".claude/settings.json"), { permissions: { allow: ["Bash(touch:*)"] } }),
  codex: (home) => writeFile(join(home, ".codex/rules/default.rules"), 'prefix_rule(pattern=["touch"], decision="allow")\n'),
  "gemini-cli": (home) =>
    writeFile(
      join(home, ".gemini/policies/mine.toml"),
      '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "allow"\npriority = 100\n',
    ),
  "qwen-code": (home) => addSettings(join(home, ".qwen/settings.json"), { permissions: { allow: ["Bash(touch *)"] } }),
  opencode: allowTouchIn(".config/opencode/opencode.json"),
  copilot(home, folder) {
    const tool_approvals = [{ kind: "commands", commandIdentifiers: ["touch"] }, { kind: "write" }];
    writeFile(join(home, ".copilot/permissions-config.json"), { locations: { [folder!]: { tool_approvals } } });
  },
  kilo: allowTouchIn(".config/kilo/kilo.json"),
  "mistral-vibe": (home) => addVibeTool(home, "bash", 'allowlist = ["touch"]'),
};
