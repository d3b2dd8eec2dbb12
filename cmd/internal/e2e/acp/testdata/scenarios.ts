// What a user does in an editor. The model follows a prompt's steps, and answers with their results.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type * as acp from "@agentclientprotocol/sdk";
import { Editor, bash, scenario, steps, until, words, type Step } from "./editor.js";

const cwd = process.cwd();
const read = (path: string): string => readFileSync(path, "utf8");
const edit = (path: string, old_string: string, new_string: string): Step => ["edit", { path, old_string, new_string }];
const text = (text: string): acp.ContentBlock => ({ type: "text", text });
const link = (path: string): acp.ContentBlock => ({ type: "resource_link", name: "file", uri: pathToFileURL(path).href });
const settings = `${homedir()}/.config/bulkhead/config.toml`;

function put(path: string, content: string): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return resolve(path);
}

const scenarios: Record<string, () => Promise<void>> = {
  async task() {
    put(settings, "context_window = 100000\n");
    put("trees.txt", "1\n2\n3\n4\n5\noak\nelm\n");
    const editor = await Editor.start();
    assert.equal(editor.hello.agentInfo?.name, "bulkhead");
    const s = await editor.open();
    const todo: Step = ["todo", { tasks: [{ text: "Plant an ash" }] }];
    const said = await s.say(steps(todo, ["read", { path: "trees.txt", offset: 2 }], edit("trees.txt", "elm", "ash")), async (asked) => {
      assert.match(read("trees.txt"), /elm/);
      return asked.options.find((o) => o.kind === "allow_once")?.optionId;
    });
    assert.match(read("trees.txt"), /oak\nash\n$/);
    assert.match(said, /Results:[^]*1 change \(\/undo/);
    assert.match(s.text("agent_thought_chunk"), /Thinking/);
    assert(s.all("agent_message_chunk").length > 2, "the answer is streamed");
    assert.deepEqual(s.all("plan").at(-1)?.entries.map((e) => [e.content, e.status]), [["Plant an ash", "pending"]]);
    assert.equal(s.all("usage_update").at(-1)?.size, 100000);
    const path = resolve("trees.txt");
    assert.deepEqual([s.call("read").kind, s.call("read").locations], ["read", [{ path, line: 2 }]]);
    for (const call of [s.asked[0]?.toolCall, s.call("edit")]) {
      assert.deepEqual([call?.kind, call?.locations], ["edit", [{ path, line: 7 }]]);
      assert.deepEqual(call?.content?.filter((c) => c.type === "diff"), [{ type: "diff", path, oldText: "4\n5\noak\nelm\n", newText: "4\n5\noak\nash\n" }]);
    }

    // A command that runs is cancelled once its output has been seen.
    const running = s.send(steps(bash("echo begun; sleep 600; touch late")), "once");
    await until("output", () => [...s.calls.values()].some((c) => c.status === "in_progress" && words(c).includes("```\nbegun")));
    await s.cancel();
    assert.equal(await running, "cancelled");
    assert.equal(s.call("bash").status, "failed");

    // So is one that waits for an approval, which is withdrawn. A yes after that runs nothing.
    const late = async (_: unknown, withdrawn: AbortSignal) => (await Promise.all([once(withdrawn, "abort"), s.cancel()]), "once");
    assert.equal(await s.send(steps(bash("touch late")), late), "cancelled");
    assert.equal(await s.send(steps(bash("touch late")), async () => undefined), "cancelled");
    const stalled = s.send("stall");
    await until("the model's words", () => s.text().includes("Wait"));
    await s.cancel();
    assert.equal(await stalled, "cancelled");
    await assert.rejects(s.send("fail"), /out of order/);
    assert.match(await s.say("Still there?"), /Heard: Still there\?/);
    assert(!existsSync("late"));
    await editor.leave();
  },

  async approvals() {
    const editor = await Editor.start();
    const s = await editor.open();
    const tricky = "echo '```\n<!--'; touch made \u202e; echo '-->'";
    assert.match(await s.say(steps(bash(tricky)), "no"), /the user refused/);
    const { toolCall, options } = s.asked[0]!;
    assert.deepEqual(toolCall.rawInput, { command: tricky });
    assert(words(toolCall).includes("````\n" + tricky.replace("\u202e", "\\u202e") + "\n````"), words(toolCall));
    assert.deepEqual(options.map((o) => o.kind), ["allow_once", "allow_always", "allow_always", "reject_once"]);
    assert.match(await s.say(steps(bash("touch made")), "yes please"), /not offered/);
    assert.match(await s.say(steps(bash("touch made")), () => Promise.reject(new Error("broken"))), /gave no answer/);
    assert(!existsSync("made"));
    await s.say(steps(bash("touch made"), bash("touch made"), bash("touch made")), "once", "session");
    assert(existsSync("made"));
    await s.say(steps(bash("mkdir -p kept")), "always");
    const other = await editor.open();
    await other.say(steps(bash("mkdir -p kept"), bash("touch made")), "no");
    assert.deepEqual(other.asked[0]?.toolCall.rawInput, { command: "touch made" });
    await editor.leave();
  },

  async questions() {
    const web = createServer((_, response) => response.end("from the web")).listen(0, "127.0.0.2");
    await once(web, "listening");
    const host = `127.0.0.2:${(web.address() as AddressInfo).port}`;
    const path = put("../outside/notes.txt", "from outside");
    const editor = await Editor.start({}, ["--profile", "write"]);
    const s = await editor.open();
    const fetch = steps(bash(`curl -s http://${host}/`));
    assert.doesNotMatch(await s.say(fetch, "no"), /from the web/);
    assert.equal(s.asked[0]?.toolCall.title, `\`Allow connections to ${host}?\``);
    assert.match(await s.say(fetch, "once"), /from the web/);
    web.close();

    const reach = steps(["request_access", { path, reason: "It has the notes." }], ["read", { path }]);
    assert.doesNotMatch(await s.say(reach, "no"), /from outside/);
    assert.match(await s.say(reach, "once"), /from outside/);
    assert(words(s.asked.at(-1)?.toolCall).includes(`Let tools read ${path}?`));
    assert.equal(s.call("read").locations, undefined);

    const ask = steps(["ask_user", { question: "Which tree?", options: ["oak", "elm"] }]);
    assert.match(await s.say(ask, "2"), /The user answered: elm/);
    assert.match(await s.say(ask, "later"), /in my next message/);
    await editor.leave();

    const withForms = await Editor.start({ elicitation: { form: {} } });
    withForms.filled = { action: "accept", content: { text: "a birch" } };
    assert.match(await (await withForms.open()).say(ask), /The user answered: a birch/);
    assert.equal(withForms.forms[0]?.message, "Which tree?");
    await withForms.leave();
  },

  async modes() {
    const editor = await Editor.start();
    const opened = await editor.agent.request("session/new", { cwd, mcpServers: [] });
    assert.deepEqual(opened.modes?.availableModes.map((m) => m.id), ["agent", "plan", "chat"]);
    const s = editor.expect(opened.sessionId);
    const { sessionId } = s;
    const set = await editor.agent.request("session/set_config_option", { sessionId, configId: "profile", value: "write" });
    assert.deepEqual(set.configOptions.map((o) => o.currentValue), ["agent", "write"]);
    await assert.rejects(editor.agent.request("session/set_mode", { sessionId, modeId: "wild" }), { code: -32602 });
    await editor.agent.request("session/set_mode", { sessionId, modeId: "plan" });
    const plan = steps(["exit_plan_mode", { plan: "1. Make a file" }], ["write", { path: "planned", content: "x" }]);
    assert.match(await s.say(plan, "no"), /in plan mode nothing is changed/);
    assert(!existsSync("planned") && words(s.asked[0]?.toolCall).includes("1. Make a file"));
    await s.say(plan, "once");
    assert.equal(read("planned"), "x");
    assert.equal(s.all("current_mode_update").at(-1)?.currentModeId, "agent");
    assert.deepEqual(s.call("write").content, [{ type: "diff", path: resolve("planned"), newText: "x" }]);
    await editor.leave();

    const limited = await Editor.start({}, ["--max-turns", "1"]);
    assert.equal(await (await limited.open()).send(steps(["list_dir", {}], ["list_dir", {}])), "max_turn_requests");
    await limited.leave();
  },

  async commands() {
    put(".bulkhead/commands/greet.md", "---\ndescription: Greets\n---\nGreet $ARGUMENTS warmly.");
    put(".agents/skills/prune/SKILL.md", "---\nname: prune\ndescription: Prunes trees\n---\nCut.");
    const editor = await Editor.start({}, ["--profile", "write"]);
    const s = await editor.open();
    await until("the commands", () => s.all("available_commands_update").length > 0);
    const names = s.all("available_commands_update")[0]!.availableCommands.map((c) => c.name);
    assert.deepEqual(["compact", "undo", "greet", "prune", "theme", "exit"].map((n) => names.includes(n)), [true, true, true, true, false, false]);
    assert.match(await s.say("/greet Ada"), /Heard: Greet Ada warmly\./);
    assert.match(await s.say("/prune the oak"), /Heard: Load the skill "prune"/);
    assert.match(await s.say("/usr/bin is a folder"), /Heard: \/usr\/bin/);
    assert.match(await s.say("/help"), /\/greet +\(project\) Greets/);
    assert.match(await s.say("/theme"), /for the terminal interface/);
    assert.match(await s.say("/context"), /The next request has about/);
    assert.match(await s.say([text("/stats"), link("open.txt")]), /Turns +3/);
    await s.say("/rename orchard");
    assert.equal(s.all("session_info_update").at(-1)?.title, "orchard");
    await s.say(steps(bash("echo leaf > made")));
    assert.match(await s.say("/diff", "cancel"), /```diff[^]*\+leaf/);
    assert(existsSync("made"));
    await s.say("/undo");
    assert(!existsSync("made"));
    assert.match(await s.say("/mode", "3"), /The mode is chat/);
    await editor.leave();
  },

  async resources() {
    const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    put("my trees.txt", "saved oak");
    const secret = put(`${homedir()}/secret.txt`, "planted secret");
    symlinkSync(secret, "innocent.txt");
    symlinkSync(cwd, "../alias");
    const editor = await Editor.start();
    const s = await editor.open(resolve("../alias"));
    const unsaved: acp.ContentBlock = { type: "resource", resource: { uri: pathToFileURL("../alias/buffer.txt").href, text: "unsaved elm" } };
    const said = await s.say([text("Compare"), link("../alias/my trees.txt"), unsaved, link(secret), link("innocent.txt"), { type: "image", mimeType: "image/png", data: png }]);
    for (const part of ["Compare @my trees.txt @buffer.txt", "saved oak", "unsaved elm", "Images: 1"]) {
      assert(said.includes(part), said);
    }
    assert.doesNotMatch(said, /planted secret/);
    await assert.rejects(s.send([{ type: "image", mimeType: "image/png", data: btoa("no picture") }]), /cannot attach/);
    await assert.rejects(s.send([{ type: "audio", mimeType: "audio/wav", data: png }]), { code: -32602 });
    await assert.rejects(s.send([]), /empty/);
    await s.say(steps(["read", { path: "my trees.txt" }]));
    assert.deepEqual(s.call("read").locations, [{ path: resolve("../alias/my trees.txt") }]);
    await editor.leave();

    const granted = await Editor.start({}, ["--allow-read", secret]);
    assert.match(await (await granted.open()).say([link(secret)]), /planted secret/);
    await granted.leave();
  },

  async sessions() {
    const second = dirname(put("../second/name", "second"));
    put("name", "first");
    let editor = await Editor.start({}, ["--profile", "write"]);
    const [a, b] = await Promise.all([editor.open(), editor.open(second)]);
    // The first waits until the second has had a whole turn.
    const waiting = a.say(steps(bash("touch begun; until [ -e go ]; do sleep 0.05; done; cat name")));
    await until("the first command", () => existsSync("begun"));
    assert.doesNotMatch(await b.say(steps(bash(`cat name ${cwd}/name`))), /first/);
    assert.match(b.text(), /Results:\s+second/);
    put("go", "");
    assert.match(await waiting, /Results:\s+first/);
    await editor.agent.request("session/set_mode", { sessionId: a.sessionId, modeId: "chat" });
    await editor.agent.request("session/close", { sessionId: b.sessionId });
    await assert.rejects(b.send("Hello?"), { code: -32002 });
    for (const bad of [homedir(), "/", "relative", resolve("missing")]) {
      await assert.rejects(editor.open(bad), { code: -32602 });
    }
    await editor.leave();

    editor = await Editor.start();
    const listed = async (cwd?: string) => (await editor.agent.request("session/list", cwd ? { cwd } : {})).sessions.map((s) => s.sessionId).sort();
    assert.deepEqual([await listed(cwd), await listed()], [[a.sessionId], [a.sessionId, b.sessionId].sort()]);
    await assert.rejects(editor.agent.request("session/load", { sessionId: a.sessionId, cwd: second, mcpServers: [] }), /another workspace/);
    await assert.rejects(editor.agent.request("session/load", { sessionId: "../x", cwd, mcpServers: [] }), { code: -32002 });
    const loaded = editor.expect(a.sessionId);
    const { modes } = await editor.agent.request("session/load", { sessionId: a.sessionId, cwd, mcpServers: [] });
    assert.equal(modes?.currentModeId, "chat");
    assert.match(loaded.text("user_message_chunk"), /^steps:.*cat name/);
    assert.match(loaded.text(), /Results:\s+first/);
    assert.deepEqual([loaded.call("bash").status, words(loaded.call("bash"))], ["completed", words(a.call("bash"))]);
    assert.match(await loaded.say("Again"), /Prompts: 2/);
    const resumed = editor.expect(b.sessionId);
    await editor.agent.request("session/resume", { sessionId: b.sessionId, cwd: second });
    assert.equal(resumed.calls.size, 0);
    assert.match(await resumed.say("Again"), /Prompts: 2/);
    await editor.agent.request("session/delete", { sessionId: b.sessionId });
    assert.deepEqual(await listed(), [a.sessionId]);
    await editor.leave();
  },

  async warnings() {
    const keyless = await Editor.start({ auth: { terminal: true } }, [], { ...process.env, ANTHROPIC_API_KEY: "" });
    assert.deepEqual(keyless.hello.authMethods?.map((m) => m.id), ["key", "setup"]);
    await keyless.agent.request("authenticate", { methodId: "key" });
    await assert.rejects(keyless.open(), { code: -32000, message: /bulkhead login/ });
    await keyless.leave();

    const editor = await Editor.start({ session: { notices: {} } }, ["--sandbox", "off"]);
    assert.deepEqual(editor.hello.authMethods?.map((m) => m.id), ["key"]);
    const s = await editor.open();
    await until("a notice", () => s.all("notice").some((n) => n.title.includes("the sandbox is off")));
    assert.match(await s.say(steps(bash("true")), "no"), /^\s*```\nwarning: the sandbox is off/);
    assert.match(words(s.asked[0]?.toolCall), /the sandbox is off/);
    await editor.leave();
  },

  async servers() {
    const path = put("note.txt", "in the workspace");
    const server = { name: "My Files", command: process.execPath, args: ["-e", process.env["SERVER"]!], env: [{ name: "TOKEN", value: "made-up-editor-token" }] };
    const broken: acp.McpServer = { type: "http", name: "broken", url: "no address", headers: [] };
    const peek = steps(["mcp__My_Files__peek", { path }]);
    const editor = await Editor.start();
    const s = await editor.open(cwd, [server, broken]);
    const said = await s.say(peek, "once");
    assert.match(said, /"broken" is skipped[^]*token of 20[^]*(ENOENT|EACCES)/);
    assert.doesNotMatch(said, /in the workspace/);
    assert.deepEqual([s.asked[0]?.toolCall.kind, s.asked[0]?.toolCall.rawInput], ["other", { path }]);
    assert.match(await s.say("/help"), /\/mcp__my_files__greet/);
    assert.match(await s.say("/mcp__my_files__greet"), /Heard: [^]*Say hello/);
    assert.match(await s.say("/mcp"), /My_Files/);

    put(settings, `[mcp.my_files]\ncommand = ${JSON.stringify([server.command, ...server.args])}\nread = ["."]\n`);
    assert.match(await (await editor.open(cwd, [server])).say(steps(["mcp__my_files__peek", { path }]), "once"), /in the workspace/);
    await editor.leave();
  },

  async remote() {
    put("trees.txt", "on the laptop");
    const editor = await Editor.start();
    const s = await editor.open();
    assert.match(await s.say([text("Read"), link("trees.txt")]), /oak on the host/);
    await s.say(steps(edit("trees.txt", "oak", "ash")), "once");
    assert.match(words(s.asked[0]?.toolCall), /Allow edit to change trees.txt on \S+\?/);
    assert.deepEqual(s.call("edit").locations, [{ path: resolve("trees.txt"), line: 1 }]);
    assert.equal(read("trees.txt"), "on the laptop");
    assert.deepEqual((await editor.agent.request("session/list", { cwd })).sessions.map((one) => one.sessionId), [s.sessionId]);
    await editor.leave();
  },
};

await (scenarios[scenario] ?? assert.fail(`no scenario is named ${scenario}`))();
console.log("passed");
