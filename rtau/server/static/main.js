// Joins the state, in state/, to the views of it, in view/.

import { PageState } from "./state/page_state.js";
import { BarsView } from "./view/bars.js";
import { connectButtons, showButtons } from "./view/buttons.js";
import { byId } from "./view/dom.js";
import { showDownloads } from "./view/downloads.js";
import { showEvents } from "./view/events.js";
import { connectFiles } from "./view/files.js";
import { keepingFocus } from "./view/focus.js";
import { NotesView } from "./view/notes.js";
import { showOptions } from "./view/options.js";
import { showRemovables } from "./view/removables.js";
import { showStage } from "./view/stage.js";
import { showTraces } from "./view/traces.js";
import { connectTransport, showTransport } from "./view/transport.js";
import { TriggersView } from "./view/triggers.js";

const AGEING_MS = 250; // a camera's reading grows stale without any event to say so

let isRedrawRequested = false;
const state = new PageState(byId("picture"), { redrawSoon, redrawNow });
const notes = new NotesView(state);
const triggers = new TriggersView(state);
const bars = new BarsView({
  onChange: redrawSoon,
  onLevelChosen: (bar, level, isFinal) => triggers.propose(bar, level, isFinal),
});

function redrawSoon() {
  if (isRedrawRequested) return;
  isRedrawRequested = true;
  requestAnimationFrame(() => {
    isRedrawRequested = false;
    redrawNow();
  });
}

function redrawNow() {
  keepingFocus(() => {
    if (state.setup) showState();
    notes.show();
  });
}

function showState() {
  const frame = state.session?.frame;
  const { thresholds } = triggers;
  showStage(state, frame);
  bars.show(state, frame?.face, thresholds);
  showTraces(state, bars.traces, thresholds);
  showEvents(state.session, frame, bars);
  triggers.show(frame);
  showButtons(state, frame);
  showTransport(state.videoSession);
  showRemovables(state);
  showOptions(state);
  showDownloads(state);
}

connectButtons(state);
connectTransport(state);
connectFiles(state);
addEventListener("resize", redrawSoon);
addEventListener("beforeunload", (event) => {
  if (state.downloads.hasUnsaved) event.preventDefault();
});
setInterval(() => {
  if (document.hidden) {
    redrawNow(); // a hidden tab gets no animation frames, but its title must still tell the truth
  } else if (state.cameraSession) {
    redrawSoon();
  }
}, AGEING_MS);
