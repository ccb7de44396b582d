// The main buttons: how each looks in a state, and what it asks of that state.

import { byId, isUsable, onPress, setText, setUsable } from "./dom.js";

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
  const { session, cameraSession, videoSession, isIdle } = state;
  const hasCamera = cameraSession !== null;
  const hasFrame = frame !== undefined;
  const isRecording = hasCamera && cameraSession.isRecording;
  const isTeaching = hasCamera && cameraSession.isTeaching;
  const hasReadings = session !== null && session.isAttached && session.history.length > 0;
  const isReady = isIdle && hasReadings;
  const canCalibrate = isReady && (hasCamera || hasFrame);

  showButton("camera", isCameraOn(state) ? "Stop camera" : "Start camera", isCameraOn(state) || isIdle);
  showButton("open", "Open a video", state.connection.status === "up");
  showButton("calibrate", session?.isCalibrated ? "Calibrate again" : "Calibrate", canCalibrate);
  showButton("record", isRecording ? "Stop recording" : "Record", isRecording || isReady);
  showButton("teach", isTeaching ? "Cancel" : "Teach", isTeaching || isReady);
  byId("record").hidden = videoSession !== null;
  for (const id of ["mark-rest", "mark-peak"]) {
    byId(id).hidden = videoSession === null;
    setUsable(byId(id), hasFrame);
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
    if (isEnter && !state.cameraSession?.isTeaching) press(state, "teach");
  };
}

function showButton(id, text, usable) {
  setText(byId(id), text);
  setUsable(byId(id), usable);
}

function press(state, id) {
  if (state.setup) showButtons(state, state.session?.frame); // the last drawing may be behind the state
  if (isUsable(byId(id))) {
    state.notes.clear();
    ACTIONS[id](state);
  } else if (state.isIdle && !state.session) {
    state.notes.add("Start the camera or open a video first.");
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
