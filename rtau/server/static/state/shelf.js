// What cannot be made again: recordings, and a taught model. They live in the page, so they outlast the server.

export class Download {
  saved = false;

  constructor(parts, name) {
    this.file = new File(parts, name, { type: "application/octet-stream" });
    this.url = URL.createObjectURL(this.file);
  }

  release() {
    URL.revokeObjectURL(this.url);
  }
}

export class Shelf {
  take = null; // the recording that is being made
  tables = []; // of the recordings that have ended, the newest first
  model = null;
  newest = null; // {name, trigger}: the gesture that was taught last, and the trigger that rtau recommends for it

  get unsaved() {
    return Boolean(this.take) || this.tables.some(({ csv }) => !csv.saved) || this.model?.saved === false;
  }

  // A gesture that is only taken away loses nothing that is wanted.
  keepModel(bytes, gestures, taught) {
    const saved = !gestures.length || (!taught && this.model?.saved !== false);
    const name = ["rtau", ...gestures.slice(0, 4)].join("-").replace(/[^\p{L}\p{N}_-]+/gu, "_").slice(0, 60);
    this.model?.release();
    this.model = Object.assign(new Download([bytes], `${name}.npz`), { saved });
    this.newest = taught ?? null;
  }

  discard(table) {
    this.tables = this.tables.filter((each) => each !== table);
    table.release();
  }
}
