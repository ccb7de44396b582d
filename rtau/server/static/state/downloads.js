// What cannot be made again: recordings, and a taught model. They live in the page, so they outlast the server.

const GESTURES_IN_FILE_NAME = 4;
const MAX_STEM_LENGTH = 60;

/** A file that a link can offer. */
export class Download {
  /** The user has downloaded it, or has no need to. */
  isSaved = false;
  /** Called once the user has downloaded it, or has given it up. */
  onSaved = () => {};

  /**
   * @param {BlobPart[]} parts
   * @param {string} name
   */
  constructor(parts, name) {
    this.file = new File(parts, name, { type: "application/octet-stream" });
    this.url = URL.createObjectURL(this.file);
  }

  markSaved() {
    this.isSaved = true;
    this.onSaved();
  }

  /** Let the browser free it. */
  release() {
    URL.revokeObjectURL(this.url);
  }
}

/** The tab's recordings and its model. */
export class Downloads {
  /** @type {?import("./recording.js").Recording} The one that is being made. */
  recording = null;
  /** @type {import("./table_files.js").TableFiles[]} Of the recordings that have ended, the newest first. */
  tables = [];
  /** @type {?Download} */
  model = null;
  /** @type {?{name: string, trigger: string}} The gesture just taught, and the trigger recommended for it. */
  lastTaught = null;

  /** Whether closing the tab would lose something. */
  get hasUnsaved() {
    const hasUnsavedTable = this.tables.some((table) => !table.csv.isSaved);
    return this.recording !== null || hasUnsavedTable || this.hasUnsavedModel;
  }

  /**
   * Keep the model of a reply, in place of the last.
   * @param {import("./messages.js").Reply} reply
   */
  keepModel({ files, setup, taught }) {
    // A gesture that is only taken away loses nothing that is wanted.
    const hasUnsavedLesson = Boolean(taught) || this.hasUnsavedModel;
    this.model?.release();
    this.model = new Download([files.model], modelFileName(setup.gestures));
    this.model.isSaved = setup.gestures.length === 0 || !hasUnsavedLesson;
    this.lastTaught = taught ?? null;
  }

  discard(table) {
    this.tables = this.tables.filter((other) => other !== table);
    table.csv.markSaved();
    table.release();
  }

  get hasUnsavedModel() {
    return this.model !== null && !this.model.isSaved;
  }
}

function modelFileName(gestures) {
  const words = ["rtau", ...gestures.slice(0, GESTURES_IN_FILE_NAME)];
  const stem = words.join("-").replace(/[^\p{L}\p{N}_-]+/gu, "_");
  return `${stem.slice(0, MAX_STEM_LENGTH)}.npz`;
}
