// Keeps a text field and its file the same, and never lets one overwrite the other unasked.

import { unfinished } from "./actions.js";
import { send } from "./api.js";
import { one, onShortcut } from "./dom.js";

const QUIET_MS = 800;

/**
 * @param {HTMLElement} editor
 * @param {HTMLTextAreaElement} field
 * @param {() => void} reloaded
 */
export function keepSaved(editor, field, reloaded) {
  const [mark, banner] = [one("#saved", HTMLElement), one("#conflict", HTMLElement)];
  const { path = "" } = editor.dataset;
  /** The file, as it was last read or written.
   * @type {{text: string, version: string | null}} */
  let known = { text: field.defaultValue, version: editor.dataset.version ?? null };
  let [steps, timer] = [Promise.resolve(), 0];
  let hasExisted = known.version !== null;
  const isDirty = () => field.value !== known.text;

  /** One at a time, so that its own save is never taken for someone else's.
   * @param {() => Promise<void>} step */
  const inTurn = (step) => {
    steps = steps.then(step).catch((error) => {
      mark.textContent = `Not saved. ${error.message}`;
    });
    return steps;
  };
  const settle = () => {
    hasExisted ||= known.version !== null;
    const missing = hasExisted ? "Moved or deleted elsewhere" : "Not made yet";
    const rest = known.version ? "Saved" : missing;
    mark.textContent = banner.hidden ? (isDirty() ? "Editing" : rest) : "Not saved";
  };
  /** @param {typeof known} file */
  const load = (file) => {
    const { selectionStart, selectionEnd, scrollTop } = field;
    [known, field.value, banner.hidden] = [file, file.text, true];
    field.setSelectionRange(selectionStart, selectionEnd);
    field.scrollTop = scrollTop;
    reloaded();
  };
  const read = () => send(`GET /files?path=${encodeURIComponent(path)}`);
  const compare = async () => {
    const file = await read();
    if (file.version === known.version) return;
    if (isDirty() && file.text !== field.value) banner.hidden = false;
    else load(file);
    settle();
  };
  const write = async (overwrite = false) => {
    const text = field.value;
    const { version } = await send("PUT /files", { path, text, version: known.version, overwrite });
    [known, banner.hidden] = [{ text, version }, true];
    settle();
  };
  const save = (isAsked = false) =>
    inTurn(async () => {
      clearTimeout(timer);
      await compare();
      if (banner.hidden && (isDirty() || (isAsked && !known.version))) await write();
      settle();
    });

  field.addEventListener("input", () => {
    clearTimeout(timer);
    timer = window.setTimeout(save, QUIET_MS);
    settle();
  });
  one("#keep", HTMLElement).onclick = () => inTurn(() => write(true));
  one("#reload", HTMLElement).onclick = () =>
    inTurn(async () => {
      const [file, text] = [await read(), field.value];
      await send("POST /trash", { path, text });
      if (text === field.value) load(file);
      settle();
    });
  onShortcut("s", () => save(true));
  // This also tries again a save that failed while the gateway was away.
  addEventListener("refreshed", () => (mark.textContent?.startsWith("Not saved.") ? save() : inTurn(compare)));
  document.addEventListener("visibilitychange", () => isDirty() && save());
  addEventListener("beforeunload", (event) => {
    if (isDirty()) event.preventDefault();
  });
  unfinished.push(async () => {
    if (isDirty()) await save();
    return !isDirty();
  });
  // The form for a new note leads here with its name as `id`. A link from another site must make no file.
  if (new URLSearchParams(location.search).has("id") && document.referrer.startsWith(`${location.origin}/`)) save(true);
}
