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

  get isCalibrated() {
    return this.#state.profiles.has(this.#device);
  }

  get calibrationLabel() {
    return "Calibrated";
  }

  get canStep() {
    return this.#capture.hasPicture;
  }

  async attach() {
    const profile = this.#state.profiles.get(this.#device);
    if (profile) await this.#state.upload(profile);
    await this.#ask({ do: "open_camera", hasProfile: Boolean(profile) });
    this.isAttached = true;
    this.restart();
  }

  detach() {
    const lost = { calibrating: "calibration", teaching: "lesson" }[this.#activity?.name];
    if (lost) this.#state.notes.add(`The ${lost} was cut short. Start it again once rtau is back.`, "warning");
    this.isAttached = false;
    this.#activity = null;
  }

  /** A new estimator has taken over, and will not end the events of the last. */
  restart() {
    this.events = new EventList();
  }

  show() {
    const { notes, profiles } = this.#state;
    if (this.isCalibrated) {
      notes.add("This camera's calibration still applies. For another person, press Calibrate again.");
    } else if (profiles.size > 0) {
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
      if (!this.isTeaching) return; // its last frame was already on its way
      await this.#ask({ do: "stop" });
      this.#state.notes.add("The lesson was cancelled.");
    });
  }

  #ask(head, payload) {
    return this.#state.ask(head, { payload, onReply: (reply) => this.#receive(reply) });
  }

  #receive(reply) {
    const { profiles, downloads, barIndex } = this.#state;
    this.#activity = reply.activity;
    if (reply.files.profile) profiles.set(this.#device, new File([reply.files.profile], "calibration"));
    if (reply.calibrated === false) profiles.delete(this.#device);
    downloads.recording?.receive(reply);

    // The frame that ends a lesson comes with a new setup, but its values are those of the old one.
    const frames = reply.setup ? [] : (reply.frames ?? []);
    for (const frame of frames) {
      this.history.add(frame, barIndex);
      for (const episode of frame.episodes) this.events.add(episode);
    }
    if (reply.restarted) this.restart();

    // A camera never ends, so its past has to go.
    this.history.forgetBefore(this.position - TRACE_WINDOW_S);
    this.events.trim();
  }
}
