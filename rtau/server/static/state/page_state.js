// All that the page knows: its session, the job in hand, and what is unsaved. The views read it, and call its methods.
//
// One loop, `work`, speaks to rtau. It does the jobs in the order in which they were asked for, and between them it
// lets the session take a step: send a frame, or fetch more of a video's results. What belongs to a session, such as
// its marks, its calibration and its table, is held by that session, and a new one takes over only once rtau has
// accepted it.

import { CameraSession } from "./camera_session.js";
import { CameraCapture } from "./capture.js";
import { Connection, ConnectionLost } from "./connection.js";
import { Downloads } from "./downloads.js";
import { Notes } from "./notes.js";
import { recoverRecordings } from "./recording.js";
import { VideoSession } from "./video_session.js";

const WAIT_BY_ACTIVITY = {
  calibrating: "Wait for the calibration to end.",
  recording: "Press Stop recording first. A table is made under one set of settings.",
  teaching: "Wait for the lesson to end, or press Cancel.",
  fitting: "Wait for the lesson to be learnt.",
};

/**
 * The camera or the video that is being read: what `CameraSession` and `VideoSession` both have.
 * @typedef {object} Session
 * @property {string} name
 * @property {boolean} isAttached rtau has its side of the session.
 * @property {boolean} isCalibrated
 * @property {string} calibrationLabel Only while it is calibrated.
 * @property {number} position The seconds that are on show.
 * @property {?number} recordingStart The position at which the newest recording began, if there is one.
 * @property {import("./messages.js").Frame | undefined} frame The readings there.
 * @property {import("./frame_history.js").FrameHistory} history
 * @property {import("./event_list.js").EventList} events
 * @property {boolean} canStep There is something for `step` to do.
 * @property {() => Promise<void>} step Make one request for readings.
 * @property {() => Promise<void>} attach Have rtau open its side, at first and after each lost connection.
 * @property {() => void} detach The connection was lost.
 * @property {() => void} followSettings rtau's settings have changed.
 * @property {() => void} show Take over the page's picture.
 * @property {() => void} close
 * @property {() => void} calibrate
 * @property {() => void} uncalibrate
 * @property {(name: string) => void} teach
 */

/**
 * @typedef {object} Job
 * @property {?string} label What the page says meanwhile. Null for a job that the user need not know of.
 * @property {() => Promise<*>} run
 * @property {number} progress Of its upload, from 0 to 1.
 */

/** The state of one tab. */
export class PageState {
  /** @type {?Session} */
  session = null;
  /** @type {?import("./messages.js").Setup} Null until rtau has first answered. */
  setup = null;
  /** @type {Map<string, number>} The place of each bar among a face's values. */
  barIndex = new Map();
  /** @type {Map<string, string>} The unit of an event's peak, by its name. */
  peakUnits = new Map();
  /** @type {Map<string, File>} The calibrations of the people at each camera, by its name. */
  calibrations = new Map();
  downloads = new Downloads();
  /** @type {Job[]} */
  #jobs = [];
  #isWorking = false;
  #cameraRequest = null; // a token, while the browser asks the user for the camera
  #redrawNow;

  /**
   * @param {HTMLVideoElement} video Shows the camera or the video.
   * @param {object} callbacks
   * @param {() => void} callbacks.redrawSoon Draws the page with the browser's next frame.
   * @param {() => void} callbacks.redrawNow Draws it before it returns.
   */
  constructor(video, { redrawSoon, redrawNow }) {
    this.video = video;
    this.redrawSoon = redrawSoon;
    this.#redrawNow = redrawNow;
    this.notes = new Notes(redrawSoon);
    this.connection = new Connection((previousStatus) => this.#followConnection(previousStatus));
    recoverRecordings(this.downloads, this.notes);
  }

  /** @returns {?CameraSession} The session, if it is a camera's. */
  get cameraSession() {
    return this.session instanceof CameraSession ? this.session : null;
  }

  /** @returns {?VideoSession} The session, if it is a video's. */
  get videoSession() {
    return this.session instanceof VideoSession ? this.session : null;
  }

  /** @returns {?Job} The job in hand. */
  get job() {
    return this.#jobs[0] ?? null;
  }

  get isAskingForCamera() {
    return this.#cameraRequest !== null;
  }

  /** Why the settings cannot change, even after the jobs in hand; or "" if they can. */
  get whyFixed() {
    if (this.connection.status !== "up") return "Wait until rtau is back.";
    return WAIT_BY_ACTIVITY[this.cameraSession?.activity?.name] ?? "";
  }

  /** Why nothing new can be begun now, or "" if it can. */
  get whyBusy() {
    return this.whyFixed || (this.job ? "Wait a moment: rtau is still working on your last request." : "");
  }

  async startCamera() {
    const request = Symbol("camera request");
    this.#cameraRequest = request;
    this.redrawSoon();
    const isStillWanted = () => this.#cameraRequest === request;

    let capture = null;
    try {
      capture = await CameraCapture.open(this.video);
    } catch (error) {
      if (isStillWanted()) this.notes.add(error.message, "error");
    }
    if (!isStillWanted()) {
      capture?.close();
      return;
    }
    this.#cameraRequest = null;
    if (capture) this.#open("Starting the camera…", new CameraSession(this, capture));
    this.redrawSoon();
  }

  /** Stop the camera, or stop waiting for it. */
  stopCamera() {
    const camera = this.cameraSession;
    if (this.isAskingForCamera) {
      this.#cameraRequest = null;
    } else if (camera) {
      if (camera.isRecording) camera.stopRecording();
      this.#changeSession(null);
      this.addJob(null, () => this.ask({ do: "close_session" }));
    }
    this.redrawSoon();
  }

  /** @param {File} file */
  openVideo(file) {
    if (this.connection.status === "down") {
      this.notes.add(`${file.name} cannot be opened until rtau is back.`, "warning");
    } else if (this.cameraSession?.isRecording) {
      this.notes.add("Press Stop recording before you open a video.", "warning");
    } else {
      this.#cameraRequest = null;
      this.#open(`Opening ${file.name}…`, new VideoSession(this, file));
    }
  }

  /**
   * Ask rtau to change the channels, a trigger or a gesture.
   * @param {object} head The request.
   * @param {() => void} [onAccepted]
   */
  changeSettings(head, onAccepted = () => {}) {
    this.addJob("Working…", async () => {
      await this.ask(head);
      onAccepted();
    });
  }

  /**
   * Queue some requests. An error that they throw becomes a note.
   * @param {?string} label As in `Job`.
   * @param {() => Promise<*>} run
   */
  addJob(label, run) {
    this.#jobs.push({ label, run, progress: 0 });
    // Most controls are now unusable. If they looked usable until the browser's next frame, a press would be lost.
    this.#redrawNow();
    this.work();
  }

  /** Do jobs and steps until there are none, unless that is under way already. */
  async work() {
    if (this.#isWorking) return;
    this.#isWorking = true;
    while (this.job || this.#canSessionStep) {
      const { job } = this;
      try {
        await (job ? job.run() : this.session.step());
      } catch (error) {
        this.#reportFailure(error, job);
      }
      if (job) this.#jobs.shift();
      this.redrawSoon();
    }
    this.#isWorking = false;
  }

  /**
   * Make a request. Only a job or a step may, as there must be one at a time.
   * @param {object} head
   * @param {object} [options]
   * @param {Uint8Array} [options.payload]
   * @param {(reply: import("./messages.js").Reply) => void} [options.onReply] Sees even a reply that has an error.
   * @returns {Promise<import("./messages.js").Reply>}
   * @throws {Error} If rtau refuses, or `ConnectionLost`.
   */
  async ask(head, { payload, onReply } = {}) {
    const reply = await this.connection.ask(head, payload);
    if (reply.setup) this.#changeSetup(reply.setup);
    if (reply.files.model) this.downloads.keepModel(reply);
    for (const note of reply.notes ?? []) this.notes.add(note.text, note.kind);
    onReply?.(reply);
    if (reply.error) throw new Error(reply.error);
    return reply;
  }

  /**
   * Send a file, within a job. The next request says what it is for.
   * @param {File} file
   */
  async upload(file, { isVideo = false } = {}) {
    await requireReadable(file);
    await this.ask({ do: "expect_upload", name: file.name, size: file.size, isVideo });
    const { job } = this;
    await this.connection.upload(file, (share) => {
      job.progress = share;
      this.redrawSoon();
    });
  }

  get #canSessionStep() {
    return this.session !== null && this.session.isAttached && this.session.canStep;
  }

  #reportFailure(error, job) {
    if (!(error instanceof ConnectionLost)) {
      this.notes.add(error.message, "error", error.offer);
    } else if (job?.label) {
      this.notes.add("The connection ended before that was done. Try again once rtau is back.", "warning");
    }
  }

  #changeSetup(setup) {
    this.setup = setup;
    this.barIndex = new Map(setup.bars.map((bar, index) => [bar.name, index]));
    this.peakUnits = new Map(setup.peakUnits);
    if (this.session?.isAttached) this.session.followSettings();
  }

  #open(label, session) {
    this.addJob(label, async () => {
      this.notes.clear();
      try {
        await session.attach();
      } catch (error) {
        session.close();
        throw error;
      }
      this.#changeSession(session);
    });
  }

  #changeSession(session) {
    this.session?.close();
    this.session = session;
    session?.show();
    this.redrawSoon();
  }

  #followConnection(previousStatus) {
    const { status } = this.connection;
    const { recording } = this.downloads;
    if (status === "down") {
      this.session?.detach();
      recording?.cutShort();
    } else if (status === "silent") {
      // rtau may yet go on, so a recording ends only if the user has asked for that.
      if (recording?.isStopping) recording.cutShort();
    } else if (previousStatus === "down") {
      this.addJob(null, () => this.#restore());
    }
    this.redrawSoon();
  }

  // rtau keeps nothing of a tab whose connection ends, so the page tells it all again.
  async #restore() {
    const setupBefore = this.setup;
    await this.ask({ do: "get_setup" });
    if (setupBefore) await this.#restoreSettings(setupBefore);
    await this.session?.attach();
  }

  async #restoreSettings(setup) {
    const { model } = this.downloads;
    const triggers = setup.triggers.map((trigger) => trigger.text);
    try {
      if (model) await this.upload(model.file);
      await this.ask({ do: "restore_settings", hasModel: model !== null, include: setup.include, triggers });
    } catch (error) {
      if (error instanceof ConnectionLost) {
        this.setup = setup; // for the next try
        throw error;
      }
      this.notes.add(`rtau could not take this page's settings back: ${error.message}`, "warning");
    }
  }
}

// A dropped folder fails here, before rtau hears of it.
async function requireReadable(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Error(`${file.name} cannot be read. Choose one video file.`);
  }
}
