// A signed-in Chromium on the gateway of LANTERN_HOME, which is also the working folder.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import axe from "axe-core";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const PATIENCE_MS = 60_000;

export const read = (/** @type {string} */ path) => readFileSync(path, "utf8");
export const origin = `http://127.0.0.1:${read("gateway.port").trim()}`;
/** @type {string[]} */
const faults = [];

const browser = await chromium.launch({
  executablePath: process.env.LANTERN_TEST_CHROMIUM ?? "/usr/bin/chromium",
  args: [
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
    `--use-file-for-fake-audio-capture=${resolve("question.wav")}%noloop`,
  ],
});
const context = await browser.newContext({ baseURL: origin, viewport: { width: 1360, height: 820 } });
context.setDefaultTimeout(PATIENCE_MS);
context.on("console", (note) => note.type() === "error" && faults.push(`${note.text()} at ${note.location().url}`));
context.on("weberror", (error) => faults.push(String(error.error().stack)));
context.on("request", (request) => request.url().startsWith(origin) || faults.push(`It loaded ${request.url()}`));
context.on("dialog", (dialog) => {
  if (dialog.type() === "alert") faults.push("A script ran");
  dialog.accept();
});

/**
 * @param {string} path
 * @param {string | Buffer} content
 */
export function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/**
 * As another client would.
 * @param {string} route
 * @param {unknown} [body]
 */
export async function api(route, body) {
  const [method, path] = route.split(" ");
  const headers = { authorization: `Bearer ${process.env.LANTERN_TOKEN}` };
  const response = await fetch(origin + path, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  assert.ok(response.ok, text);
  return JSON.parse(text || "null");
}

/** @param {string} path */
export async function open(path) {
  const page = await context.newPage();
  await page.goto((await api("POST /sign-in/links", { page: path })).url);
  assert.ok(!page.url().includes("code="));
  return page;
}

/**
 * @param {Page | import("playwright-core").Locator} within
 * @param {string} name
 */
export function press(within, name) {
  return within.getByRole("button", { name, exact: true }).click();
}

/**
 * @param {Page} page
 * @param {string} selector
 * @param {string | RegExp} hasText
 */
export function shown(page, selector, hasText) {
  return page.locator(selector, { hasText }).first().waitFor();
}

/** @param {() => unknown} hasHappened */
export async function eventually(hasHappened) {
  for (const end = Date.now() + PATIENCE_MS; !(await hasHappened()); await setTimeout(50)) {
    assert.ok(Date.now() < end, `Never: ${hasHappened}`);
  }
}

/**
 * Wide and light, then narrow and dark. LANTERN_SCREENSHOTS names a folder for pictures of all four.
 * @param {Page} page
 * @param {string} name
 */
export async function inspect(page, name) {
  const folder = process.env.LANTERN_SCREENSHOTS;
  await page.evaluate(axe.source);
  for (const [width, colorScheme] of /** @type {const} */ ([
    [390, "light"],
    [390, "dark"],
    [1360, "dark"],
    [1360, "light"],
  ])) {
    await page.setViewportSize({ width, height: 820 });
    await page.emulateMedia({ colorScheme });
    if (folder) await page.screenshot({ path: `${folder}/${name}-${width}-${colorScheme}.png`, caret: "initial" });
    if ((width === 390) !== (colorScheme === "dark")) continue;
    /** @type {axe.AxeResults} */
    const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
    for (const { id, nodes } of violations.filter(({ impact }) => impact === "serious" || impact === "critical")) {
      faults.push(`${name} at ${width}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
    }
    const isTooWide = await page.locator("main").evaluate((main) => main.scrollWidth > main.clientWidth);
    if (isTooWide) faults.push(`${name} is too wide at ${width}`);
  }
  assert.equal(await page.locator("body :is(script, b, img[src=x], [onerror], [href^=javascript])").count(), 0, name);
}

/** The console logs each refusal, so a test names those that it means to cause.
 * @param {RegExp} [expected] */
export async function finish(expected) {
  assert.deepEqual(
    faults.filter((fault) => !expected?.test(fault)),
    [],
  );
  await browser.close();
}
