// The messages that the page shows to its user.

const MAX_NOTES = 4; // as many as one lesson can bring
const SHOWN_MS_BY_KIND = { info: 6000, warning: 12_000, error: 12_000 };
const READING_MS_PER_CHARACTER = 40;
const OFFER_MS = 15_000; // more, in which to decide
const HELD_RETRY_MS = 2000;

/**
 * @typedef {object} Note
 * @property {string} text
 * @property {"info" | "warning" | "error"} kind
 * @property {{label: string, accept: () => void}} [offer] A button that goes with it.
 */

/** The newest few messages, each at most once. A message goes when there has been time to read it. */
export class Notes {
  /** @type {Note[]} */
  shown = [];
  /** Says whether the user is busy with the messages, or cannot see them. They stay meanwhile. */
  isHeld = () => false;
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  add(text, kind = "info", offer = undefined) {
    const note = { text, kind, offer };
    this.dismiss(text);
    this.shown = [...this.shown, note].slice(-MAX_NOTES);
    this.#expire(note, SHOWN_MS_BY_KIND[kind] + READING_MS_PER_CHARACTER * text.length + (offer ? OFFER_MS : 0));
  }

  dismiss(text) {
    this.shown = this.shown.filter((note) => note.text !== text);
    this.#onChange();
  }

  clear() {
    this.shown = [];
    this.#onChange();
  }

  #expire(note, delayMs) {
    setTimeout(() => {
      if (!this.shown.includes(note)) return;
      if (this.isHeld()) {
        this.#expire(note, HELD_RETRY_MS);
      } else {
        this.dismiss(note.text);
      }
    }, delayMs);
  }
}
