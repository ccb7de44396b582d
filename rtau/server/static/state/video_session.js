// A dropped video as the page's session. video_session.py is the other end.

import { EventList } from "./event_list.js";
import { FrameHistory } from "./frame_history.js";
import { VideoPlayer } from "./player.js";
import { TableDownload } from "./table_download.js";

const CALIBRATION_S = 2; // as long as a camera's
const MIN_MARKS = 2; // of each kind, as teaching needs
const UNPLAYABLE =
  "This browser cannot play the video, so only the face's outline is shown. The readings are not affected.";

/**
 * rtau reads every frame of the video. The page plays its own copy, and shows the result for the position there.
 * `Session` in page_state.js describes the members that it shares with a camera. All times are in seconds.
 */
export class VideoSession {
  isAttached = false;
  /** rtau has more results to send. */
  isReading = false;
  /** The share of the results that have come, from 0 to 1. */
  progress = 0;
  history = new FrameHistory();
  events = new EventList();
  /** @type {?TableDownload} */
  table = null;
  /** @type {{kind: "rest" | "peak", time: number}[]} For a lesson, in order of time. */
  marks = [];
  /** @type {?VideoPlayer} Null until it is shown. */
  player = null;
  #state;
  #file;
  #neutralSpan = null; // {start, end}, on which it is calibrated
  #lastFrameTime = null; // once that frame has been read

  /**
   * @param {import("./page_state.js").PageState} state
   * @param {File} file
   */
  constructor(state, file) {
    this.#state = state;
    this.#file = file;
    this.name = file.name;
  }

  get position() {
    return this.player.position;
  }

  /** The frame at the player's position, unless rtau has yet to get there. */
  get frame() {
    const isWhole = this.table.csv !== null;
    const isRead = isWhole || this.position < this.history.endTime + this.history.interval;
    return isRead ? this.history.at(this.position) : undefined;
  }

  /** The time of its last frame, as far as that is known. */
  get endTime() {
    return this.#lastFrameTime ?? Math.max(this.player.statedDuration, this.history.endTime);
  }

  get isCalibrated() {
    return this.#neutralSpan !== null;
  }

  get calibrationLabel() {
    const { start, end } = this.#neutralSpan;
    return `Calibrated on ${start.toFixed(2)}-${end.toFixed(2)} s`;
  }

  get canStep() {
    return this.isReading;
  }

  async attach() {
    await this.#state.upload(this.#file, { isVideo: true });
    await this.#state.ask({ do: "open_video", name: this.name, ...this.#neutralSpan });
    this.isAttached = true;
    this.restart();
  }

  detach() {
    this.isAttached = false;
  }

  /** rtau has started again from the first frame, so the results and the table so far no longer hold. */
  restart() {
    const stem = this.name.replace(/\.[^.]*$/, "");
    this.table?.release();
    this.table = new TableDownload(stem);
    this.history = new FrameHistory();
    this.events = new EventList();
    this.isReading = true;
    this.progress = 0;
  }

  show() {
    const state = this.#state;
    this.player = new VideoPlayer(state.video, this.#file, {
      session: this,
      onChange: () => state.redrawSoon(),
      onUnplayable: () => state.notes.add(UNPLAYABLE, "warning"),
    });
  }

  close() {
    this.player?.close();
    this.table?.release();
  }

  /** Fetch the next batch of results. */
  async step() {
    const onReply = ({ error, finished }) => {
      this.isReading = !error && !finished;
    };
    const reply = await this.#state.ask({ do: "read_batch" }, { onReply });
    for (const frame of reply.frames ?? []) {
      this.history.add(frame, this.#state.barIndex);
      for (const episode of frame.episodes) this.events.add(episode);
    }
    this.table.add(reply);
    this.progress = reply.frameCount ? this.history.length / reply.frameCount : 0;
    if (reply.finished) {
      this.table.seal();
      this.#lastFrameTime = this.history.endTime;
    }
  }

  /** Pause, and move by this many frames. */
  moveByFrames(count) {
    const frame = this.history.at(this.position, count);
    this.#pauseAt(frame?.time ?? this.position + count * this.history.interval);
  }

  /** Pause, and move by this many seconds. */
  moveBySeconds(seconds) {
    this.#pauseAt(this.position + seconds);
  }

  /** Mark the frame that is on show, whose time may lie well before the position. */
  mark(kind) {
    const { time } = this.frame;
    this.unmark(time);
    this.marks.push({ kind, time });
    this.marks.sort((first, second) => first.time - second.time);
  }

  unmark(time) {
    this.marks = this.marks.filter((mark) => mark.time !== time);
  }

  /** Calibrate on the two seconds from the frame on show, or on the last two. */
  calibrate() {
    const wantedEnd = this.frame.time + CALIBRATION_S;
    this.#state.addJob("Calibrating…", async () => {
      await this.#readUpTo(wantedEnd);
      const end = Math.min(wantedEnd, this.#lastFrameTime ?? this.history.endTime);
      const start = Math.max(end - CALIBRATION_S, 0);
      const span = { start: roundToMilliseconds(start), end: roundToMilliseconds(end) };
      await this.#state.ask({ do: "calibrate", ...span });
      this.#neutralSpan = span;
      this.restart();
      this.#state.notes.add(`${this.calibrationLabel} of ${this.name}.`);
    });
  }

  uncalibrate() {
    this.#state.addJob("Removing the calibration…", async () => {
      await this.#state.ask({ do: "uncalibrate" });
      this.#neutralSpan = null;
      this.restart();
    });
  }

  teach(name) {
    const rest = this.#markedTimes("rest");
    const peak = this.#markedTimes("peak");
    if (rest.length < MIN_MARKS || peak.length < MIN_MARKS) {
      const advice = `Press Mark rest at ${MIN_MARKS} or more positions, and Mark peak at as many, before Teach.`;
      this.#state.notes.add(`${advice} There are ${rest.length} and ${peak.length}.`, "warning");
      return;
    }
    this.#state.addJob(`Learning ${name}…`, () => this.#state.ask({ do: "teach", name, rest, peak }));
  }

  #pauseAt(time) {
    this.player.pause();
    this.player.seek(time);
  }

  #markedTimes(kind) {
    return this.marks.filter((mark) => mark.kind === kind).map((mark) => mark.time);
  }

  // Fetch results until it is known whether the video lasts to `time`.
  async #readUpTo(time) {
    const isKnown = () => this.#lastFrameTime !== null || this.history.endTime >= time;
    while (this.isReading && !isKnown()) await this.step();
  }
}

function roundToMilliseconds(seconds) {
  return Number(seconds.toFixed(3));
}
