// Routines, widgets, patterns, memory and settings.

import assert from "node:assert/strict";
import { api, eventually, finish, inspect, open, press, read, shown, write } from "./support.js";

const page = await open("/ui/home");
const proposal = api("POST /chat", { message: "Make me a gadget." });
await shown(page, ".approval[open] .widget", "Books <b>read</b>");
await inspect(page, "widget-approval");
await page.getByRole("button", { name: "Approve" }).click();
await proposal;
await shown(page, "#widgets .ring", "7");

await page.goto("/ui/routine");
await press(page, "Add a step");
const [asked] = await Promise.all([page.waitForEvent("dialog"), page.reload()]);
assert.equal(asked.type(), "beforeunload");
await page.getByLabel("Name").fill("Count");
await page.getByLabel("When").fill("every day at 9");
await page.getByLabel("The step", { exact: true }).fill("Counted");
await page.getByLabel("Kind of step").selectOption("say");
await press(page, "Add a step");
const added = page.locator("#steps li").last();
await added.getByLabel("Kind of step").selectOption("widget");
await added.getByLabel("The step", { exact: true }).fill("reading");
await press(added, "Move up");
await press(page, "Save");
await shown(page, "h1", "Count");
const { id, steps, next } = await api(`GET /routines/${new URL(page.url()).searchParams.get("id")}`);
assert.deepEqual(steps, [{ widget: "reading" }, { say: "Counted" }]);
await page.getByLabel("Name").fill("Tally");
await press(page, "Save");
await shown(page, "h1", "Tally");
assert.equal((await api(`GET /routines/${id}`)).next, next);

write(
  "widgets/button.json",
  JSON.stringify({ title: "Books", root: { type: "action", label: "Count them", routine: id } }),
);
await page.goto("/");
await press(page, "Count them");
await shown(page, "#widgets .ring", "9");

await page.goto("/ui/routines");
await shown(page, `#routine-${id}`, "Counted");
await press(page.locator(`#routine-${id}`), "Pause");
await shown(page, `#routine-${id}`, "Paused");
await press(page, "Add Week ahead");
await shown(page, "#set", "Week ahead");
await page.getByLabel("Every", { exact: false }).and(page.locator("select")).selectOption("60");
await press(page.locator("#heartbeat"), "Save");
await eventually(async () => (await api("GET /heartbeat")).every_minutes === 60);
await page.getByLabel("A new routine").fill("In two seconds, tell me a joke.");
await page.keyboard.press("Enter");
await page.locator("#inbox .entry", { hasText: "lovely" }).click();
await shown(page, "#group-Background", "joke");
await page.goto(`/ui/routine?id=${id}`);
await press(page, "Delete");
await shown(page, "h1", "Routines");

await page.goto("/ui/today");
await press(page, "Keep it");
await shown(page, "#patterns .badge", "Accepted");
assert.match(JSON.stringify(await api("GET /routines")), /Slack/);

write("memory/learnings.md", "- The locker code is 4417.\n- Tea is at four.\n");
await api("GET /memory/status");
await page.goto("/ui/memory?q=locker");
await page.getByRole("link", { name: "Learnings", exact: true }).click();
await press(page.locator(".line", { hasText: "4417" }), "Delete");
await eventually(() => read("memory/learnings.md") === "- Tea is at four.\n");

await page.goto("/ui/settings?section=privacy");
await page.getByLabel("Never watch these apps").fill('Signal\n"a" = 1');
await page.getByLabel("Keep stills").uncheck();
await press(page, "Save");
await shown(page, ".notice", "Restart");
assert.match(read("config.toml"), /^# My own comment\n.*exclude_apps = \["Signal", '"a" = 1'\]\nstills = false/s);

await page.goto("/ui/settings?section=voice");
await page.getByLabel("Speed").fill("9");
await press(page, "Save");
await shown(page, "#toasts", "expected a speed");
await press(page, "Test this browser's microphone");
await eventually(async () => Number(await page.locator("#level").getAttribute("value")) > 0.1);
const [voice] = await Promise.all([page.waitForResponse("/say"), press(page, "Hear the voice in use")]);
assert.ok(voice.ok());

await page.goto("/ui/settings?section=models");
await page.getByLabel("DeepSeek", { exact: true }).fill("sk-canary-0123456789");
await page.keyboard.press("Enter");
await shown(page, "#key-deepseek", "In the file");
assert.ok(read("keys.toml").includes("canary") && !(await page.content()).includes("canary"));

await page.goto("/ui/settings?section=devices");
await press(page, "Make a code");
await shown(page, "#code", /\w/);
await api("POST /pair", { code: await page.locator("#code").innerText(), name: "Kitchen" });
await press(page, "Revoke");
await shown(page, ".empty", "No device");
await finish(/status of 400 .*\/settings/);
