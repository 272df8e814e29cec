// Scripts for an agent CLI that leads, and what it was told.
import { join } from "node:path";
import { writeFile } from "./agents.ts";
import type { Preset } from "./dialects.ts";

const PREFIXES: Record<Preset, string> = {
  "claude-code": "mcp__supervisor__",
  codex: "mcp__supervisor__",
  "gemini-cli": "mcp_supervisor_",
  "qwen-code": "mcp__supervisor__",
  opencode: "supervisor_",
  copilot: "supervisor-",
  kilo: "supervisor_",
  "mistral-vibe": "mcp_supervisor.",
};

/** The directive with which `lead` calls one of the delegation tools, or a tool of another `server`. */
export function callAs(lead: Preset, tool: string, input: object = {}, server = "supervisor") {
  const [name, json] = [PREFIXES[lead].replace("supervisor", server) + tool, JSON.stringify(input)];
  if (lead !== "mistral-vibe") return `[[tool ${name} ${json}]]`;
  // Its model reaches a server's tools only from a program.
  return `[[tool run_typescript ${JSON.stringify({ code: `async function main() { return await tools.${name}(${json}); }` })}]]`;
}

/** Gemini CLI starts no MCP server in a folder that it does not trust. */
export const trustInGemini = (home: string, folder: string) =>
  writeFile(join(home, ".gemini", "trustedFolders.json"), { [folder]: "TRUST_FOLDER" });

export const subagentIdsIn = (text: string) => [...new Set(text.match(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g))];
