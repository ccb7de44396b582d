// The frames that rtau has read, in order of time.

/** The seconds that the traces show, and so all that is kept of a camera's frames. */
export const TRACE_WINDOW_S = 10;

const SLACK_S = 0.002; // a browser rounds a video's position
const DEFAULT_INTERVAL_S = 0.04; // until there are two frames to measure it by

/** Keeps frames compactly, and finds them by time. All times are in seconds. */
export class FrameHistory {
  /** @type {import("./messages.js").Frame[]} */
  #frames = [];

  get length() {
    return this.#frames.length;
  }

  get newest() {
    return this.#frames.at(-1);
  }

  /** The time of the newest frame, or 0. */
  get endTime() {
    return this.newest?.time ?? 0;
  }

  /** The mean time from one frame to the next. */
  get interval() {
    if (this.length < 2) return DEFAULT_INTERVAL_S;
    return (this.endTime - this.#frames[0].time) / (this.length - 1);
  }

  /**
   * @param {import("./messages.js").Frame} frame As it came in a reply.
   * @param {Map<string, number>} barIndex The place of each bar among its face's values.
   */
  add({ time, width, height, face }, barIndex) {
    this.#frames.push({ time, width, height, face: face ? compactFace(face, barIndex) : null });
  }

  /** The frame that is on show at `time`, or the one `offset` frames from it. A frame stands until the next. */
  at(time, offset = 0) {
    return this.#frames[this.#countUpTo(time) - 1 + offset];
  }

  /** The frames after `start`, up to and including `end`. */
  between(start, end) {
    return this.#frames.slice(this.#countUpTo(start), this.#countUpTo(end));
  }

  forgetBefore(time) {
    this.#frames.splice(0, this.#countUpTo(time));
  }

  #countUpTo(time) {
    let low = 0;
    let high = this.length;
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (this.#frames[middle].time <= time + SLACK_S) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
}

// Typed arrays, as the page holds every frame of a video.
function compactFace(face, barIndex) {
  const values = Float32Array.from(face.values, (value) => value ?? NaN);
  const outline = face.outline.map((stroke) => Int16Array.from(stroke));
  return { ...face, values, outline, barIndex };
}
