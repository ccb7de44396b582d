// The messages that the page shows to its user.

const MAX_NOTES = 3;

/**
 * @typedef {object} Note
 * @property {string} text
 * @property {"info" | "warning" | "error"} kind
 */

/** The newest few messages, each at most once. */
export class Notes {
  /** @type {Note[]} */
  shown = [];
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  add(text, kind = "info") {
    this.dismiss(text);
    this.shown = [...this.shown, { text, kind }].slice(-MAX_NOTES);
  }

  dismiss(text) {
    this.shown = this.shown.filter((note) => note.text !== text);
    this.#onChange();
  }

  clear() {
    this.shown = [];
    this.#onChange();
  }
}
