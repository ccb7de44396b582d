// The buttons, the slider and the keys: how each looks in a state, and what it asks of that state.

import { $, element, isUsable, onPress, remover, setText, setUsable, showList } from "./dom.js";

const KEYS = { ArrowLeft: -1, ArrowRight: 1 };
const SLIDER_KEYS = { ...KEYS, ArrowDown: -1, ArrowUp: 1 };

const isTeaching = ({ source }) => source?.activity?.name === "teaching";

export function showControls(state, frame) {
  const { source, asking, link, idle } = state;
  const [camera, film] = [source?.live === true, source?.live === false];
  const ready = idle && source?.attached && source.timeline.frames.length > 0;
  const setButton = (id, text, usable) => {
    setText($(id), text);
    setUsable($(id), usable);
  };
  setButton("camera", camera || asking ? "Stop camera" : "Start camera", camera || asking || idle);
  setButton("open", "Open a video", link.status === "up");
  setButton("calibrate", source?.calibration ? "Calibrate again" : "Calibrate", ready && (camera || frame));
  setButton("record", source?.recording ? "Stop recording" : "Record", ready || source?.recording);
  setButton("teach", isTeaching(state) ? "Cancel" : "Teach", ready || isTeaching(state));
  $("record").hidden = film;
  for (const id of ["transport", "mark-rest", "mark-peak"]) $(id).hidden = !film;
  for (const id of ["mark-rest", "mark-peak"]) setUsable($(id), frame);
  if (film) {
    setText($("play"), source.player.playing ? "Pause" : "Play");
    setText($("clock"), `${source.position.toFixed(2)} s`);
    Object.assign($("position"), { max: source.end, value: source.position });
  }
  showKept(state);
  showOptions(state);
}

// The calibration, the gestures and the marks, each with a way to remove it.
function showKept(state) {
  const { source, setup } = state;
  const { calibration = "", marks = [] } = source ?? {};
  showList($("kept"), [calibration, setup.gestures], () => [
    ...(calibration ? [remover(calibration, "Remove calibration", () => state.source.uncalibrate())] : []),
    ...setup.gestures.map((name) => remover(name, `Remove gesture ${name}`, () => state.change({ do: "forget", name }))),
  ]);
  for (const chip of $("kept").children) setUsable(chip, state.idle);
  showList($("marks"), marks, () =>
    marks.map(({ kind, time }) =>
      remover(`${kind} ${time.toFixed(2)} s`, `Remove ${kind} at ${time.toFixed(2)} s`, () => {
        $(`mark-${kind}`).focus();
        state.source.unmark(time);
        state.changed();
      }),
    ),
  );
}

// A box is ticked only once rtau has said so.
function showOptions(state) {
  const { options, include } = state.setup;
  showList($("options"), options, () =>
    options.map(([name, title]) => {
      const box = element("input", { type: "checkbox", name });
      box.onclick = () => {
        if (!isUsable(box)) return false;
        const others = state.setup.include.filter((each) => each !== name);
        state.change({ do: "include", include: box.checked ? [...others, name] : others });
      };
      return element("label", { title }, box, name);
    }),
  );
  for (const box of $("options").querySelectorAll("input")) {
    if (!state.job) box.checked = include.includes(box.name);
    setUsable(box, state.idle);
  }
}

export function connectControls(state) {
  const teach = () => {
    if ($("name").value.trim()) return state.source.teach($("name").value);
    $("name").focus();
    state.note("Give the gesture a name first.", "warning");
  };
  const actions = {
    camera: () => (state.source?.live || state.asking ? state.stopCamera() : state.startCamera()),
    open: () => $("file").click(),
    calibrate: () => state.source.calibrate(),
    record: () => (state.source.recording ? state.source.stopRecording() : state.source.record()),
    teach: () => (isTeaching(state) ? state.source.cancelLesson() : teach()),
    "mark-rest": () => state.source.mark("rest"),
    "mark-peak": () => state.source.mark("peak"),
  };
  const press = (id) => {
    if (state.setup) showControls(state, state.source?.frame); // the last drawing may be behind the state
    if (isUsable($(id))) {
      state.notes = [];
      actions[id]();
    } else if (!state.source && state.idle) state.note("Start the camera or open a video first.");
    state.changed();
  };
  for (const id of Object.keys(actions)) onPress($(id), () => press(id));
  $("name").onkeydown = ({ key, isComposing }) => void (key === "Enter" && !isComposing && !isTeaching(state) && press("teach"));
  connectPlayer(state);
  connectFiles(state);
}

function connectPlayer(state) {
  $("play").onclick = () => (state.source.player.playing = !state.source.player.playing);
  $("position").oninput = ({ target }) => (state.source.player.position = target.valueAsNumber);
  $("position").onpointerdown = () => state.source.player.hold(true);
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => state.source?.player?.hold(false));
  addEventListener("keydown", (event) => {
    const { target, key, shiftKey, altKey, ctrlKey, metaKey } = event;
    const amount = (target === $("position") ? SLIDER_KEYS : KEYS)[key];
    if (!amount || state.source?.live !== false || target.type === "text" || altKey || ctrlKey || metaKey) return;
    event.preventDefault();
    state.source.move(amount, shiftKey);
  });
}

function connectFiles(state) {
  const open = (file) => {
    if (!file) return;
    state.notes = [];
    state.openFilm(file);
  };
  $("file").onchange = ({ target }) => {
    open(target.files[0]);
    target.value = "";
  };
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") open(event.dataTransfer.files[0]);
    });
  }
}
