// The Markdown editor: its toolbar, its preview, and the chat beside a note.

import { request } from "./api.js";
import { complete } from "./completion.js";
import { clicked, one, onShortcut } from "./dom.js";
import { format, toggleTask } from "./formatting.js";
import { patchChildren } from "./live.js";
import { keepSaved } from "./saving.js";

const PREVIEW_MS = 120;

function offerChat() {
  const toggle = () => {
    const isOpen = document.documentElement.classList.toggle("discussing");
    one(isOpen ? "#composer textarea" : "#editor textarea", HTMLElement).focus();
  };
  onShortcut("j", toggle);
  one("#discuss", HTMLElement).onclick = toggle;
}

/** @param {HTMLElement} editor */
export function edit(editor) {
  const [field, preview, flip] = [
    one("textarea", HTMLTextAreaElement, editor),
    one("#preview", HTMLElement),
    one("#flip", HTMLElement),
  ];
  let [timer, shown] = [0, field.defaultValue];
  const draw = async () => {
    const text = field.value;
    const html = await (await request("POST /ui/preview", { path: editor.dataset.path, text })).text();
    if (text !== field.value) return;
    patchChildren(preview, Object.assign(document.createElement("template"), { innerHTML: html }).content);
    shown = text;
  };
  // The mark beside the toolbar tells of a gateway that has gone.
  const drawSoon = () => {
    clearTimeout(timer);
    timer = window.setTimeout(() => draw().catch(() => {}), PREVIEW_MS);
  };
  field.addEventListener("input", drawSoon);
  addEventListener("refreshed", drawSoon);
  field.onscroll = () => {
    preview.scrollTop =
      (field.scrollTop / (field.scrollHeight - field.clientHeight)) * (preview.scrollHeight - preview.clientHeight);
  };
  flip.onclick = () => {
    flip.ariaPressed = String(flip.ariaPressed !== "true");
  };
  editor.onclick = (event) => {
    const [name, task] = [clicked(event, "[data-format]")?.dataset.format, clicked(event, "#preview li > input")];
    if (name) format(field, name);
    if (!task) return;
    event.preventDefault();
    if (shown === field.value) toggleTask(field, Number.parseInt(task.parentElement?.dataset.sourcepos ?? "", 10));
  };
  keepSaved(editor, field, drawSoon);
  complete(field);
  if (document.querySelector("#drawer")) offerChat();
  if (!field.value) field.focus();
}
