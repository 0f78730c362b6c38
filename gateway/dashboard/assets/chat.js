// Typing into a conversation, and following its replies.

import { finish } from "./actions.js";
import { events, request, send } from "./api.js";
import { clicked, element, one, toast } from "./dom.js";
import { refresh } from "./live.js";
import { holdToTalk } from "./talk.js";

/** Pixels from the end, within which the reader is taken to be following. */
const NEAR = 40;

function followTheEnd() {
  const [scroll, latest] = [one("#scroll", HTMLElement), document.querySelector("#latest")];
  let [isFollowing, top] = [true, 0];
  const jump = () => {
    isFollowing = true;
    scroll.scrollTop = scroll.scrollHeight;
    top = scroll.scrollTop;
  };
  const look = () => {
    const isAtEnd = scroll.scrollHeight - scroll.scrollTop - scroll.clientHeight < NEAR;
    isFollowing = isAtEnd || (isFollowing && scroll.scrollTop >= top);
    top = scroll.scrollTop;
    latest?.toggleAttribute("hidden", isFollowing);
  };
  scroll.onscroll = look;
  const growth = new ResizeObserver(() => {
    look();
    if (isFollowing) jump();
  });
  for (const box of [scroll, one("#messages", HTMLElement)]) growth.observe(box);
  latest?.addEventListener("click", jump);
  return jump;
}

/** @param {HTMLElement} chat */
export function converse(chat) {
  const [jump, composer] = [followTheEnd(), chat.querySelector("#composer")];
  if (!(composer instanceof HTMLFormElement)) return;
  const [field, pending] = [one("textarea", HTMLTextAreaElement, composer), one("#pending", HTMLElement)];
  const [eye, stop] = [one("#eye", HTMLElement), one("#stop", HTMLElement)];
  const { thread = "", note } = chat.dataset;
  let typed = new AbortController();

  const count = () => {
    const { tokens, tokenBytes } = chat.dataset;
    const all =
      Number(tokens) + Math.ceil(new Blob([field.value, pending.textContent ?? ""]).size / Number(tokenBytes));
    one("#tokens", HTMLElement).textContent = tokens ? `About ${all.toLocaleString("en")} tokens` : "";
  };
  const reply = {
    async begin() {
      typed.abort();
      typed = new AbortController();
      pending.replaceChildren();
      jump();
      if (!note) return;
      await finish();
      await send(`PATCH /threads/${encodeURIComponent(thread)}`, { note });
    },
    /** @param {string} text */
    add(text) {
      stop.hidden = false;
      pending.append(text);
      count();
    },
    /** @param {string} [problem] */
    async end(problem) {
      const shown = [...pending.childNodes];
      stop.hidden = true;
      await refresh();
      for (const piece of shown) piece.remove();
      if (problem) pending.prepend(element("p", problem, "notice"));
      count();
    },
  };
  const voice = holdToTalk(one("#talk", HTMLElement), thread, reply);

  /** @param {string} message */
  const ask = async (message) => {
    const look = eye.ariaPressed === "true";
    eye.ariaPressed = "false";
    voice.interrupt();
    const begun = reply.begin();
    const { signal } = typed;
    let [problem, isTaken] = ["Lantern stopped before it had answered.", false];
    try {
      await begun;
      reply.add("");
      const response = await request("POST /chat/stream", { message, thread, look }, signal);
      isTaken = true;
      refresh();
      for await (const event of events(response)) {
        if (event.type === "reply") reply.add(event.text);
        if (event.type === "done" || event.type === "error") problem = event.message;
      }
    } catch (error) {
      if (!isTaken && error instanceof Error)
        [problem, field.value] = [error.message, `${message}\n${field.value}`.trim()];
    }
    if (!signal.aborted) await reply.end(problem);
  };

  composer.onsubmit = (event) => {
    event.preventDefault();
    const message = field.value.trim() || (eye.ariaPressed === "true" ? "What is on my screen?" : "");
    field.value = "";
    if (message) ask(message);
  };
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    composer.requestSubmit();
  };
  chat.onclick = (event) => {
    const chip = clicked(event, "#chips button");
    if (chip) ask(chip.textContent);
  };
  eye.onclick = () => {
    eye.ariaPressed = String(eye.ariaPressed !== "true");
    if (eye.ariaPressed === "true")
      toast("Send your question, then bring the window to the front. Lantern takes one picture of it.");
    field.focus();
  };
  stop.onclick = () => {
    typed.abort();
    voice.interrupt();
    reply.end();
  };
  // Leaving ends the reply.
  addEventListener("beforeunload", (event) => {
    if (!stop.hidden) event.preventDefault();
  });
  field.oninput = count;
  addEventListener("refreshed", count);
  count();
  if (!note && matchMedia("(pointer: fine)").matches) field.focus();
}
