// The main buttons: how each looks in a state, and what it asks of that state.

import { byId, isUsable, onPress, setText, setUnavailable } from "./dom.js";

// By the id of the button.
const ACTIONS = {
  camera: toggleCamera,
  open: () => byId("file").click(),
  calibrate: (state) => state.session.calibrate(),
  record: toggleRecording,
  teach: teachOrCancel,
  "mark-rest": (state) => state.videoSession.mark("rest"),
  "mark-peak": (state) => state.videoSession.mark("peak"),
};

/**
 * Give each button its text, and say whether it can be used.
 * @param {import("../state/page_state.js").PageState} state
 * @param {import("../state/messages.js").Frame} [frame] The one on show.
 */
export function showButtons(state, frame) {
  const { session, cameraSession, videoSession, whyBusy } = state;
  const isRecording = cameraSession?.isRecording ?? false;
  const isTeaching = cameraSession?.isTeaching ?? false;
  const whyNotReady = whyBusy || whyNoReadings(session);
  const whyNoFrame = videoSession && !frame ? "Wait until rtau has read as far as this." : "";
  const whyNoFile = state.connection.status === "up" ? "" : state.whyFixed;

  showButton("camera", isCameraOn(state) ? "Stop camera" : "Start camera", isCameraOn(state) ? "" : whyBusy);
  showButton("open", "Open a video", whyNoFile);
  showButton("calibrate", session?.isCalibrated ? "Calibrate again" : "Calibrate", whyNotReady || whyNoFrame);
  showButton("record", isRecording ? "Stop recording" : "Record", isRecording ? "" : whyNotReady);
  showButton("teach", isTeaching ? "Cancel" : "Teach", isTeaching ? "" : whyNotReady);
  byId("record").hidden = videoSession !== null;
  for (const id of ["mark-rest", "mark-peak"]) {
    byId(id).hidden = videoSession === null;
    setUnavailable(byId(id), whyNoFrame);
  }
}

/**
 * Make the buttons work. Enter in the box for a gesture's name presses Teach, but never Cancel.
 * @param {import("../state/page_state.js").PageState} state
 */
export function connectButtons(state) {
  for (const id of Object.keys(ACTIONS)) onPress(byId(id), () => press(state, id));
  byId("name").onkeydown = (event) => {
    const isEnter = event.key === "Enter" && !event.isComposing;
    if (isEnter && !state.cameraSession?.isTeaching) byId("teach").click();
  };
}

function whyNoReadings(session) {
  if (session === null) return "Start the camera or open a video first.";
  return session.isAttached && session.history.length > 0 ? "" : "Wait for the first reading.";
}

function showButton(id, text, whyUnavailable) {
  setText(byId(id), text);
  setUnavailable(byId(id), whyUnavailable);
}

function press(state, id) {
  if (state.setup) showButtons(state, state.session?.frame); // the last drawing may be behind the state
  if (isUsable(byId(id))) {
    state.notes.clear();
    ACTIONS[id](state);
  }
  state.redrawSoon();
}

function isCameraOn(state) {
  return state.cameraSession !== null || state.isAskingForCamera;
}

function toggleCamera(state) {
  if (isCameraOn(state)) {
    state.stopCamera();
  } else {
    state.startCamera();
  }
}

function toggleRecording({ cameraSession }) {
  if (cameraSession.isRecording) {
    cameraSession.stopRecording();
  } else {
    cameraSession.startRecording();
  }
}

function teachOrCancel(state) {
  const nameBox = byId("name");
  if (state.cameraSession?.isTeaching) {
    state.cameraSession.cancelLesson();
  } else if (nameBox.value.trim()) {
    state.session.teach(nameBox.value);
  } else {
    nameBox.focus();
    state.notes.add("Give the gesture a name first.", "warning");
  }
}
