// Keeps the page as the gateway would draw it now, without disturbing what the person is doing.

import { Refusal, request } from "./api.js";

/** @type {Promise<void> | undefined} */
let queued;
let latest = Promise.resolve();

/** Resolves once the page shows all that happened before the call. */
export function refresh() {
  queued ??= latest.then(() => {
    queued = undefined;
    return redraw();
  });
  latest = queued;
  return queued;
}

async function redraw() {
  try {
    const html = await (await request(`GET ${location.pathname}${location.search}`)).text();
    const fresh = new DOMParser().parseFromString(html, "text/html");
    document.title = fresh.title;
    patch(document.body, fresh.body);
    dispatchEvent(new Event("refreshed"));
  } catch (error) {
    // The gateway's own page says why. Unsaved text still asks before it is left.
    if (error instanceof Refusal && ["unauthorized", "not_found"].includes(error.code)) location.reload();
  }
}

/**
 * Makes `old` like `fresh`. An element with an ID is matched by that, and any other by its place.
 * @param {Element} old
 * @param {Element} fresh
 */
function patch(old, fresh) {
  for (const { name } of [...old.attributes]) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
}

/**
 * @param {Element} old
 * @param {ParentNode} fresh
 */
export function patchChildren(old, fresh) {
  const keyOf = (/** @type {Node} */ node) =>
    `${node.nodeName} ${node instanceof Element ? node.getAttribute("id") : ""}`;
  const spare = Map.groupBy([...old.childNodes], keyOf);
  const pairs = [...fresh.childNodes].map((node) => ({ node, kept: spare.get(keyOf(node))?.shift() }));
  // Removing first means that what stays is seldom moved, which would lose its focus.
  for (const node of [...spare.values()].flat()) node.remove();
  let place = old.firstChild;
  for (const { node, kept } of pairs) {
    if (kept === place) place = place.nextSibling;
    else old.insertBefore(kept ?? node, place);
    if (kept instanceof Element && node instanceof Element) {
      if (!kept.hasAttribute("data-own")) patch(kept, node);
    } else if (kept && kept.nodeValue !== node.nodeValue) {
      kept.nodeValue = node.nodeValue;
    }
  }
}

export function stayLive() {
  const { address } = document.body.dataset;
  if (address) history.replaceState(null, "", address);
  /** @type {EventSource | undefined} */
  let changes;
  // A browser has only six connections for all its tabs, so a hidden one gives its own back.
  const follow = () => {
    changes?.close();
    if (document.hidden) return;
    changes = new EventSource(`/ui/changes?q=${location.pathname}`);
    changes.onmessage = changes.onerror = ({ type }) => {
      document.documentElement.classList.toggle("offline", type === "error");
      if (type !== "error" || changes?.readyState === EventSource.CLOSED) refresh();
    };
  };
  document.addEventListener("visibilitychange", follow);
  addEventListener("beforeunload", () => {
    if (changes) changes.onerror = null;
  });
  follow();
}
