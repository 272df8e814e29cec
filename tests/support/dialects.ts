// Each model client's own names and argument shapes for running a command and writing a file.
import { resolve } from "node:path";
import type { Directive } from "./script.ts";

const FIVE = ["claude-code", "codex", "gemini-cli", "qwen-code", "opencode"] as const;
export type Preset = (typeof FIVE)[number] | "copilot" | "kilo" | "mistral-vibe";
/** The presets that the shared cases run on. `npm run more-agents` names others than the five. */
export const PRESETS = (process.env.SUPERVISOR_PRESETS?.split(",") ?? FIVE) as readonly Preset[];
/** Those, and the five that they may hand work to. */
export const INSTALLED = [...new Set([...FIVE, ...PRESETS])];
export const hasOneShot = (preset: Preset) => FIVE.some((one) => one === preset);
/** Who asks the mock: one of the CLIs, or dsh's own loop through the scripted model. */
export type Client = Preset | "scripted";

type Call = [name: string, input: object];
interface Dialect {
  shell(command: string): Call;
  /** `context` is all the text of the request. */
  write(path: string, content: string, context: string): Call;
}

const description = "Run the scripted command";
const addFile = (path: string, content: string) =>
  `*** Begin Patch\n*** Add File: ${path}\n${content.trimEnd().replace(/^/gm, "+")}\n*** End Patch`;

const opencode: Dialect = {
  shell: (command) => ["bash", { command, description }],
  write: (filePath, content) => ["write", { filePath, content }],
};

const DIALECTS: Record<Client, Dialect> = {
  "claude-code": {
    shell: (command) => ["Bash", { command, description }],
    write: (file_path, content) => ["Write", { file_path, content }],
  },
  codex: {
    shell: (cmd) => ["exec_command", { cmd }],
    // Codex recognises this command and makes it a file change of its own.
    write: (path, content) => ["exec_command", { cmd: `apply_patch <<'PATCH'\n${addFile(path, content)}\nPATCH` }],
  },
  "gemini-cli": {
    shell: (command) => ["run_shell_command", { command, description }],
    write: (file_path, content) => ["write_file", { file_path, content }],
  },
  "qwen-code": {
    shell: (command) => ["run_shell_command", { command, description, is_background: false }],
    // Qwen Code refuses a relative path.
    write: (path, content, context) => [
      "write_file",
      { file_path: resolve(/working in the directory: (.+)/.exec(context)?.[1] ?? "/", path), content },
    ],
  },
  opencode,
  copilot: {
    shell: (command) => ["bash", { command, description }],
    write: (path, file_text, context) => [
      "create",
      { path: resolve(/Current working directory: (.+)/.exec(context)?.[1] ?? "/", path), file_text },
    ],
  },
  kilo: opencode,
  "mistral-vibe": {
    shell: (command) => ["bash", { command }],
    write: (path, content) => ["write_file", { path, content }],
  },
  scripted: {
    shell: (command) => ["bash", { command, description }],
    write: (file_path, content) => ["write", { file_path, content }],
  },
};

/** The tool call that a `shell`, `write` or `tool` directive stands for. */
export function toolCall(client: Client, { verb, rest }: Directive, context: string) {
  const [first = "", ...words] = rest.split(" ");
  const tail = words.join(" ");
  if (verb === "tool") return { name: first, arguments: tail || "{}" };
  const [name, input] = verb === "shell" ? DIALECTS[client].shell(rest) : DIALECTS[client].write(first, `${tail}\n`, context);
  return { name, arguments: JSON.stringify(input) };
}
