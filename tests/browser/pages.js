// Every page, in an empty home and then in a full one whose texts hold markup.

import assert from "node:assert/strict";
import { api, finish, inspect, open, shown, write } from "./support.js";

const page = await open("/ui/home");
const MARKUP = "<img src=x onerror=alert(1)>";

for (const name of ["home", "conversations", "chat", "notes", "trash", "today", "routines", "house"]) {
  const response = await page.goto(`/ui/${name}`);
  assert.match(
    response?.headers()["content-security-policy"] ?? "",
    /^default-src 'none'; script-src 'self'; style-src 'self';/,
  );
  await shown(page, ".empty", /\w/);
  await inspect(page, `empty-${name}`);
}

const yesterday = new Date(Date.now() - 86_400_000).toISOString().slice(0, 10);
write(`stills/${Date.parse(`${yesterday}T10:00Z`)}.jpg`, await page.screenshot({ type: "jpeg" }));
write("kb/Plans/view.png", await page.screenshot({ clip: { x: 0, y: 0, width: 420, height: 80 } }));
write(
  `memory/daily/${yesterday}.md`,
  `- 09:00–09:02 Seen: “Checkout” in Figma\n- 09:02–09:04 Seen: “${MARKUP}” in Code\n`,
);
write("kb/<img src=x>.md", `${MARKUP}\n\nSee [[Garden]].\n`);
write(
  "kb/Plans/Garden.md",
  `---\ntags: [home]\n---\n# The garden\n\nA **small** plan, with [[Seeds]] and [[<img src=x>|a note]]. <b>Not bold.</b>\n
- [x] Dig the bed\n- [ ] Order compost\n\n| Bed | Crop |\n|---|--:|\n| North | Leeks |\n\nIts area is $\\pi r^2$.\n
$$\n\\begin{pmatrix} a & b \\\\ c & d \\end{pmatrix}\n$$\n\n> Water at dusk.\n\n\`\`\`sh\necho "<b>"\n\`\`\`\n
![The view](view.png) ![far](http://127.0.0.1:1/a.png)\n\n\`\`\`widget\nweek\n\`\`\`\n`,
);
write("kb/Old.md", "Old");
await api("DELETE /files", { path: "kb/Old.md" });
const steps = [
  { prompt: "What is coming up today?" },
  { condition: "Is it a working day?" },
  { delay: 60 },
  { say: MARKUP },
];
const flow = await api("POST /routines", { name: "Morning", when: "every weekday at 8", steps });
const joke = await api("POST /routines", { sentence: "Every day at noon, tell me a joke." });
await api("POST /routines", { kind: "reminder", when: "tomorrow at 6 pm", task: MARKUP });
await api("POST /routines", { seconds: 1 });
await api(`POST /routines/${joke.id}/run`);
const text = (/** @type {string} */ text, style = "body") => ({ type: "text", text, style });
const stack = (/** @type {string} */ type, /** @type {object[]} */ ...children) => ({ type, children });
const widgets = {
  air: {
    title: "Outside",
    data: { degrees: 14 },
    root: stack("vstack", text("{degrees}°", "figure"), { type: "spacer" }, text(MARKUP, "caption")),
  },
  books: { title: "Books", root: { type: "ring", label: "of 12", value: 7, max: 12 } },
  view: {
    title: "Garden",
    size: "large",
    root: stack(
      "hstack",
      { type: "image", path: "kb/Plans/view.png", alt: "The view" },
      { type: "divider" },
      { type: "chart", values: [3, 5, 4, 8, 6], line: true },
      { type: "action", label: "Begin the day", routine: "morning" },
    ),
  },
  week: {
    title: "This week",
    size: "medium",
    root: stack(
      "hstack",
      { type: "chart", values: [3, 5, 2, 6, 4], labels: [..."MTWTF"] },
      { type: "gauge", label: "Kilometres", value: 20, max: 30 },
    ),
  },
};
for (const [name, widget] of Object.entries(widgets)) write(`widgets/${name}.json`, JSON.stringify(widget));
await api("POST /chat", { message: "What should I plant in March?", thread: "pinned" });
await api("PATCH /threads/pinned", { pinned: true });
for (const message of [`${MARKUP} Please peruse it.`, "Now with markup."])
  await api("POST /chat", { message, thread: "t" });
await api("POST /pair", { code: (await api("POST /devices/codes", { name: MARKUP, room: "Kitchen" })).code });
await api("GET /memory/status");

for (const [name, address, selector, expected] of [
  ["home", "home", ".widget", MARKUP],
  ["conversations", "conversations?id=t", ".reply", "<script>"],
  ["chat", "chat?id=t", ".call", MARKUP],
  ["note", "notes?path=kb/Plans/Garden.md", "#preview:has(math mtable, .widget, table) a.missing", "Seeds"],
  ["trash", "trash", ".entry", "kb/Old.md"],
  ["day", `today?day=${yesterday}`, ".page:has(.stills img) .timeline", "<img src=x>"],
  ["routines", "routines", "#inbox", "timer"],
  ["routine", `routine?id=${flow.id}`, "h1", "Morning"],
  ["index", "memory?section=index", "#index", MARKUP],
  ["persona", "memory?path=persona/SOUL.md", "#saved", "Saved"],
  ...Object.entries({
    general: "Language",
    models: "Keys",
    voice: "Wake word",
    permissions: "Fetch page",
    privacy: "Conversation",
    notifications: "Quiet hours",
    devices: MARKUP,
    usage: "scripted",
    about: "Fingerprint",
  }).map(([section, expected]) => [section, `settings?section=${section}`, "#settings", expected]),
]) {
  await page.goto(`/ui/${address}`);
  await shown(page, selector, expected);
  await inspect(page, name);
}

await page.keyboard.press("Control+k");
await page.keyboard.type("gard");
await shown(page, "#commands [aria-selected=true]", "Garden");
await inspect(page, "palette");
await page.keyboard.press("Enter");
await shown(page, "#backlinks summary", "1 note");

await page.context().clearCookies();
await shown(await page.goto("/").then(() => page), "h1", "Sign in");
await inspect(page, "sign-in");
await page.getByLabel("enter the code").fill((await api("POST /devices/codes", { scopes: ["admin"] })).code);
await page.keyboard.press("Enter");
await shown(page, "h1", "Good");
await page.goto(`/ui/today?day=${yesterday}`);
assert.equal(await page.locator(".stills").count(), 0);
await finish(/status of 401/);
