// All that the page knows: its source, the job in hand, and what is unsaved. The views only read this.
//
// One loop speaks to rtau. It does the jobs in the order in which they were asked for, and between them it lets the
// source take a step: send a frame, or fetch more of a video's results. What belongs to a source, such as its marks,
// its calibration and its table, is held by that source, and a new source takes over only once rtau has accepted it.

import { Camera } from "./camera.js";
import { Capture } from "./capture.js";
import { Film } from "./film.js";
import { Link, Lost } from "./link.js";
import { Shelf } from "./shelf.js";

const PIECE = 2 ** 20; // bytes
const MAX_NOTES = 3;

export class State {
  source = null; // a Camera or a Film
  asking = null; // while the browser asks the user for the camera
  setup = null; // what rtau reads: {gauges, gestures, options, include, triggers}
  columns = new Map(); // the place of each gauge among a face's values
  shelf = new Shelf();
  restingFaces = new Map(); // the calibration for each camera
  notes = []; // {text, kind}
  #jobs = []; // {label, work, share}
  #working = false;

  // changed is called whenever the page may need drawing again.
  constructor(video, changed) {
    Object.assign(this, { video, changed });
    this.link = new Link((before) => this.#linkChanged(before));
  }

  get job() {
    return this.#jobs[0] ?? null;
  }

  // The settings may change. A recording or a lesson has them fixed.
  get idle() {
    return this.link.status === "up" && !this.job && !this.source?.activity;
  }

  note(text, kind = "info") {
    this.notes = [...this.notes.filter((each) => each.text !== text), { text, kind }].slice(-MAX_NOTES);
    this.changed();
  }

  async startCamera() {
    const asking = (this.asking = {});
    this.changed();
    const capture = await Capture.open(this.video).catch(({ message }) => {
      if (this.asking === asking) this.note(message, "error");
    });
    if (this.asking !== asking) return capture?.close();
    this.asking = null;
    if (capture) this.#open("Starting the camera…", new Camera(this, capture));
    this.changed();
  }

  stopCamera() {
    const { source, asking } = this;
    this.asking = null;
    if (asking || !source?.live) return this.changed();
    if (source.recording) source.stopRecording();
    this.#adopt(null);
    this.run("", () => this.ask({ do: "leave" }));
  }

  openFilm(file) {
    if (this.link.status === "down") return this.note(`${file.name} cannot be opened until rtau is back.`, "warning");
    if (this.source?.recording) return this.note("Press Stop recording before you open a video.", "warning");
    this.asking = null;
    this.#open(`Opening ${file.name}…`, new Film(this, file));
  }

  // A request that changes the setup: include, trigger, untrigger or forget.
  change(head, then = () => {}) {
    this.run("Working…", async () => then(await this.ask(head)));
  }

  run(label, work) {
    this.#jobs.push({ label, work, share: 0 });
    this.changed();
    this.wake();
  }

  async wake() {
    if (this.#working) return;
    this.#working = true;
    while (this.job || (this.source?.attached && this.source.ready)) {
      const { job } = this;
      try {
        await (job ? job.work() : this.source.step());
      } catch (error) {
        if (!(error instanceof Lost)) this.note(error.message, "error");
        else if (job?.label) this.note("The connection ended before that was done. Try again once rtau is back.", "warning");
      }
      if (job) this.#jobs.shift();
      this.changed();
    }
    this.#working = false;
  }

  // For jobs and steps alone. Throws if rtau refuses, but only after `heard` has seen the reply.
  async ask(head, payload = undefined, heard = () => {}) {
    const reply = await this.link.ask(head, payload);
    if (reply.setup) {
      this.setup = reply.setup;
      this.columns = new Map(reply.setup.gauges.map(({ name }, at) => [name, at]));
      if (this.source?.attached) this.source.restart();
    }
    if (reply.files.model) this.shelf.keepModel(reply.files.model, reply.setup.gestures, reply.taught);
    reply.notes?.forEach(({ text, kind }) => this.note(text, kind));
    heard(reply);
    if (reply.error) throw new Error(reply.error);
    return reply;
  }

  // The next request says what the file is for.
  async send(file, video = false) {
    const unreadable = () => Promise.reject(new Error(`${file.name} cannot be read. Choose one video file.`));
    await file.slice(0, 1).arrayBuffer().catch(unreadable); // such as a folder
    await this.ask({ do: "expect", name: file.name, size: file.size, video });
    for (let start = 0; start < file.size; start += PIECE) {
      const piece = await file.slice(start, start + PIECE).arrayBuffer().catch(unreadable);
      await this.ask({ do: "piece" }, new Uint8Array(piece));
      this.job.share = start / file.size;
      this.changed();
    }
  }

  #open(label, source) {
    this.run(label, async () => {
      try {
        await source.attach();
      } catch (error) {
        source.close();
        throw error;
      }
      this.notes = [];
      this.#adopt(source);
    });
  }

  #adopt(source) {
    this.source?.close();
    this.source = source;
    source?.show();
    this.changed();
  }

  #linkChanged(before) {
    const { status } = this.link;
    if (status === "down") this.source?.detach();
    if (status !== "up") this.shelf.take?.interrupt(status === "down");
    if (status === "up" && before === "down") this.run("", () => this.#restore());
    this.changed();
  }

  // rtau keeps nothing of a tab whose connection ends, so the page tells it all again.
  async #restore() {
    const { setup, shelf } = this;
    await this.ask({ do: "hello" });
    try {
      if (shelf.model) await this.send(shelf.model.file);
      if (setup) {
        const triggers = setup.triggers.map(({ text }) => text);
        await this.ask({ do: "restore", model: Boolean(shelf.model), include: setup.include, triggers });
      }
    } catch (error) {
      if (error instanceof Lost) {
        this.setup = setup; // for the next try
        throw error;
      }
      this.note(`rtau could not take this page's settings back: ${error.message}`, "warning");
    }
    await this.source?.attach();
  }
}
