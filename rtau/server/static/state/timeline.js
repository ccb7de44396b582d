// The results so far, in order of time, and the events that they tell of.

export const WINDOW = 10; // seconds that the traces show
const SLACK = 0.002; // a browser rounds a video's position
const KEPT_EVENTS = 200;

export class Timeline {
  frames = []; // {time, size, face}
  events = []; // {name, onset, offset, peak, cut, count}
  #last = new Map(); // the newest event of each name

  // columns gives the place of each gauge among the face's values.
  add({ time, size, face, events }, columns) {
    if (face) {
      const values = Float32Array.from(face.values, (value) => value ?? NaN);
      const lines = face.lines.map((line) => Int16Array.from(line));
      Object.assign(face, { values, lines, columns });
    }
    this.frames.push({ time, size, face });
    for (const { name, kind, timestamp, intensity, cut } of events) {
      const last = this.#last.get(name);
      if (kind === "onset") {
        const event = { name, onset: timestamp, offset: Infinity, cut, count: (last?.count ?? 0) + 1 };
        this.events.splice(this.events.findLastIndex(({ onset }) => onset <= timestamp) + 1, 0, event);
        this.#last.set(name, event);
      } else if (last) {
        Object.assign(last, kind === "apex" ? { peak: intensity } : { offset: timestamp, cut: last.cut || cut });
      }
    }
  }

  // A camera never ends, so its past has to go.
  forgetBefore(time) {
    this.frames.splice(0, this.#count(time));
    if (this.events.length < 2 * KEPT_EVENTS) return;
    this.events = this.events.filter((event, at) => at >= KEPT_EVENTS || this.#last.get(event.name) === event);
  }

  forgetEvents() {
    this.events = [];
    this.#last.clear();
  }

  get end() {
    return this.frames.at(-1)?.time ?? 0;
  }

  // The mean time from one frame to the next.
  get step() {
    return this.frames.length > 1 ? (this.end - this.frames[0].time) / (this.frames.length - 1) : 0.04;
  }

  // A frame stands until the next, as its picture does. `away` counts frames from that one.
  at(time, away = 0) {
    return this.frames[this.#count(time) - 1 + away];
  }

  between(start, end) {
    return this.frames.slice(this.#count(start), this.#count(end));
  }

  // How many frames there are up to this time.
  #count(time) {
    let [low, high] = [0, this.frames.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.frames[middle].time <= time + SLACK) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

// A gauge's value, or null where it is not known.
export function levelOf(face, name) {
  const level = face?.values[face.columns.get(name)];
  return Number.isFinite(level) ? level : null;
}

export const isDoubted = (face, { parts }) => Boolean(face?.doubted.some((part) => parts.includes(part)));
