// One recording from the camera.

import { TableDownload } from "./table_download.js";

const GAP_MS = 1000; // without a frame, of which the user is told

/** The recording that is being made. However it ends, its rows join the downloads. */
export class Recording {
  table = new TableDownload(`camera-${localTimeStamp()}`);
  /** The user has asked for its end, and rtau has yet to send that. */
  isStopping = false;
  #downloads;
  #notes;
  #lastRowMs = performance.now();
  #gapsMs = 0; // in all

  /**
   * @param {import("./downloads.js").Downloads} downloads
   * @param {import("./notes.js").Notes} notes
   */
  constructor(downloads, notes) {
    this.#downloads = downloads;
    this.#notes = notes;
  }

  /**
   * Take the rows of a camera's reply, and end if rtau is no longer recording.
   * @param {import("./messages.js").Reply} reply
   */
  receive(reply) {
    this.table.add(reply);
    if (reply.files.rows) this.#measureGap();
    if (reply.activity?.name !== "recording") this.#end({ isWhole: Boolean(reply.files.sidecar) });
  }

  /** End with the rows so far, as rtau cannot be reached. */
  cutShort() {
    this.#end({ isWhole: false });
  }

  #measureGap() {
    const nowMs = performance.now();
    const sinceLastRowMs = nowMs - this.#lastRowMs;
    if (sinceLastRowMs > GAP_MS) this.#gapsMs += sinceLastRowMs;
    this.#lastRowMs = nowMs;
  }

  #end({ isWhole }) {
    this.#downloads.recording = null;
    const { frameCount } = this.table;
    if (frameCount === 0) {
      this.#notes.add("The recording ended before its first frame, so there is no table.", "warning");
      return;
    }
    this.table.seal();
    this.#downloads.tables.unshift(this.table);

    const frames = `${frameCount.toLocaleString("en")} ${frameCount === 1 ? "frame" : "frames"}`;
    if (isWhole) {
      this.#notes.add(`Recorded ${frames}. Press Download table to keep them.`);
    } else {
      this.#notes.add(`The recording was cut short after ${frames}. Press Download table to keep them.`, "warning");
    }
    if (this.#gapsMs > 0) {
      const seconds = (this.#gapsMs / 1000).toFixed(1);
      this.#notes.add(`The recording has a gap: for ${seconds} s in all, no frames were read.`, "warning");
    }
  }
}

// The date and time on the user's clock, as in 2030-01-31-142500.
function localTimeStamp() {
  const now = new Date();
  const shifted = new Date(now - now.getTimezoneOffset() * 60_000);
  const [date, time] = shifted.toISOString().split(/[T.]/);
  return `${date}-${time.replaceAll(":", "")}`;
}
