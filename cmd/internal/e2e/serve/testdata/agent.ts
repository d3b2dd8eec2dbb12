// Another agent, on the official TypeScript SDK. Its arguments are the server's command.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command = "", ...args] = process.argv.slice(2);
const client = new Client({ name: "test-agent", version: "1" });
client.onerror = (error) => console.error(error);
await client.connect(new StdioClientTransport({ command, args, stderr: "ignore" }));

async function call(name: string, args: Record<string, unknown>): Promise<[failed: boolean, text: string]> {
  const { isError, content } = await client.callTool({ name, arguments: args });
  return [isError ?? false, content.map((c) => (c.type === "text" ? c.text : "")).join("")];
}

assert.match(client.getInstructions() ?? "", /Nobody can approve/);
const { tools } = await client.listTools();
const hints = (name: string) => tools.find((t) => t.name === name)?.annotations;
assert.deepEqual(hints("read"), { readOnlyHint: true, idempotentHint: true, destructiveHint: false, openWorldHint: false });
assert.deepEqual(hints("bash"), { readOnlyHint: false, idempotentHint: false, destructiveHint: true, openWorldHint: true });
assert.deepEqual(["task", "ask_user", "request_access", "exit_plan_mode"].filter(hints), []);

assert.match((await call("read", { path: "trees.txt" }))[1], /oak/);
assert.equal((await call("edit", { path: "trees.txt", old_string: "oak", new_string: "ash" }))[0], false);
assert.equal(readFileSync("trees.txt", "utf8"), "ash\n");
assert.deepEqual((await call("bash", { command: "echo no; exit 3" }))[0], true);
assert.match((await call("read", { file: "trees.txt" }))[1], /bad arguments/);
await assert.rejects(call("request_access", { path: "/" }), /unknown tool/);

// The command is cancelled when its output has been seen.
const stop = new AbortController();
await assert.rejects(
  client.callTool(
    { name: "bash", arguments: { command: "echo begun; sleep 600; touch late" } },
    { signal: stop.signal, onprogress: ({ message }) => message?.includes("begun") && stop.abort() },
  ),
  /abort/i,
);
assert.match((await call("bash", { command: "echo after" }))[1], /after/);
assert(!existsSync("late"));
await client.close();
console.log("passed");
