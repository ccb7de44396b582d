// A table that has ended, with the files that go beside it.

import { Download } from "./downloads.js";

/** A table, its sidecar and its events, named as the commands name them. */
export class TableFiles {
  /**
   * @param {string} stem The table's name, without the suffix.
   * @param {{table: BlobPart, sidecar: BlobPart, events: BlobPart}} contents
   * @param {number} frameCount
   */
  constructor(stem, { table, sidecar, events }, frameCount) {
    this.name = `${stem}.csv`;
    this.frameCount = frameCount;
    this.csv = new Download([table], this.name);
    this.sidecar = new Download([sidecar], `${this.name}.meta.json`);
    this.events = new Download([events], `${stem}.events.csv`);
  }

  /** Let the browser free its files. */
  release() {
    for (const download of [this.csv, this.sidecar, this.events]) download.release();
  }
}
