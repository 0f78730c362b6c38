// A conversation, in the panel and in the full window.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { api, eventually, finish, inspect, open, press, read, shown } from "./support.js";

const page = await open("/ui/chat?id=t");
const [field, scroll] = [page.getByLabel("Message", { exact: true }), page.locator("#scroll")];

/** @param {string} message */
async function say(message) {
  await page.locator("#stop").waitFor({ state: "hidden" });
  await field.fill(message);
  await field.press("Enter");
}

// The button is held until the question has been played and the microphone has gone quiet.
let [isHeard, quiet, played] = [false, 0, 0];
page.on("websocket", (socket) => {
  socket.on("framesent", ({ payload }) => {
    if (typeof payload === "string") return;
    const isLoud = new Int16Array(Uint8Array.from(payload).buffer).some((sample) => sample > 1000);
    [isHeard, quiet] = [isHeard || isLoud, isLoud ? 0 : quiet + payload.length];
  });
  socket.on("framereceived", ({ payload }) => {
    if (typeof payload !== "string") played += payload.length;
  });
});
await page.locator("#talk").focus();
await page.keyboard.down("Space");
await page.locator("#talk.open").waitFor();
await eventually(() => isHeard && quiet > 96_000);
await page.keyboard.up("Space");
await shown(page, ".said", /weather|today/i);
await shown(page, ".reply", "lovely");
assert.ok(played > 48_000 && !(await page.locator("#talk.open").count()));

await say("Every weekday at 8, tell me a joke.");
await press(page, "Keep it");
await eventually(async () =>
  (await api("GET /routines")).some((/** @type {{kind: string}} */ own) => own.kind === "routine"),
);
await press(page, "Ask about the window in front");
await say("Why is this red?");
await shown(page, ".reply", "I cannot look now");

await page.goto("/ui/conversations?id=t");
const tokens = await page.locator("#tokens").innerText();
await field.fill("word ".repeat(50));
assert.notEqual(await page.locator("#tokens").innerText(), tokens);

// Someone who reads back is left where they are.
for (let turn = 0; turn < 6; turn++) await api("POST /chat", { message: `Question ${turn}`, thread: "t" });
await shown(page, ".said", "Question 5");
await page.route(
  "/chat/stream",
  async (route) => {
    await scroll.evaluate((own) => own.scrollTo(0, 0));
    await page.locator("#latest").waitFor();
    await route.continue();
  },
  { times: 1 },
);
await say("Tell an endless story.");
await shown(page, "#pending", "and so on");
await shown(page, "#list .badge", "Running");
assert.equal(await scroll.evaluate((own) => own.scrollTop), 0);
await press(page, "Jump to latest");
await page.locator("#latest").waitFor({ state: "hidden" });
await press(page, "Stop");
await shown(page, ".turn .badge", "Interrupted");

await say("Please scribble.");
await shown(page, ".approval[open] ins", "Sow <b>peas</b>");
const other = api("POST /chat", { message: "You scribble too.", thread: "other" });
await shown(page, ".approval[open]", "1 of 2");
await shown(page, ".call", "Waiting");
await inspect(page, "approval");
await page.keyboard.press("Escape");
await shown(page, ".call", "Denied");
await shown(page, ".approval[open]", "1 of 1");
assert.ok(!existsSync("kb/Garden.md"));
await eventually(async () => {
  await page.keyboard.press("Enter");
  return existsSync("kb/Garden.md");
});
await other;
assert.equal(read("kb/Garden.md"), "Sow <b>peas</b>\n");

await press(page, "Model");
await page.getByLabel("Or one model").fill("another");
await press(page, "Use for this conversation");
await shown(page, ".bar > button", "another");
await say("Who are you now?");
await shown(page, ".turn:has(.reply)", "Who are you now?");
await say("A broken one.");
await shown(page, "#pending .notice", /key/);
await press(page, "Plan");
await press(page, "Pin");
await shown(page, "#group-Pinned", /weather|today/i);
assert.equal((await api("GET /threads/t")).plan, true);

await page.getByRole("searchbox").fill("SCRIBBLE too");
await page.keyboard.press("Enter");
await page.waitForURL(/q=SCRIBBLE/);
await page.locator("#list .entry").click();
await shown(page, "h1", "You scribble too.");
await press(page, "Delete");
await shown(page, "h1", "New conversation");
assert.equal((await api("GET /threads")).length, 1);
await finish();
