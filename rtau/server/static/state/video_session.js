// A dropped video as the page's session. video_session.py is the other end.

import { EventList } from "./event_list.js";
import { FrameHistory } from "./frame_history.js";
import { VideoPlayer } from "./player.js";
import { TableFiles } from "./table_files.js";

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
  recordingStart = null;
  /** @type {?TableFiles} Null until every frame has been read. */
  table = null;
  /** @type {{kind: "rest" | "peak", time: number}[]} For a lesson, in order of time. */
  marks = [];
  /** @type {?VideoPlayer} Null until it is shown. */
  player = null;
  #state;
  #file;
  #results = emptyResults();
  #earlierResults = null; // from before the last change of settings, until rtau has caught up with the player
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

  get history() {
    return this.#shownResults.history;
  }

  get events() {
    return this.#shownResults.events;
  }

  /** The frame at the player's position, unless rtau has yet to get there. */
  get frame() {
    return this.#reachesPosition(this.#shownResults) ? this.history.at(this.position) : undefined;
  }

  /** The time of its last frame, as far as that is known. */
  get endTime() {
    return this.#lastFrameTime ?? Math.max(this.player.statedDuration, this.history.endTime);
  }

  get isCalibrated() {
    return this.#neutralSpan !== null;
  }

  get calibrationLabel() {
    return `Calibrated on ${spanText(this.#neutralSpan)}`;
  }

  get canStep() {
    return this.isReading;
  }

  async attach() {
    await this.#state.upload(this.#file, { isVideo: true });
    await this.#state.ask({ do: "open_video", name: this.name, ...this.#neutralSpan });
    this.isAttached = true;
    this.followSettings();
  }

  detach() {
    this.isAttached = false;
  }

  /** rtau reads the video again. The readings that stay the same are shown meanwhile. */
  followSettings() {
    const earlierResults = this.player ? this.#shownResults : null;
    this.#restart();
    this.#earlierResults = earlierResults;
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
    const { history, events } = this.#results;
    for (const frame of reply.frames ?? []) {
      history.add(frame, this.#state.barIndex);
      for (const episode of frame.episodes) events.add(episode, this.#state.peakUnits);
    }
    this.progress = reply.frameCount ? history.length / reply.frameCount : 0;
    if (reply.finished) {
      const stem = this.name.replace(/\.[^.]*$/, "");
      this.table = new TableFiles(stem, reply.files, history.length);
      this.#results.isWhole = true;
      this.#lastFrameTime = history.endTime;
    }
    if (!this.isReading) this.#earlierResults = null;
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
      const end = Math.min(wantedEnd, this.#lastFrameTime ?? this.#results.history.endTime);
      const start = Math.max(end - CALIBRATION_S, 0);
      await this.#calibrateOn({ start: roundToMilliseconds(start), end: roundToMilliseconds(end) });
    });
  }

  uncalibrate() {
    this.#state.addJob("Removing the calibration…", async () => {
      await this.#state.ask({ do: "uncalibrate" });
      this.#neutralSpan = null;
      this.#restart();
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
    const used = [...this.marks];
    this.#state.addJob(`Learning ${name}…`, async () => {
      await this.#state.ask({ do: "teach", name, rest, peak });
      this.marks = this.marks.filter((mark) => !used.includes(mark)); // the next gesture has its own
    });
  }

  get #shownResults() {
    const isBehind = this.#earlierResults !== null && !this.#reachesPosition(this.#results);
    return isBehind ? this.#earlierResults : this.#results;
  }

  #reachesPosition({ history, isWhole }) {
    return isWhole || (history.length > 0 && this.position < history.endTime + history.interval);
  }

  // rtau has started again from the first frame, so the results and the table so far no longer hold.
  #restart() {
    this.table?.release();
    this.table = null;
    this.#results = emptyResults();
    this.#earlierResults = null;
    this.isReading = true;
    this.progress = 0;
  }

  // rtau takes less than `span` if the face rests for only a part of it. If it rests elsewhere, the error offers that.
  async #calibrateOn(span) {
    const state = this.#state;
    let offeredSpan;
    const onReply = (reply) => {
      offeredSpan = reply.offeredSpan;
    };
    try {
      this.#neutralSpan = (await state.ask({ do: "calibrate", ...span }, { onReply })).neutralSpan;
    } catch (error) {
      if (offeredSpan) error.offer = this.#offerOf(offeredSpan);
      throw error;
    }
    this.#restart();
    const isAsAsked = spanText(this.#neutralSpan) === spanText(span);
    const reason = isAsAsked ? "" : ` The face does not rest for all of ${spanText(span)}.`;
    state.notes.add(`${this.calibrationLabel} of ${this.name}.${reason}`);
  }

  #offerOf(span) {
    const calibrateIfStillOpen = async () => {
      if (this.#state.session === this) await this.#calibrateOn(span);
    };
    const accept = () => this.#state.addJob("Calibrating…", calibrateIfStillOpen);
    return { label: `Calibrate on ${spanText(span)}`, accept };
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
    const isKnown = () => this.#lastFrameTime !== null || this.#results.history.endTime >= time;
    while (this.isReading && !isKnown()) await this.step();
  }
}

function emptyResults() {
  return { history: new FrameHistory(), events: new EventList(), isWhole: false };
}

function spanText({ start, end }) {
  return `${start.toFixed(2)}-${end.toFixed(2)} s`;
}

function roundToMilliseconds(seconds) {
  return Number(seconds.toFixed(3));
}
