// The command palette.

import { request } from "./api.js";
import { clicked, one, onShortcut, toast } from "./dom.js";
import { select, steer } from "./list.js";

export function offerPalette() {
  const dialog = one("#palette", HTMLDialogElement);
  const [field, list] = [one("input", HTMLInputElement, dialog), one("#commands", HTMLElement)];
  let filling = Promise.resolve();
  const fill = async () => {
    const words = field.value;
    const html = await (await request(`GET /ui/palette?q=${encodeURIComponent(words)}`)).text();
    if (words !== field.value) return;
    list.innerHTML = html;
    select(field, list, 0);
  };
  field.oninput = () => {
    filling = fill().catch(toast);
  };
  const open = () => {
    field.value = "";
    dialog.showModal();
    filling = fill().catch(toast);
  };
  field.onkeydown = async (event) => {
    // Enter is meant for what was typed, not for the list from before it.
    if (event.key === "Enter") await filling;
    steer(event, field, list);
  };
  dialog.onclick = (event) => {
    if (event.target === dialog || clicked(event, "[role=option]")) dialog.close();
  };
  document.querySelector("#find")?.addEventListener("click", open);
  onShortcut("k", open);
}
