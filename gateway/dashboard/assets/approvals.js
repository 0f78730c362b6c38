// Shows the question that is waiting. Enter approves it, and Escape denies it.

/** A key that was meant for the page must not answer a question that has only just appeared. */
const UNREAD_MS = 700;

let lastKey = 0;

function show() {
  const dialog = document.querySelector(".approval:not([open])");
  if (!(dialog instanceof HTMLDialogElement)) return;
  dialog.showModal();
  lastKey = performance.now();
  // Nor must the second half of a double click.
  dialog.onclick = (event) => {
    if (event.detail > 1) event.stopPropagation();
  };
  dialog.oncancel = (event) => event.preventDefault();
  dialog.onkeydown = (event) => {
    const isRead = !event.repeat && performance.now() - lastKey > UNREAD_MS;
    // Someone who is still typing has not read it either.
    if (event.key.length === 1 || event.key === "Backspace") lastKey = performance.now();
    const isOnControl = event.target instanceof Element && event.target.matches("a, button, summary");
    const button = dialog.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
    if (!(button instanceof HTMLElement) || (event.key === "Enter" && isOnControl)) return;
    event.preventDefault();
    if (isRead || event.key === "Escape") button.click();
  };
}

export function askApprovals() {
  addEventListener("refreshed", show);
  show();
}
