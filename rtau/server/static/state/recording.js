// One recording from the camera. recording.py is the other end.

import { StoredRecording } from "./recording_store.js";
import { TableFiles } from "./table_files.js";

const GAP_MS = 1000; // without a frame, of which the user is told
const MAX_LOOSE_PARTS = 1000; // before they are joined into a Blob, which the browser may keep on disk
const NOT_STORED = "The browser will not store this recording, so it would not survive a crash of this tab.";

/** The recording that is being made. However it ends, its rows join the downloads. */
export class Recording {
  /** The user has asked for its end, and rtau has yet to send that. */
  isStopping = false;
  #downloads;
  #notes;
  #contents = new RecordedContents();
  #stored = StoredRecording.begin(`camera-${localTimeStamp()}`);
  #isStored = true; // until the browser refuses a part, after which a later one would leave a hole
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

  get frameCount() {
    return this.#contents.frameCount;
  }

  /**
   * Take the rows of a camera's reply, and end if rtau is no longer recording.
   * @param {import("./messages.js").Reply} reply
   */
  receive({ recording: news, activity }) {
    if (news) {
      this.#contents.add(news);
      this.#store(news);
      this.#measureGap();
    }
    if (activity?.name !== "recording") this.#end({ isWhole: Boolean(news?.isWhole) });
  }

  /** End with the rows so far, as rtau cannot be reached. */
  cutShort() {
    this.#end({ isWhole: false });
  }

  #store(news) {
    if (!this.#isStored) return;
    this.#stored.add(news).catch(() => {
      this.#isStored = false;
      this.#notes.add(NOT_STORED, "warning");
    });
  }

  #measureGap() {
    const nowMs = performance.now();
    const sinceLastRowMs = nowMs - this.#lastRowMs;
    if (sinceLastRowMs > GAP_MS) this.#gapsMs += sinceLastRowMs;
    this.#lastRowMs = nowMs;
  }

  #end({ isWhole }) {
    this.#downloads.recording = null;
    if (this.frameCount === 0) {
      this.#notes.add("The recording ended before its first frame, so there is no table.", "warning");
      return;
    }
    offer(this.#contents, this.#stored, this.#downloads);
    const frames = framesText(this.frameCount);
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

/**
 * Offer the recordings that were not downloaded before their tabs crashed, closed or were reloaded.
 * @param {import("./downloads.js").Downloads} downloads
 * @param {import("./notes.js").Notes} notes
 */
export async function recoverRecordings(downloads, notes) {
  const abandoned = await StoredRecording.takeAbandoned().catch(() => []); // a browser that stores nothing has none
  for (const stored of abandoned) {
    const contents = new RecordedContents();
    for (const news of await stored.read()) contents.add(news);
    if (contents.frameCount === 0) continue; // its own tab has just deleted it
    const { name } = offer(contents, stored, downloads);
    notes.add(`Recovered ${name}, with ${framesText(contents.frameCount)}, which was never downloaded.`, "warning");
  }
}

/** The three files of a recording, as they stand after the news so far. */
class RecordedContents {
  frameCount = 0;
  #rows = [];
  #events = [];
  #openEvents = "";
  #sidecar = "";

  /** @param {import("./messages.js").RecordingNews} news */
  add({ rows, frameCount, sidecar, events, openEvents }) {
    this.frameCount = frameCount;
    this.#rows.push(rows);
    if (this.#rows.length > MAX_LOOSE_PARTS) this.#rows = [new Blob(this.#rows)];
    if (events) this.#events.push(events);
    this.#openEvents = openEvents ?? this.#openEvents;
    this.#sidecar = sidecar ?? this.#sidecar;
  }

  get files() {
    const events = new Blob([...this.#events, this.#openEvents]);
    return { table: new Blob(this.#rows), sidecar: this.#sidecar, events };
  }
}

function offer(contents, stored, downloads) {
  const table = new TableFiles(stored.stem, contents.files, contents.frameCount);
  table.csv.onSaved = () => stored.delete().catch(() => {}); // at worst, it is offered once more
  downloads.tables.unshift(table);
  return table;
}

function framesText(count) {
  return `${count.toLocaleString("en")} ${count === 1 ? "frame" : "frames"}`;
}

// The date and time on the user's clock, as in 2030-01-31-142500.
function localTimeStamp() {
  const now = new Date();
  const shifted = new Date(now - now.getTimezoneOffset() * 60_000);
  const [date, time] = shifted.toISOString().split(/[T.]/);
  return `${date}-${time.replaceAll(":", "")}`;
}
