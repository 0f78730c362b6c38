// Writing notes, alone and against another editor.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { api, eventually, finish, inspect, open, press, read, shown, write } from "./support.js";

const PATH = "kb/日記/Заметка & #1.md";
const SAVED = "\ufeff---\r\ntitle: 'x'  \r\n---\n\r\n- [ ] Marigolds keep pests away\u00a0\r\n";
write(PATH, SAVED);
const address = `/ui/notes?path=${encodeURIComponent(PATH)}`;
const [page, second] = [await open(address), await open(address)];
const [field, otherField] = [page, second].map((own) => own.getByLabel("Markdown"));

await field.press("Control+End");
await page.keyboard.type("First");
await eventually(() => read(PATH) === `${SAVED}First`);
await shown(page, "#saved", /^Saved/);
await eventually(async () => (await otherField.inputValue()).endsWith("First"));
await page.locator("#preview input").click();
await page.keyboard.press("Control+s");
await eventually(() => read(PATH) === `${SAVED.replace("[ ]", "[x]")}First`);

/** The second editor has unsaved words when the first one saves.
 * @param {string} round */
async function collide(round) {
  await eventually(async () => (await otherField.inputValue()) === (await field.inputValue()));
  await second.route("/files?*", async (route) => {
    await eventually(() => read(PATH).includes(`one ${round}`));
    await route.continue();
  });
  await otherField.press("Control+End");
  await second.keyboard.type(` two ${round}`);
  await field.press("Control+End");
  await page.keyboard.type(` one ${round}`);
  await second.locator("#conflict").waitFor();
  await second.unrouteAll({ behavior: "wait" });
}
const inTrash = async () => read(`kb/.lantern-trash/${(await api("GET /trash"))[0].id}/${PATH}`);

await collide("a");
await inspect(second, "conflict");
await press(second, "Keep mine");
await eventually(() => read(PATH).endsWith("First two a"));
assert.ok((await inTrash()).endsWith("First one a"));
await collide("b");
await press(second, "Reload");
await eventually(async () => (await otherField.inputValue()).endsWith("one b"));
assert.ok((await inTrash()).endsWith("two a two b"));
await second.close();

await page.keyboard.press("Control+j");
await page.keyboard.type("Is this any good?\n");
await shown(page, "#drawer .reply", "lovely");
await inspect(page, "note-chat");

await field.press("Control+End");
await page.keyboard.type(" typed");
await eventually(() => read(PATH).endsWith("typed"));
await page.goto("/ui/today");
write(PATH, `${read(PATH)} and added`);
await page.goBack();
await eventually(async () => (await field.inputValue()).endsWith("added"));

await page.goto("/ui/notes");
await press(page, "New note");
await page.keyboard.type("Ideas\n");
await eventually(() => existsSync("kb/Ideas.md"));
await field.pressSequentially("/hea");
await shown(page, "#completions", "Heading");
await page.keyboard.type("\nPlan\n[[зам");
await shown(page, "#completions", "Заметка");
await inspect(page, "completion");
await page.keyboard.type("\n and [[Later]] ");
await press(page, "Bold");
await page.keyboard.type("now");
await shown(page, "#preview strong", "now");
await page.locator("#preview a.missing").click();
await shown(page, "#saved", "Not made yet");
assert.equal(read("kb/Ideas.md"), "## Plan\n[[Заметка & #1]] and [[Later]] **now**");
await shown(page, "#backlinks summary", "1 note");

await page.goto("/ui/notes?path=kb/Ideas.md");
await press(page, "Rename or move");
assert.equal(await page.evaluate("getSelection().toString()"), "Ideas");
await page.getByLabel("New name or place").fill("Archive/Idées");
await page.keyboard.press("Enter");
await shown(page, "h1", "Idées");
await press(page, "Move to the trash");
await shown(page, ".empty", "No note is open");
await page.getByRole("link", { name: "Trash" }).click();
await press(page.locator(".line", { hasText: "Idées" }), "Restore");
await eventually(() => existsSync("kb/Archive/Idées.md"));
await finish();
