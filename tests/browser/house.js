// The house page, on webhook devices whose names hold markup.

import assert from "node:assert/strict";
import { api, eventually, finish, inspect, open, press, shown } from "./support.js";

const page = await open("/ui/house");
await press(page, "Turn on Floor Lamp");
await shown(page, ".device.active", "Floor Lamp");
await page.getByRole("slider", { name: "Brightness of Floor Lamp" }).fill("35");
await shown(page, ".device", "at 35 percent");

await api("POST /chat", { message: "Lock the front door." });
await press(page, "Unlock Front Door");
await shown(page, "dialog[open]", "unlock Front Door");
await page.keyboard.press("Escape");
await shown(page, "#toasts", "not approved");
await shown(page, ".device", "Locked");

await page.getByLabel("A command, as you would say it").fill("save the living room as movie night");
await press(page, "Do it");
await shown(page, "#room-Scenes", "movie night");
await page.getByLabel("A new PIN").fill("0491");
await press(page, "Set");
await eventually(async () => (await api("GET /home")).has_pin);
assert.equal(await page.locator("#room-Living\\%20Room .device").count(), 2);
await page.reload();
await inspect(page, "house");
await finish(/409/);
