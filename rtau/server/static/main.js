// Joins the state, in state/, to the views of it, in view/.

import { State } from "./state/state.js";
import { Bars } from "./view/bars.js";
import { connectControls, showControls } from "./view/controls.js";
import { $ } from "./view/dom.js";
import { showDownloads } from "./view/downloads.js";
import { showEvents } from "./view/events.js";
import { showNotes } from "./view/notes.js";
import { showStage } from "./view/stage.js";
import { showTraces } from "./view/traces.js";
import { Triggers } from "./view/triggers.js";

const AGEING_MS = 250; // a camera's reading grows stale without any event to say so

let drawing = false;
const state = new State($("picture"), changed);
const triggers = new Triggers(state);
const bars = new Bars(changed, (gauge, level) => triggers.propose(gauge, level));

function changed() {
  if (!drawing) requestAnimationFrame(draw);
  drawing = true;
}

function draw() {
  drawing = false;
  showNotes(state);
  if (!state.setup) return;
  const [frame, levels] = [state.source?.frame, triggers.levels];
  showStage(state, frame);
  bars.show(state, frame?.face, levels);
  showTraces(state.source, bars, levels);
  showEvents(state.source, frame, bars);
  triggers.show(frame);
  showControls(state, frame);
  showDownloads(state);
}

connectControls(state);
addEventListener("resize", changed);
addEventListener("beforeunload", (event) => state.shelf.unsaved && event.preventDefault());
// A hidden tab gets no animation frames, but its title must still tell the truth.
setInterval(() => (document.hidden ? draw() : state.source?.live && changed()), AGEING_MS);
