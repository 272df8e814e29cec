// The names under which the plugin appears in dsh. The page imports this file too.

export const PLUGIN = "dsh-supervisor";

/** The tool whose calls show those of an agent CLI. */
export const MIRROR_TOOL = "agent_tool";

/** Whether a message is a notice of ours: as dsh 0.1 names its source, as 0.2 does, or as our version 0.1.0 did. */
export function isNotice(source: { kind?: string; plugin?: string } | undefined): boolean {
  return source !== undefined && [PLUGIN, `plugin:${PLUGIN}`].includes(sourceName(source) ?? "");
}

/** Who made a message. dsh 0.1 names a plugin in a field of its own. */
export function sourceName({ kind, plugin }: { kind?: string; plugin?: string }): string | undefined {
  return plugin ?? kind;
}

/** Where the page's calls go: a channel of our own, or on a dsh that gives plugins none, a route behind its `/api`. */
export const OWN_CHANNEL = { channel: "/dsh-supervisor", endpoint: "call" };
export const API_CHANNEL = { channel: "/api", endpoint: "dsh-supervisor/call" };

/** The session projection that holds the route of the last model request, or null. */
export const LAST_ROUTE = "supervisorLastRoute";
