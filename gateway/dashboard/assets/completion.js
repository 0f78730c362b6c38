// The menu at the caret: blocks after a "/" that begins a line, and notes after "[[".

import { send } from "./api.js";
import { element, one, toast } from "./dom.js";
import { FORMATS, format, replace } from "./formatting.js";
import { select, steer } from "./list.js";

/** @typedef {{label: string, choose(): void}} Offer */

/**
 * @param {HTMLTextAreaElement} field
 * @returns {Promise<Offer[]>}
 */
async function offersAtCaret(field) {
  const caret = field.selectionStart;
  const line = field.value.slice(field.value.lastIndexOf("\n", caret - 1) + 1, caret);
  const [block, link] = [/^\/(\w*)$/.exec(line)?.[1].toLowerCase(), /\[\[([^[\]|]*)$/.exec(line)?.[1]];
  if (block !== undefined) {
    const fitting = Object.entries(FORMATS).filter(([, own]) => own.block?.toLowerCase().startsWith(block));
    return fitting.map(([name, own]) => ({
      label: own.block ?? "",
      choose() {
        field.setSelectionRange(caret - line.length, caret);
        document.execCommand("delete");
        format(field, name);
      },
    }));
  }
  if (link === undefined) return [];
  const end = caret + (field.value.startsWith("]]", caret) ? 2 : 0);
  /** @type {string[]} */
  const names = await send(`GET /ui/links?q=${encodeURIComponent(link)}`);
  return names.map((label) => ({ label, choose: () => replace(field, caret - link.length, end, `${label}]]`) }));
}

/**
 * A text field does not say where its caret is, so its text is laid out again unseen.
 * @param {HTMLTextAreaElement} field
 * @param {HTMLElement} menu
 */
function placeAtCaret(field, menu) {
  const [mirror, caret] = [element("div", field.value.slice(0, field.selectionStart), "mirror"), element("span", "|")];
  const { font, padding, tabSize } = getComputedStyle(field);
  Object.assign(mirror.style, { font, padding, tabSize, width: `${field.clientWidth}px` });
  mirror.append(caret);
  field.after(mirror);
  const [top, left, line] = [caret.offsetTop - field.scrollTop, caret.offsetLeft, caret.offsetHeight];
  mirror.remove();
  const below = field.clientHeight - top - line;
  menu.style.maxHeight = `${Math.max(top, below) - 8}px`;
  menu.style.top = `${menu.offsetHeight < below ? top + line + 4 : top - menu.offsetHeight}px`;
  menu.style.left = `${Math.min(left, field.clientWidth - menu.offsetWidth)}px`;
}

/** @param {HTMLTextAreaElement} field */
export function complete(field) {
  const menu = one("#completions", HTMLElement);
  let asked = 0;
  /** @param {Offer[]} offers */
  const show = (offers) => {
    const option = (/** @type {Offer} */ { label, choose }) =>
      Object.assign(element("div", label), { role: "option", onclick: choose });
    menu.replaceChildren(...offers.map(option));
    menu.hidden = !offers.length;
    if (offers.length) placeAtCaret(field, menu);
    select(field, menu, 0);
  };
  const close = () => {
    asked += 1;
    show([]);
  };
  field.addEventListener("input", () => {
    // What was offered before this key no longer fits the text.
    close();
    const own = asked;
    offersAtCaret(field).then((offers) => own === asked && show(offers), toast);
  });
  field.addEventListener("keydown", (event) => {
    if (["Escape", "ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) close();
    steer(event, field, menu);
  });
  field.onblur = field.onclick = close;
  menu.onpointerdown = (event) => event.preventDefault();
}
