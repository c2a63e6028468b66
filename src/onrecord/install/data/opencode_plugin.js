// Connects OpenCode to onrecord. `onrecord setup` writes this file, and replaces any changes to it.
const COMMAND = [];

// OpenCode has no command hooks, so this runs COMMAND on each event, as other hosts would.
// It only reports what happened. What that means is decided by the command.
import { execFile } from "node:child_process";

const TIMEOUT_MS = 10_000;
const LONGEST_URL = 4_096; // an attached image is a data URL
const SHELL_LINE_MESSAGES = 2; // what a `!` line adds to a session before any event tells of it

function run(payload) {
  return new Promise((resolve, reject) => {
    const [program, ...words] = COMMAND;
    const options = { timeout: TIMEOUT_MS, windowsHide: true };
    const child = execFile(program, words, options, (error, output) =>
      error ? reject(error) : resolve(output),
    );
    child.stdin.on("error", () => {}); // the callback reports a command that is gone
    child.stdin.end(JSON.stringify(payload));
  }).then((output) => JSON.parse(output || "{}"));
}

export const OnrecordPlugin = async ({ client, directory }) => {
  const sessions = new Map();
  let queue = Promise.resolve();
  let unseenInAny = false; // every session may have content that no hook was told of

  // OpenCode does not wait for its events to be handled, and the hooks must see them in order.
  function inOrder(work) {
    const result = queue.then(work);
    queue = result.catch(() => {
      unseenInAny = true;
      tell("onrecord: the plugin failed. Run `onrecord doctor`.");
    });
    return result.catch(() => undefined);
  }

  function tell(message) {
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
  }

  // A subagent has a session of its own. Its `root` is the one that the user is talking in.
  async function find(id) {
    if (!sessions.has(id)) {
      const { data } = await client.session.get({ path: { id }, throwOnError: true });
      const session = { id, context: [], calls: new Map(), tasks: new Set() };
      session.root = data.parentID ? (await find(data.parentID)).root : session;
      sessions.set(id, session);
    }
    return sessions.get(id);
  }

  // A fork and a resumed session are told from a new one by the messages that they have.
  async function begin(id, ownMessages = 0) {
    const session = await find(id);
    const { root } = session;
    if (!root.started) {
      root.started = true;
      const query = { limit: ownMessages + 1 };
      const { data } = await client.session.messages({ path: { id: root.id }, query });
      const source = data?.length <= ownMessages ? "startup" : "resume";
      await send(root, "SessionStart", { source });
    }
    return session;
  }

  // A hook that cannot be run stops nothing, and every later one is told that something was missed.
  async function send(session, event, fields = {}) {
    const { root } = session;
    try {
      const reply = await run({
        hook_event_name: event,
        session_id: root.id,
        agent_id: session === root ? undefined : session.id,
        cwd: directory,
        unseen: root.unseen || unseenInAny,
        ...fields,
      });
      const answer = reply.hookSpecificOutput ?? {};
      if (reply.systemMessage) tell(reply.systemMessage);
      if (answer.additionalContext) session.context.push(answer.additionalContext);
      return answer;
    } catch {
      if (!root.failed) tell("onrecord: its hook could not be run. Run `onrecord doctor`.");
      root.failed = root.unseen = true;
      return {};
    }
  }

  // Context waits for the next prompt or result, as nothing else can carry it to the model.
  const takeContext = (session) => session.context.splice(0).join("\n\n");

  async function onPrompt({ sessionID }, { message, parts }, at) {
    const session = await begin(sessionID);
    // A subagent's result may come between a command and its expansion.
    const command = parts.every((part) => part.synthetic) ? undefined : session.command;
    if (command) session.command = undefined;
    Object.assign(session, { reply: "", inTurn: true });
    await send(session, "UserPromptSubmit", {
      at,
      command,
      by_agent: parts.some((part) => session.tasks.has(part.text)),
      headless: process.argv.includes("run"),
      parts: parts.map(({ type, text, synthetic, url }) => {
        return { type, text, synthetic, url: url?.slice(0, LONGEST_URL) };
      }),
    });
    const text = takeContext(session);
    if (text && parts.length) {
      // Parts are ordered by id. A synthetic one is for the model, and is not displayed.
      const id = `${parts.at(-1).id}m`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    }
  }

  async function onCommand({ command: name, sessionID, arguments: given }) {
    const session = await find(sessionID);
    session.command = { name, arguments: given };
    const { data } = await client.command.list();
    const { source, template } = data?.find((each) => each.name === name) ?? {};
    Object.assign(session.command, { source, template });
  }

  // The model can hand a task to any session, whose prompt would then pass for the user's.
  async function noteTask(session, { task_id: id, prompt }) {
    const other = await find(id).catch(() => undefined);
    if (other && (other.root !== session.root || other === other.root)) {
      other.tasks.add(prompt);
      session.root.unseen = true;
    }
  }

  async function beforeTool({ tool, sessionID, callID }, { args }) {
    const session = await begin(sessionID);
    session.reply = ""; // what was said so far is not the final reply
    if (tool === "task" && args?.task_id) await noteTask(session, args);
    const call = { tool_name: tool, tool_use_id: callID, tool_input: args };
    const answer = await send(session, "PreToolUse", call);
    session.calls.set(callID, !answer.permissionDecision);
    return answer;
  }

  async function afterTool({ tool, sessionID, callID, args }, result) {
    const session = await begin(sessionID);
    const { exit, loaded, dir } = result?.metadata ?? {};
    const hasText = typeof result?.output === "string"; // an MCP tool's result comes as it is
    session.calls.set(callID, false);
    await send(session, "PostToolUse", {
      tool_name: tool,
      tool_use_id: callID,
      tool_input: args,
      tool_response: hasText ? result.output : result?.content,
      metadata: hasText ? { exit, loaded, dir } : {},
    });
    if (hasText && session.context.length) result.output += `\n\n${takeContext(session)}`;
  }

  // `calls` says of each running call whether its end is still to be reported. That is left to this
  // function for a call that threw, and for one that fired no hook, such as a `!` line.
  async function onToolPart({ sessionID, callID, tool, state }) {
    if (state.status === "running") {
      const { calls, root } = await find(sessionID);
      if (!root.started) await begin(sessionID, SHELL_LINE_MESSAGES);
      if (!calls.has(callID)) calls.set(callID, true);
    } else if (state.status !== "pending") {
      const session = sessions.get(sessionID);
      const unreported = session?.calls.get(callID);
      session?.calls.delete(callID);
      if (!unreported) return;
      await send(session, state.error ? "PostToolUseFailure" : "PostToolUse", {
        tool_name: tool,
        tool_use_id: callID,
        tool_input: state.input,
        tool_response: state.error ?? state.output,
      });
    }
  }

  async function onEvent({ type, properties: { sessionID, part, info } }, at) {
    if (part?.type === "tool") return onToolPart(part);
    const session = sessions.get(sessionID);
    if (!session?.root.started) return;
    if (type === "session.compacted" && session === session.root) {
      await send(session, "SessionStart", { source: "compact" });
    } else if (type === "message.updated" && info.summary === true) {
      session.summary = info.id;
    } else if (part?.type === "text" && part.time?.end && part.messageID !== session.summary) {
      session.reply = part.text;
    } else if (type === "session.idle" && session.inTurn && session === session.root) {
      session.inTurn = false;
      await send(session, "Stop", { at, last_assistant_message: session.reply });
    }
  }

  return {
    config: async ({ instructions }) => {
      unseenInAny ||= Boolean(instructions?.some((place) => /^https?:/i.test(place)));
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.ONRECORD_IN_OPENCODE_SHELL = "1"; // the user's own terminal has no session
    },
    "command.execute.before": (input) => inOrder(() => onCommand(input)),
    "chat.message": (input, output) => {
      const at = Date.now() / 1000;
      return inOrder(() => onPrompt(input, output, at));
    },
    "tool.execute.before": async (input, output) => {
      const answer = await inOrder(() => beforeTool(input, output));
      if (answer?.permissionDecision) throw new Error(answer.permissionDecisionReason);
    },
    "tool.execute.after": (input, output) => inOrder(() => afterTool(input, output)),
    event: async ({ event }) => {
      const at = Date.now() / 1000;
      if (/^(session\.(idle|compacted)|message\.(part\.)?updated)$/.test(event.type)) {
        await inOrder(() => onEvent(event, at));
      }
    },
    dispose: () =>
      inOrder(async () => {
        for (const session of sessions.values()) {
          if (session.started) await send(session, "SessionEnd");
        }
      }),
  };
};
