// A dropped video as a source. rtau reads every frame of it; the page plays its own copy, and shows the result there.

import { Player } from "./player.js";
import { Table } from "./table.js";
import { Timeline } from "./timeline.js";

const CALIBRATION_S = 2;
const MIN_MARKS = 2; // of each kind
const UNPLAYABLE = "This browser cannot play the video, so only the face's outline is shown. The readings are not affected.";

export class Film {
  live = false;
  attached = false; // rtau has it
  ready = false; // there are results to fetch
  share = 0; // of them, that have come
  timeline = new Timeline();
  table = null;
  marks = []; // {kind, time}
  player = null;
  #state;
  #file;
  #rest = null; // {start, end}, the seconds that it is calibrated on
  #end = null; // the time of its last frame, once that has been read

  constructor(state, file) {
    this.#state = state;
    this.#file = file;
    this.name = file.name;
  }

  get position() {
    return this.player.position;
  }

  get frame() {
    const { timeline, position, table } = this;
    return table.csv || position < timeline.end + timeline.step ? timeline.at(position) : undefined; // else, not read yet
  }

  get end() {
    return this.#end ?? Math.max(this.player.stated, this.timeline.end);
  }

  get calibration() {
    return this.#rest ? `Calibrated on ${this.#rest.start.toFixed(2)}-${this.#rest.end.toFixed(2)} s` : "";
  }

  async attach() {
    await this.#state.send(this.#file, true);
    await this.#state.ask({ do: "video", name: this.name, ...this.#rest });
    this.attached = true;
    this.restart();
  }

  detach() {
    this.attached = false;
  }

  // rtau has started again from the first frame, so the results and the table so far no longer hold.
  restart() {
    this.table?.release();
    this.table = new Table(this.name.replace(/\.[^.]*$/, ""));
    Object.assign(this, { timeline: new Timeline(), ready: true, share: 0 });
  }

  show() {
    const state = this.#state;
    this.player = new Player(state.video, this.#file, this, state.changed, () => state.note(UNPLAYABLE, "warning"));
  }

  close() {
    this.player?.close();
    this.table?.release();
  }

  async step() {
    const reply = await this.#state.ask({ do: "read" }, undefined, ({ error, finished }) => (this.ready = !error && !finished));
    reply.frames?.forEach((frame) => this.timeline.add(frame, this.#state.columns));
    this.table.add(reply);
    this.share = this.timeline.frames.length / (reply.count ?? Infinity);
    if (!reply.finished) return;
    this.table.seal();
    this.#end = this.timeline.end;
  }

  // By a number of frames, or of seconds.
  move(amount, seconds) {
    const { timeline, position } = this;
    const beyond = position + amount * (seconds ? 1 : timeline.step);
    this.player.playing = false;
    this.player.position = seconds ? beyond : (timeline.at(position, amount)?.time ?? beyond);
  }

  // The frame that is on show, whose time may lie well before the position.
  mark(kind) {
    const { time } = this.frame;
    this.marks = [...this.marks.filter((each) => each.time !== time), { kind, time }].sort((a, b) => a.time - b.time);
  }

  unmark(time) {
    this.marks = this.marks.filter((each) => each.time !== time);
  }

  // On the two seconds from here, or on the last two.
  calibrate() {
    const { time } = this.frame;
    this.#state.run("Calibrating…", async () => {
      while (this.#end === null && this.ready && this.timeline.end < time + CALIBRATION_S) await this.step();
      const end = Math.min(time + CALIBRATION_S, this.#end ?? this.timeline.end);
      const rounded = (seconds) => Number(seconds.toFixed(3));
      await this.#restOn({ start: rounded(Math.max(end - CALIBRATION_S, 0)), end: rounded(end) });
      this.#state.note(`${this.calibration} of ${this.name}.`);
    });
  }

  uncalibrate() {
    this.#state.run("Removing the calibration…", () => this.#restOn(null));
  }

  teach(name) {
    const [rest, peak] = ["rest", "peak"].map((kind) => this.marks.filter((each) => each.kind === kind).map(({ time }) => time));
    if (Math.min(rest.length, peak.length) < MIN_MARKS) {
      const advice = `Press Mark rest at ${MIN_MARKS} or more positions, and Mark peak at as many, before Teach.`;
      return this.#state.note(`${advice} There are ${rest.length} and ${peak.length}.`, "warning");
    }
    this.#state.run(`Learning ${name}…`, () => this.#state.ask({ do: "teach", name, rest, peak }));
  }

  async #restOn(span) {
    await this.#state.ask({ do: span ? "calibrate" : "uncalibrate", ...span });
    this.#rest = span;
    this.restart();
  }
}
