// A table whose rows arrive as rtau makes them.

import { Download } from "./shelf.js";

const LOOSE_PARTS = 1000; // before they are joined into a Blob, which the browser may keep on disk

export class Table {
  frames = 0;
  csv = null; // a Download, once it is sealed
  sidecar = null; // the same
  #parts = [];
  #sidecar = null;

  constructor(stem) {
    this.name = `${stem}.csv`;
  }

  add({ frames = [], files: { rows, sidecar } }) {
    if (!rows) return;
    this.frames += frames.length;
    this.#sidecar = sidecar ?? this.#sidecar;
    if (this.#parts.push(rows) > LOOSE_PARTS) this.#parts = [new Blob(this.#parts)];
  }

  seal() {
    this.csv = new Download(this.#parts.splice(0), this.name);
    this.sidecar = new Download([this.#sidecar], `${this.name}.meta.json`);
  }

  release() {
    this.csv?.release();
    this.sidecar?.release();
  }
}
