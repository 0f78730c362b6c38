// Runs on the audio thread, and hands each block of the microphone to the page.

/** @type {{AudioWorkletProcessor: new () => {port: MessagePort}, registerProcessor: (name: string, kind: unknown) => void}} */
const { AudioWorkletProcessor, registerProcessor } = /** @type {never} */ (globalThis);

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    isOpen = true;

    constructor() {
      super();
      this.port.onmessage = () => {
        this.isOpen = false;
      };
    }

    /** @param {Float32Array[][]} inputs */
    process([[samples]]) {
      if (samples) this.port.postMessage(samples);
      return this.isOpen;
    }
  },
);
