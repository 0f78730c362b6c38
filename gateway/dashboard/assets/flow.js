// Adding, moving and removing the cards of a flow.

import { clicked, one } from "./dom.js";

/** @param {Element} card */
function stepIn(card) {
  const [kind, field] = [one("select", HTMLSelectElement, card).value, one("input", HTMLInputElement, card)];
  field.pattern = kind === "delay" ? "[0-9]+" : ".*";
  return { [kind]: kind === "delay" ? Number(field.value) : field.value };
}

function record() {
  one("[name=steps]", HTMLInputElement).value = JSON.stringify([...one("#steps", HTMLElement).children].map(stepIn));
}

/** The form is replaced when the routine changes elsewhere, so nothing of it is held. */
export function editFlow() {
  let isUnsaved = false;
  for (const type of ["input", "click", "submit"]) {
    addEventListener(type, (event) => {
      if (clicked(event, type === "click" ? "#add-step, [data-step]" : "form:has(#steps)"))
        isUnsaved = type !== "submit";
    });
  }
  addEventListener("beforeunload", (event) => {
    if (isUnsaved) event.preventDefault();
  });
  addEventListener("input", (event) => clicked(event, "#steps") && record());
  addEventListener("click", (event) => {
    const button = clicked(event, "#add-step, [data-step]");
    if (!button) return;
    const card = button.closest("li");
    if (button.dataset.step === "up") card?.previousElementSibling?.before(card);
    if (button.dataset.step === "down") card?.nextElementSibling?.after(card);
    if (button.dataset.step === "close") card?.remove();
    if (!card) one("#steps", HTMLElement).append(one("template", HTMLTemplateElement).content.cloneNode(true));
    (card?.isConnected ? button : one(card ? "#add-step" : "#steps li:last-child select", HTMLElement)).focus();
    record();
  });
}
