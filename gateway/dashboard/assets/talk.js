// Hold-to-talk, over the audio socket. The microphone is open only while the button is held.

import { toast } from "./dom.js";
import { hush, listen, play, RATE, toPcm } from "./sound.js";

const IDLE_MS = 3000;

/**
 * @param {HTMLElement} button
 * @param {string} thread
 * @param {{begin(): Promise<void>, add(text: string): void, end(problem?: string): Promise<void>}} reply
 */
export function holdToTalk(button, thread, reply) {
  /** @type {WebSocket | undefined} */
  let socket;
  /** What is said while the socket opens.
   * @type {Array<string | Int16Array<ArrayBuffer>>} */
  let waiting = [];
  /** @type {Promise<(() => void) | void> | undefined} */
  let held;
  let [problem, idle] = ["", 0];

  /** Reminders go to the socket that was last used, so it is kept only for a turn and its question.
   * @param {boolean} isIdle */
  const hangUpSoon = (isIdle) => {
    clearTimeout(idle);
    if (!isIdle) return;
    idle = window.setTimeout(() => {
      if (held || document.querySelector(".approval")) return hangUpSoon(true);
      socket?.close();
      socket = undefined;
    }, IDLE_MS);
  };
  const connect = () => {
    const query = new URLSearchParams({ mode: "push", thread, in_rate: `${RATE}`, out_rate: `${RATE}` });
    const own = new WebSocket(`${location.origin.replace("http", "ws")}/ws/audio?${query}`);
    own.binaryType = "arraybuffer";
    own.onopen = () => {
      for (const frame of waiting.splice(0)) own.send(frame);
    };
    own.onclose = () => {
      if (socket !== own) return;
      reply.end("Lantern could not listen; try again.");
      [socket, waiting] = [undefined, []];
      lift();
    };
    own.onmessage = ({ data }) => {
      if (data instanceof ArrayBuffer) return play(data);
      const event = JSON.parse(data);
      if (event.type === "state") hangUpSoon(event.state === "idle");
      if (event.type === "clear") hush();
      if (event.type === "reply") reply.add(event.text);
      if (event.type === "state" && event.state === "thinking") reply.add("");
      if (event.type === "error") problem = event.message;
      if (event.type !== "done") return;
      reply.end(problem || (event.outcome === "empty" ? "I heard no speech. Hold the button while you speak." : ""));
      problem = "";
    };
    return own;
  };
  /** @param {string | Int16Array<ArrayBuffer>} frame */
  const tell = (frame) => {
    if (socket?.readyState === WebSocket.OPEN) socket.send(frame);
    else if (socket) waiting.push(frame);
  };
  const mark = (/** @type {string} */ type) => tell(JSON.stringify({ type }));

  const open = async () => {
    hush();
    await reply.begin();
    socket ??= connect();
    const release = await listen((samples) => tell(toPcm(samples)));
    button.classList.add("open");
    mark("start");
    return release;
  };
  const press = () => {
    held ??= open().catch(toast);
  };
  const lift = async () => {
    const opening = held;
    held = undefined;
    const release = await opening;
    if (!release) return;
    release();
    button.classList.remove("open");
    mark("stop");
  };

  const isPress = (/** @type {KeyboardEvent} */ event) => [" ", "Enter"].includes(event.key);
  button.onpointerdown = (event) => {
    button.setPointerCapture(event.pointerId);
    press();
  };
  button.onkeydown = (event) => {
    if (isPress(event)) press();
  };
  button.onpointerup = button.onpointercancel = button.onkeyup = button.onblur = lift;
  button.oncontextmenu = (event) => event.preventDefault();
  return {
    /** Hanging up ends the reply, and nothing more of it can arrive. */
    interrupt() {
      hush();
      socket?.close();
      [socket, waiting] = [undefined, []];
    },
  };
}
