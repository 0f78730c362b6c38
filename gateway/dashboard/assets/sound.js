// This browser's microphone and speaker, and the settings that try them.

import { request } from "./api.js";
import { one, toast } from "./dom.js";

export const RATE = 48_000;
const FULL_SCALE = 32_767;

/** @type {AudioContext | undefined} */
let shared;
/** @type {Set<AudioBufferSourceNode>} */
const playing = new Set();
let playedUntil = 0;

/** A browser allows sound only after a click or a key. */
function context() {
  shared ??= new AudioContext({ sampleRate: RATE });
  shared.resume();
  return shared;
}

/**
 * Gives the function that releases the microphone.
 * @param {(samples: Float32Array) => void} hear
 */
export async function listen(hear) {
  const audio = context();
  await audio.audioWorklet.addModule(new URL("capture.js", import.meta.url));
  const stream = await navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1 } }).catch((error) => {
    throw new Error(`The microphone cannot be opened (${error.message}); allow it for this page, or type.`);
  });
  const [source, capture] = [audio.createMediaStreamSource(stream), new AudioWorkletNode(audio, "capture")];
  capture.port.onmessage = (event) => hear(event.data);
  source.connect(capture).connect(audio.destination);
  return () => {
    for (const track of stream.getTracks()) track.stop();
    capture.port.onmessage = null;
    capture.port.postMessage("close");
    source.disconnect();
    capture.disconnect();
  };
}

/** @param {Float32Array} samples */
export function toPcm(samples) {
  return Int16Array.from(samples, (sample) => Math.max(-1, Math.min(1, sample)) * FULL_SCALE);
}

/** After whatever is playing.
 * @param {ArrayBuffer} pcm */
export function play(pcm) {
  if (!pcm.byteLength) return;
  const [audio, samples] = [context(), Float32Array.from(new Int16Array(pcm), (sample) => sample / FULL_SCALE)];
  const buffer = audio.createBuffer(1, samples.length, RATE);
  buffer.copyToChannel(samples, 0);
  const source = new AudioBufferSourceNode(audio, { buffer });
  source.connect(audio.destination);
  source.onended = () => playing.delete(source);
  playing.add(source);
  playedUntil = Math.max(playedUntil, audio.currentTime + 0.01);
  source.start(playedUntil);
  playedUntil += buffer.duration;
}

export function hush() {
  for (const source of playing) source.stop();
  playedUntil = 0;
}

export function trySound() {
  const [button, level, form] = [
    one("#measure", HTMLButtonElement),
    one("#level", HTMLProgressElement),
    one("#hear", HTMLFormElement),
  ];
  /** @type {(() => void) | void} */
  let release;
  /** @param {Float32Array} samples */
  const measure = (samples) => {
    level.value = Math.max(level.value * 0.99, Math.sqrt(Math.max(...samples)) || 0);
  };
  button.onclick = async () => {
    button.disabled = true;
    release = release ? release() : await listen(measure).catch(toast);
    [button.disabled, button.ariaPressed, level.value] = [false, String(Boolean(release)), 0];
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    hush();
    const said = request("POST /say", { text: one("input", HTMLInputElement, form).value, rate: RATE });
    said.then((response) => response.arrayBuffer()).then(play, toast);
  };
}
