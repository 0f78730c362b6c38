// A list of choices that is steered from a text field.

/**
 * @param {HTMLElement} field
 * @param {HTMLElement} list
 * @param {number} place
 */
export function select(field, list, place) {
  const count = list.children.length;
  field.removeAttribute("aria-activedescendant");
  [...list.children].forEach((option, own) => {
    option.id = `${list.id}-${own}`;
    option.ariaSelected = String(own === (place + count) % count);
    if (option.ariaSelected === "false") return;
    field.setAttribute("aria-activedescendant", option.id);
    option.scrollIntoView({ block: "nearest" });
  });
}

/**
 * The arrows move through it, and Enter clicks.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} field
 * @param {HTMLElement} list
 */
export function steer(event, field, list) {
  const chosen = list.querySelector("[aria-selected=true]");
  if (!(chosen instanceof HTMLElement) || event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) select(field, list, [...list.children].indexOf(chosen) + step);
  else if (event.key === "Enter") chosen.click();
  else return;
  event.preventDefault();
}
