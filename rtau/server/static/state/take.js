// One recording from the camera. However it ends, its rows go on the shelf.

import { Table } from "./table.js";

const GAP_MS = 1000; // without a frame, of which the user is told

export class Take {
  table = new Table(`camera-${localTime()}`);
  stopping = false;
  #state;
  #last = performance.now();
  #gaps = [];

  constructor(state) {
    this.#state = state;
  }

  hear(reply) {
    this.table.add(reply);
    if (reply.files.rows) this.#noteGap();
    if (reply.activity?.name !== "recording") this.#end(Boolean(reply.files.sidecar));
  }

  // While rtau is only silent it may yet go on, so the recording ends only if the user has asked for that.
  interrupt(lost) {
    if (lost || this.stopping) this.#end(false);
  }

  #noteGap() {
    const [before, now] = [this.#last, performance.now()];
    if (now - before > GAP_MS) this.#gaps.push((now - before) / 1000);
    this.#last = now;
  }

  #end(whole) {
    const [state, { table }] = [this.#state, this];
    state.shelf.take = null;
    if (!table.frames) return state.note("The recording ended before its first frame, so there is no table.", "warning");
    table.seal();
    state.shelf.tables.unshift(table);
    const frames = `${table.frames.toLocaleString("en")} frame${table.frames > 1 ? "s" : ""}`;
    if (whole) state.note(`Recorded ${frames}. Press Download table to keep them.`);
    else state.note(`The recording was cut short after ${frames}. Press Download table to keep them.`, "warning");
    if (!this.#gaps.length) return;
    const seconds = this.#gaps.reduce((sum, gap) => sum + gap).toFixed(1);
    state.note(`The recording has a gap: for ${seconds} s in all, no frames were read.`, "warning");
  }
}

// 2030-01-31-142500
function localTime() {
  const now = new Date();
  const shifted = new Date(now - now.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 19).replace("T", "-").replaceAll(":", "");
}
