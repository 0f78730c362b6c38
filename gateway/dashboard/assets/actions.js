// Sends a form or a button to the route in its `data-send`.
//
// data-body: JSON to send with the fields.   data-changed: only fields that were changed.
// data-confirm: asked first.                 data-auto: sent at each change.
// data-next: a route that gets the reply.    data-say, data-then: a note or an address, with {fields} of the reply.

import { send } from "./api.js";
import { clicked, toast } from "./dom.js";
import { refresh } from "./live.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

/** What must be finished before anything is sent or the page is left. False stops it.
 * @type {Array<() => Promise<boolean>>} */
export const unfinished = [];
/** @type {WeakSet<HTMLElement>} */
const busy = new WeakSet();

/** What is no number goes as it is, for the gateway to name.
 * @param {string} text */
const numberIn = (text) => (Number.isFinite(Number(text)) ? Number(text) : text);

/** @type {Record<string, (text: string) => unknown>} */
const READERS = {
  json: JSON.parse,
  number: numberIn,
  numbers: (text) => text.split(/[\s,]+/).map(numberIn),
  lines: (text) =>
    text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean),
};

/** @param {Control} control */
function valueIn(control) {
  if (control instanceof HTMLInputElement && control.type === "checkbox") return control.checked;
  const { as = control.type, prefix = "" } = control.dataset;
  const text = control.value.trim();
  if (!text) return control.dataset.as === "text" ? "" : null;
  return READERS[as]?.(text) ?? prefix + text;
}

/** @param {Control} control */
function isChanged(control) {
  if (control instanceof HTMLSelectElement) return !control.selectedOptions[0]?.defaultSelected;
  if (control instanceof HTMLInputElement && control.type === "checkbox")
    return control.checked !== control.defaultChecked;
  return control.type === "hidden" ? control.value !== "" : control.value !== control.defaultValue;
}

/** @param {HTMLElement} source */
function bodyOf(source) {
  const body = JSON.parse(source.dataset.body ?? "{}");
  for (const control of /** @type {NodeListOf<Control>} */ (source.querySelectorAll("[name]"))) {
    const value = valueIn(control);
    if (control.name.endsWith("[]")) {
      const name = control.name.slice(0, -2);
      body[name] = [body[name] ?? [], value === false ? [] : value === true ? control.value : value].flat();
    } else if (!("changed" in source.dataset) || isChanged(control)) {
      body[control.name] = value;
    }
  }
  return body;
}

export async function finish() {
  const isFinished = (await Promise.all(unfinished.map((work) => work()))).every(Boolean);
  if (!isFinished) throw new Error("The note is not saved; settle that first.");
}

/** @param {HTMLElement} source */
async function act(source) {
  const { send: route = "", confirm: question, next, say, then } = source.dataset;
  if (busy.has(source) || (question && !confirm(question))) return;
  busy.add(source);
  source.ariaBusy = "true";
  try {
    // A question must be answerable whatever state the page is in.
    if (!source.closest("dialog")) await finish();
    let reply = await send(route, bodyOf(source));
    if (next) reply = await send(next, reply);
    const filled = (/** @type {string} */ text, /** @type {(value: string) => string} */ spell) =>
      text.replace(/\{(\w+)\}/g, (_, name) => spell(reply[name] ?? ""));
    if (then) return location.assign(filled(then, encodeURIComponent));
    await refresh();
    if (source.matches(":popover-open")) source.hidePopover();
    if (source instanceof HTMLFormElement) source.reset();
    const output = source.querySelector("output");
    if (say && output) output.value = filled(say, String);
    else if (say) toast(filled(say, String) || "Done");
  } catch (error) {
    toast(error);
  } finally {
    busy.delete(source);
    source.ariaBusy = null;
  }
}

export function handleActions() {
  addEventListener("submit", (event) => {
    const form = clicked(event, "form[data-send]");
    if (!form) return;
    event.preventDefault();
    act(form);
  });
  // Typing a new name must not change the folder or the ending.
  addEventListener("focusin", (event) => {
    const field = clicked(event, "#rename input");
    if (!(field instanceof HTMLInputElement) || field.value !== field.defaultValue) return;
    field.setSelectionRange(field.value.lastIndexOf("/") + 1, field.value.replace(/\.md$/, "").length);
  });
  // A date that is typed changes at each digit, so it waits for Enter.
  let isTyping = false;
  for (const type of ["keydown", "pointerdown"]) {
    addEventListener(type, (event) => {
      isTyping = type === "keydown" && Boolean(clicked(event, "[type=date]"));
    });
  }
  addEventListener("change", (event) => {
    const form = isTyping ? null : clicked(event, "form[data-auto]");
    if (form instanceof HTMLFormElement && form.checkValidity()) form.requestSubmit();
  });
  addEventListener("click", async (event) => {
    const source = clicked(event, "button[data-send], a[href^='/']:not([target])");
    if (source instanceof HTMLButtonElement) return act(source);
    if (
      source instanceof HTMLAnchorElement &&
      unfinished.length &&
      !(event.ctrlKey || event.metaKey || event.shiftKey)
    ) {
      event.preventDefault();
      await finish().catch(toast);
      location.assign(source.href);
    }
  });
}
