// The state of the coding: which frame is shown, the codes that are being entered for it, and what can be undone.

import { requestJson } from "./server.js";

export const UNSEEN = 9; // the FACS code for "cannot be scored"

/**
 * @typedef {object} Frame
 * @property {string} key
 * @property {string} place
 * @property {string} subject
 * @property {boolean} isChecking
 * @property {string} coded "blind", "corrected", "skipped" or "".
 * @property {Object<string, number>} levels Those that are saved, by AU.
 * @property {?string} restKey
 */

export class Coding {
  /** @type {?Frame} The one that is shown, or null once all are done. */
  frame = null;
  /** @type {Object<string, number>} What is entered for it. */
  levels = {};
  /** The AU that the next key is for. */
  cursor = 0;

  #hasSeenReading = new Set(); // keys
  #earlierAnswers = []; // of this visit, the latest last

  /** @param {{file: string, aus: {name: string, description: string}[], frames: Frame[]}} state */
  constructor({ file, aus, frames }) {
    this.file = file;
    this.aus = aus;
    this.frames = frames;
    this.#show(this.#nextToCode());
  }

  get doneCount() {
    return this.frames.filter((frame) => this.#isDone(frame)).length;
  }

  /** The frame that comes after the one that is shown. */
  get following() {
    return this.frames.find((frame) => frame !== this.frame && !this.#isDone(frame));
  }

  get canUndo() {
    return this.#earlierAnswers.length > 0 || this.doneCount > 0;
  }

  /** Whether nothing has been entered for the frame, now or earlier. */
  get isUntouched() {
    return !this.frame.coded && this.cursor === 0 && Object.values(this.levels).every((level) => level === 0);
  }

  /** @param {number} step How many AUs down. */
  moveCursor(step) {
    this.cursor = Math.min(Math.max(this.cursor + step, 0), this.aus.length - 1);
  }

  /** Set one AU's level, and move on to the next AU. */
  setLevel(level, index = this.cursor) {
    this.levels[this.aus[index].name] = level;
    this.cursor = index;
    this.moveCursor(1);
  }

  async startFromReading() {
    this.levels = await requestJson(`frames/${this.frame.key}/reading`);
    this.#hasSeenReading.add(this.frame.key);
    this.cursor = 0;
  }

  async save() {
    const isCorrected = this.#hasSeenReading.has(this.frame.key) || this.frame.coded === "corrected";
    await this.#answer(isCorrected ? "corrected" : "blind", { ...this.levels });
  }

  async skip() {
    await this.#answer("skipped", {});
  }

  /**
   * Take back the last answer, and show its frame with the codes that it had. After a reload the answer that it
   * replaced is not known, so it stays in the file until it is saved again.
   */
  async undo() {
    const last = this.#earlierAnswers.at(-1);
    if (!last) {
      const shown = this.frame ? this.frames.indexOf(this.frame) : this.frames.length;
      this.#show(this.frames.slice(0, shown).findLast((frame) => this.#isDone(frame)) ?? this.frame);
      return;
    }
    const undone = last.frame.levels;
    await this.#put(last.frame, last.coded, last.levels);
    this.#earlierAnswers.pop();
    this.#show(last.frame, undone);
  }

  async #answer(coded, levels) {
    const frame = this.frame;
    const earlier = { frame, coded: frame.coded, levels: frame.levels };
    await this.#put(frame, coded, levels);
    this.#earlierAnswers.push(earlier);
    this.#show(this.#nextToCode());
  }

  async #put(frame, coded, levels) {
    const cells = Object.fromEntries(this.aus.map(({ name }) => [name, levels[name] ?? null]));
    await requestJson(`frames/${frame.key}/answer`, "PUT", { coded, levels: cells });
    Object.assign(frame, { coded, levels });
  }

  #show(frame, levels = frame?.levels) {
    this.frame = frame ?? null;
    this.levels = Object.fromEntries(this.aus.map(({ name }) => [name, levels?.[name] ?? 0]));
    this.cursor = 0;
  }

  #nextToCode() {
    return this.frames.find((frame) => !this.#isDone(frame));
  }

  #isDone(frame) {
    return frame.coded === "skipped" || this.aus.every(({ name }) => name in frame.levels);
  }
}
