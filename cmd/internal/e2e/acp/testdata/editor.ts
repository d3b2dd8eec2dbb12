// An editor, on the protocol's own SDK. It keeps what it is sent as an editor would show it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk";

// The test gives a scenario's name, and then the agent's command.
export const [scenario = "", program = "", ...flags] = process.argv.slice(2);

type Update<Kind> = Extract<acp.SessionUpdate, { sessionUpdate: Kind }>;
type Asked = acp.RequestPermissionRequest;
// An answer is an option's id, or works one out. No id means that the turn was cancelled.
export type Answer = string | ((asked: Asked, withdrawn: AbortSignal) => Promise<string | undefined>);
// A step is a call that the scripted model makes.
export type Step = [tool: string, args: object];

export const bash = (command: string): Step => ["bash", { command }];
export const steps = (...all: Step[]): string => "steps:" + JSON.stringify(all);

export async function until(what: string, done: () => boolean): Promise<void> {
  for (const end = Date.now() + 60_000; !done(); await sleep(10)) {
    assert(Date.now() < end, `gave up waiting for ${what}`);
  }
}

export function words(call: acp.ToolCallUpdate | undefined): string {
  return (call?.content ?? []).map((c) => (c.type === "content" && c.content.type === "text" ? c.content.text : "")).join("\n");
}

export class Session {
  updates: acp.SessionUpdate[] = [];
  readonly calls = new Map<string, acp.ToolCallUpdate>();
  readonly asked: Asked[] = [];
  answers: Answer[] = [];

  constructor(
    readonly agent: acp.ClientContext,
    readonly sessionId: string,
  ) {}

  hear(update: acp.SessionUpdate): void {
    this.updates.push(update);
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      const known = this.calls.get(update.toolCallId);
      assert.equal(known === undefined, update.sessionUpdate === "tool_call", `a call begins once, and first: ${update.toolCallId}`);
      this.calls.set(update.toolCallId, { ...known, ...update });
    }
  }

  all<Kind extends acp.SessionUpdate["sessionUpdate"]>(kind: Kind): Update<Kind>[] {
    return this.updates.filter((u): u is Update<Kind> => u.sessionUpdate === kind);
  }

  text(kind: "agent_message_chunk" | "agent_thought_chunk" | "user_message_chunk" = "agent_message_chunk"): string {
    return this.all(kind).map((u) => (u.content.type === "text" ? u.content.text : "")).join("");
  }

  call(tool: string): acp.ToolCallUpdate {
    const found = [...this.calls.values()].findLast((c) => c.name === tool);
    assert(found, `no call to ${tool}`);
    return found;
  }

  // send runs a turn, in which exactly these answers must be asked for.
  async send(prompt: string | acp.ContentBlock[], ...answers: Answer[]): Promise<acp.StopReason> {
    [this.updates, this.answers] = [[], answers];
    const { stopReason } = await this.agent.request("session/prompt", {
      sessionId: this.sessionId,
      prompt: typeof prompt === "string" ? [{ type: "text", text: prompt }] : prompt,
    });
    assert.deepEqual(this.answers, [], `it was not asked, and said: ${this.text()}`);
    for (const call of this.calls.values()) {
      assert.match(call.status ?? "", /completed|failed/, `${call.title} has not ended`);
    }
    return stopReason;
  }

  // say is send for a turn that must end well, and returns what the agent said.
  async say(prompt: string | acp.ContentBlock[], ...answers: Answer[]): Promise<string> {
    assert.equal(await this.send(prompt, ...answers), "end_turn");
    return this.text();
  }

  cancel(): Promise<void> {
    return this.agent.notify("session/cancel", { sessionId: this.sessionId });
  }
}

// The SDK would swallow what a handler throws.
function strictly<T>(handle: () => T): T {
  try {
    return handle();
  } catch (error) {
    console.error(error);
    process.exit(1);
  }
}

export class Editor {
  readonly child;
  readonly agent: acp.ClientContext;
  readonly sessions = new Map<string, Session>();
  readonly forms: acp.CreateElicitationRequest[] = [];
  filled: acp.CreateElicitationResponse = { action: "decline" };
  hello!: acp.InitializeResponse;

  private constructor(more: string[], env: NodeJS.ProcessEnv) {
    this.child = spawn(program, [...flags, ...more], { env, stdio: ["pipe", "pipe", "ignore"] });
    const known = (id: string): Session => this.sessions.get(id) ?? assert.fail(`a message came before the session's id ${id}`);
    this.agent = acp
      .client({ name: "test-editor" })
      .onNotification("session/update", async ({ params }) => {
        if (!this.sessions.has(params.sessionId)) {
          await sleep(0); // the answer before it may not have settled its promise yet
        }
        strictly(() => known(params.sessionId).hear(params.update));
      })
      .onRequest("session/request_permission", async ({ params, signal }) => {
        const session = strictly(() => known(params.sessionId));
        const answer = strictly(() => session.answers.shift() ?? assert.fail(`asked unexpectedly: ${JSON.stringify(params)}`));
        session.asked.push(params);
        const optionId = typeof answer === "string" ? answer : await answer(params, signal);
        return { outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
      })
      .onRequest("elicitation/create", ({ params }) => (this.forms.push(params), this.filled))
      .onRequest("*", () => strictly(() => assert.fail("the agent used the editor's files or terminal")))
      .connect(acp.ndJsonStream(Writable.toWeb(this.child.stdin), Readable.toWeb(this.child.stdout) as ReadableStream<Uint8Array>)).agent;
  }

  static async start(offers: acp.ClientCapabilities = {}, more: string[] = [], env = process.env): Promise<Editor> {
    const editor = new Editor(more, env);
    editor.hello = await editor.agent.request("initialize", {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: { fs: { readTextFile: true, writeTextFile: true }, terminal: true, ...offers },
    });
    return editor;
  }

  expect(sessionId: string): Session {
    const session = new Session(this.agent, sessionId);
    this.sessions.set(sessionId, session);
    return session;
  }

  async open(cwd = process.cwd(), mcpServers: acp.McpServer[] = []): Promise<Session> {
    return this.expect((await this.agent.request("session/new", { cwd, mcpServers })).sessionId);
  }

  async leave(): Promise<void> {
    this.child.stdin.end();
    assert.deepEqual(await once(this.child, "exit"), [0, null]);
  }
}
