// The camera as the page's session. camera_session.py is the other end.

import { EventList } from "./event_list.js";
import { FrameHistory, TRACE_WINDOW_S } from "./frame_history.js";
import { Recording } from "./recording.js";

const STALE_MS = 1500; // after which a reading is no longer shown as live

/**
 * Sends the camera's pictures to rtau, and keeps the last seconds of results. A picture is sent only once the last one
 * is answered, so delay cannot build up. `Session` in page_state.js describes the members that it shares with a video.
 */
export class CameraSession {
  isAttached = false;
  /** The person who was seen last is calibrated. */
  isCalibrated = false;
  recordingStart = null;
  history = new FrameHistory();
  events = new EventList();
  #state;
  #capture;
  #device;
  #activity = null;
  #sentCount = 0;
  #lastReadMs = -Infinity; // when the picture of the last reading came from the camera

  /**
   * @param {import("./page_state.js").PageState} state
   * @param {import("./capture.js").CameraCapture} capture
   */
  constructor(state, capture) {
    this.#state = state;
    this.#capture = capture;
    this.#device = capture.track.label;
  }

  get name() {
    return this.#device ? `Camera: ${this.#device}` : "Camera";
  }

  get position() {
    return this.history.endTime;
  }

  /** What is shown now: nothing, rather than a reading that is old. */
  get frame() {
    const isConnected = this.#state.connection.status === "up";
    const isFresh = performance.now() - this.#lastReadMs < STALE_MS;
    return isConnected && isFresh ? this.history.newest : undefined;
  }

  /** Whether the browser has stopped giving pictures. */
  get isStalled() {
    return performance.now() - this.#capture.lastPictureMs > STALE_MS;
  }

  get isRecording() {
    const { recording } = this.#state.downloads;
    return recording !== null && !recording.isStopping;
  }

  get isTeaching() {
    return this.#activity?.name === "teaching";
  }

  /** @returns {?import("./messages.js").Activity} A recording is over as soon as the user has stopped it. */
  get activity() {
    const isStoppedRecording = this.#activity?.name === "recording" && !this.isRecording;
    return isStoppedRecording ? null : this.#activity;
  }

  get calibrationLabel() {
    return "Calibrated";
  }

  get canStep() {
    return this.#capture.hasPicture;
  }

  async attach() {
    const calibrations = this.#state.calibrations.get(this.#device);
    if (calibrations) await this.#state.upload(calibrations);
    await this.#ask({ do: "open_camera", hasCalibrations: Boolean(calibrations) });
    this.isAttached = true;
  }

  detach() {
    const lost = { calibrating: "calibration", teaching: "lesson", fitting: "lesson" }[this.#activity?.name];
    if (lost) this.#state.notes.add(`The ${lost} was cut short. Start it again once rtau is back.`, "warning");
    this.isAttached = false;
    this.#activity = null;
    this.#lastReadMs = -Infinity;
    this.events.cutAt(this.position); // the next estimator will not end them
  }

  /** The same estimator reads on, so nothing here changes. */
  followSettings() {}

  show() {
    const { notes, calibrations } = this.#state;
    if (calibrations.has(this.#device)) {
      notes.add("This camera's calibration still applies, but only to the person who made it.");
    } else if (calibrations.size > 0) {
      notes.add("This camera is not calibrated yet. Press Calibrate to do that.");
    }
    this.#capture.track.onended = () => {
      notes.add("The camera has stopped. Check that it is plugged in, then press Start camera.", "error");
      this.#state.stopCamera();
    };
    this.#capture.start(() => this.#state.work());
  }

  close() {
    this.#capture.close();
  }

  /** Have rtau read the newest picture. */
  async step() {
    const pictureMs = this.#capture.lastPictureMs;
    const { jpeg, time, number } = this.#capture.takePicture();
    this.#sentCount += 1;
    const dropped = Math.max(number - this.#sentCount, 0);
    await this.#ask({ do: "read_frame", time, number, dropped }, jpeg);
    this.#lastReadMs = pictureMs;
  }

  calibrate() {
    this.#state.addJob("Starting to calibrate…", () => this.#ask({ do: "calibrate" }));
  }

  uncalibrate() {
    this.#state.addJob("Removing the calibration…", () => this.#ask({ do: "uncalibrate" }));
  }

  startRecording() {
    const state = this.#state;
    state.addJob("Starting to record…", async () => {
      await this.#ask({ do: "record" });
      const isStillOpen = state.session === this;
      if (isStillOpen) state.downloads.recording = new Recording(state.downloads, state.notes);
    });
  }

  stopRecording() {
    const { recording } = this.#state.downloads;
    recording.isStopping = true;
    if (this.#state.connection.status !== "up") recording.cutShort();
    this.#state.addJob(null, () => this.#ask({ do: "stop" }));
  }

  teach(name) {
    this.#state.addJob("Starting the lesson…", () => this.#ask({ do: "teach", name }));
  }

  cancelLesson() {
    this.#state.addJob("Cancelling…", async () => {
      await this.#ask({ do: "stop" });
      this.#state.notes.add("The lesson was cancelled.");
    });
  }

  async #fitLesson() {
    const isStillWanted = this.#state.session === this && this.#activity?.name === "fitting";
    if (isStillWanted) await this.#ask({ do: "fit_lesson" });
  }

  // The file is empty once nobody is calibrated.
  #keepCalibrations(blob) {
    if (blob.size > 0) {
      this.#state.calibrations.set(this.#device, new File([blob], "The calibration"));
    } else {
      this.#state.calibrations.delete(this.#device);
    }
  }

  #ask(head, payload) {
    return this.#state.ask(head, { payload, onReply: (reply) => this.#receive(reply) });
  }

  #receive(reply) {
    const { downloads, barIndex, peakUnits } = this.#state;
    const hasLessonEnded = reply.activity?.name === "fitting" && this.#activity?.name !== "fitting";
    this.#activity = reply.activity;
    this.isCalibrated = reply.isCalibrated;
    if (reply.files.calibrations) this.#keepCalibrations(reply.files.calibrations);
    downloads.recording?.receive(reply);

    for (const frame of reply.frames ?? []) {
      if (reply.recording?.frameCount === 1) this.recordingStart = frame.time;
      this.history.add(frame, barIndex);
      for (const episode of frame.episodes) this.events.add(episode, peakUnits);
    }
    if (hasLessonEnded) this.#state.addJob(`Learning ${reply.activity.gesture}…`, () => this.#fitLesson());

    // A camera never ends, so its past has to go.
    this.history.forgetBefore(this.position - TRACE_WINDOW_S);
    this.events.trim();
  }
}
