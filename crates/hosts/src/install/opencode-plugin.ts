// OpenCode has no hook programs, so this calls `ibni hook` for it, in Claude Code's format.
import { execFile } from "node:child_process";
import { homedir } from "node:os";
import type { Plugin } from "@opencode-ai/plugin";

/** The tasks' worktrees, and the runs' logs and pictures. */
const FOLDERS: string[] = [/* folders */];
const TIMEOUT_MS = 30_000;

interface Answer {
  reason?: string;
  hookSpecificOutput?: { permissionDecisionReason?: string; additionalContext?: string };
}

/** What ibni has to say. As in the other hosts, a hook that cannot run says nothing. */
function hook(event: object): Promise<string | undefined> {
  return new Promise((resolve) => {
    const args = ["hook", "--host", "opencode"];
    const child = execFile("ibni", args, { timeout: TIMEOUT_MS }, (_error, stdout) => {
      try {
        const { reason, hookSpecificOutput: output }: Answer = JSON.parse(stdout);
        resolve(reason ?? output?.permissionDecisionReason ?? output?.additionalContext);
      } catch {
        resolve(undefined);
      }
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(event));
  });
}

export const ibni: Plugin = async ({ client, directory }) => {
  const ask = (hook_event_name: string, session_id: string, more: object = {}) =>
    hook({ hook_event_name, session_id, cwd: directory, ...more });
  const context = new Map<string, string | undefined>();
  // A subagent, or a turn that was stopped or already sent back, is left to rest.
  const subagents = new Set<string>();
  const resting = new Set<string>();

  return {
    async config(config) {
      const permission = (config.permission ??= {}) as Record<string, unknown>;
      const given = permission.external_directory;
      const rules = typeof given === "string" ? { "*": given } : (given as object | undefined);
      const ours = FOLDERS.map((folder) => [`${folder.replace(/^~/, homedir())}/*`, "allow"]);
      permission.external_directory = { ...rules, ...Object.fromEntries(ours) };
    },

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      const refusal = await ask("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (refusal) throw new Error(refusal);
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (tool !== "bash") return;
      const tool_response = { output: result.output, exit: result.metadata?.exit };
      const more = { tool_name: tool, tool_input: args, tool_response };
      const advice = await ask("PostToolUse", sessionID, more);
      if (advice) result.output += `\n\n${advice}`;
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (!sessionID) return;
      if (!context.has(sessionID)) context.set(sessionID, await ask("SessionStart", sessionID));
      const standing = context.get(sessionID);
      if (standing) system.push(standing);
    },

    async event({ event }) {
      if (event.type === "session.created" && event.properties.info.parentID) {
        subagents.add(event.properties.info.id);
      } else if (event.type === "session.error" && event.properties.sessionID) {
        resting.add(event.properties.sessionID);
      } else if (event.type === "session.idle") {
        const id = event.properties.sessionID;
        if (subagents.has(id) || resting.delete(id)) return;
        const text = await ask("Stop", id);
        if (!text) return;
        resting.add(id);
        await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text }] } });
      }
    },
  };
};
