// The camera as a source. A frame is sent only once the last one is answered, so delay cannot build up.

import { Take } from "./take.js";
import { Timeline, WINDOW } from "./timeline.js";

const STALE_MS = 1500; // after which a reading is no longer shown as live

export class Camera {
  live = true;
  attached = false; // rtau knows of it
  timeline = new Timeline();
  #state;
  #capture;
  #device;
  #activity = null;
  #sent = 0;
  #read = -Infinity; // when the frame of the last reading was taken

  constructor(state, capture) {
    this.#state = state;
    this.#capture = capture;
    this.#device = capture.track.label;
  }

  get name() {
    return this.#device ? `Camera: ${this.#device}` : "Camera";
  }

  get position() {
    return this.timeline.end;
  }

  // What is shown now: nothing, rather than a reading that is old.
  get frame() {
    const fresh = this.#state.link.status === "up" && performance.now() - this.#read < STALE_MS;
    return fresh ? this.timeline.frames.at(-1) : undefined;
  }

  // The browser has stopped giving pictures.
  get stalled() {
    return performance.now() - this.#capture.seen > STALE_MS;
  }

  get recording() {
    return this.#state.shelf.take?.stopping === false;
  }

  // {name, prompt, share}, while rtau is calibrating, recording or teaching.
  get activity() {
    return this.#activity?.name === "recording" && !this.recording ? null : this.#activity;
  }

  get calibration() {
    return this.#state.restingFaces.has(this.#device) ? "Calibrated" : "";
  }

  get ready() {
    return this.#capture.ready;
  }

  async attach() {
    const profile = this.#state.restingFaces.get(this.#device);
    if (profile) await this.#state.send(profile);
    await this.#ask({ do: "camera", calibrated: Boolean(profile) });
    this.attached = true;
    this.restart();
  }

  detach() {
    const lost = { calibrating: "calibration", teaching: "lesson" }[this.#activity?.name];
    if (lost) this.#state.note(`The ${lost} was cut short. Start it again once rtau is back.`, "warning");
    [this.attached, this.#activity] = [false, null];
  }

  // A new estimator has taken over, and will not end the events of the last.
  restart() {
    this.timeline.forgetEvents();
  }

  show() {
    const state = this.#state;
    if (this.calibration) state.note("This camera's calibration still applies. For another person, press Calibrate again.");
    else if (state.restingFaces.size) state.note("This camera is not calibrated yet. Press Calibrate to do that.");
    this.#capture.track.onended = () => {
      state.note("The camera has stopped. Check that it is plugged in, then press Start camera.", "error");
      state.stopCamera();
    };
    this.#capture.start(() => state.wake());
  }

  close() {
    this.#capture.close();
  }

  async step() {
    const taken = this.#capture.seen;
    const { jpeg, time, number } = this.#capture.take();
    await this.#ask({ do: "frame", time, number, dropped: Math.max(number - ++this.#sent, 0) }, jpeg);
    this.#read = taken;
  }

  calibrate() {
    this.#state.run("Starting to calibrate…", () => this.#ask({ do: "calibrate" }));
  }

  uncalibrate() {
    this.#state.run("Removing the calibration…", () => this.#ask({ do: "uncalibrate" }));
  }

  record() {
    this.#state.run("Starting to record…", async () => {
      await this.#ask({ do: "record" });
      if (this.#state.source === this) this.#state.shelf.take = new Take(this.#state);
    });
  }

  stopRecording() {
    const { shelf, link } = this.#state;
    shelf.take.stopping = true;
    if (link.status !== "up") shelf.take.interrupt();
    this.#state.run("", () => this.#ask({ do: "stop" }));
  }

  teach(name) {
    this.#state.run("Starting the lesson…", () => this.#ask({ do: "teach", name }));
  }

  cancelLesson() {
    this.#state.run("Cancelling…", async () => {
      if (this.#activity?.name !== "teaching") return; // its last frame was already on its way
      await this.#ask({ do: "stop" });
      this.#state.note("The lesson was cancelled.");
    });
  }

  #ask(head, payload) {
    const state = this.#state;
    return state.ask(head, payload, (reply) => {
      this.#activity = reply.activity;
      if (reply.files.profile) state.restingFaces.set(this.#device, new File([reply.files.profile], "calibration"));
      if (reply.calibrated === false) state.restingFaces.delete(this.#device);
      state.shelf.take?.hear(reply);
      if (!reply.setup) reply.frames?.forEach((frame) => this.timeline.add(frame, state.columns)); // else, of the old setup
      if (reply.restarted) this.restart();
      this.timeline.forgetBefore(this.position - WINDOW);
    });
  }
}
