// The instruction at the foot of the picture. Each has a tone, for gestures that take the eyes off the screen.

import { byId } from "./dom.js";

const PITCH_HZ_BY_KIND = { rest: 440, peak: 880, other: 660 };
const TONE_GAIN = 0.05;
const TONE_S = 0.12;

let audio = null;

/**
 * Show a prompt, and sound its tone if it is a new one.
 * @param {?{kind: string, text: string}} prompt
 */
export function showPrompt(prompt) {
  const { kind = "", text = "" } = prompt ?? {};
  const banner = byId("prompt");
  if (text === banner.textContent) return;
  banner.textContent = text;
  banner.dataset.kind = kind;
  if (kind in PITCH_HZ_BY_KIND) playTone(PITCH_HZ_BY_KIND[kind]);
}

function playTone(frequency) {
  audio ??= new AudioContext();
  const tone = new OscillatorNode(audio, { frequency });
  const volume = new GainNode(audio, { gain: TONE_GAIN });
  tone.connect(volume);
  volume.connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + TONE_S);
}
