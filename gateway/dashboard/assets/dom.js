// Finding and making elements.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} within
 * @returns {T}
 */
export function one(selector, kind, within = document) {
  const found = within.querySelector(selector);
  if (found instanceof kind) return found;
  throw new Error(`The page has no ${selector}.`);
}

/**
 * @param {Event} event
 * @param {string} selector
 */
export function clicked(event, selector) {
  const found = event.target instanceof Element ? event.target.closest(selector) : null;
  return found instanceof HTMLElement ? found : null;
}

/**
 * @param {string} tag
 * @param {string} text
 */
export function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/**
 * Ctrl, or Command on a Mac, with a letter.
 * @param {string} letter
 * @param {() => void} act
 */
export function onShortcut(letter, act) {
  addEventListener("keydown", (event) => {
    if ((event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey && event.key.toLowerCase() === letter) {
      event.preventDefault();
      act();
    }
  });
}

/** @param {unknown} news */
export function toast(news) {
  const note = element("p", news instanceof Error ? news.message : String(news));
  one("#toasts", HTMLElement).append(note);
  setTimeout(() => note.remove(), 2500 + 50 * note.textContent.length);
}
