// A table whose rows arrive as rtau makes them.

import { Download } from "./downloads.js";

const MAX_LOOSE_PARTS = 1000; // before they are joined into a Blob, which the browser may keep on disk

/** Gathers a table and its sidecar from replies, and offers both once it is sealed. */
export class TableDownload {
  /** The frames that came along with rows. For a recording, that is all of them. */
  frameCount = 0;
  /** @type {?Download} Null until it is sealed. */
  csv = null;
  /** @type {?Download} The same. */
  sidecar = null;
  #parts = [];
  #sidecarBytes = null;

  /** @param {string} stem Its file's name, without the suffix. */
  constructor(stem) {
    this.name = `${stem}.csv`;
  }

  /** @param {import("./messages.js").Reply} reply */
  add({ frames = [], files }) {
    if (!files.rows) return;
    this.frameCount += frames.length;
    if (files.sidecar) this.#sidecarBytes = files.sidecar;
    this.#parts.push(files.rows);
    if (this.#parts.length > MAX_LOOSE_PARTS) this.#parts = [new Blob(this.#parts)];
  }

  /** No more rows will come. */
  seal() {
    this.csv = new Download(this.#parts, this.name);
    this.sidecar = new Download([this.#sidecarBytes], `${this.name}.meta.json`);
    this.#parts = [];
  }

  /** Let the browser free its files. */
  release() {
    this.csv?.release();
    this.sidecar?.release();
  }
}
