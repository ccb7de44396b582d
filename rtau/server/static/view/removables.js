// The calibration, the gestures and a video's marks, each as a button that removes it.

import { byId, removeButton, setUnavailable, showList } from "./dom.js";

/**
 * Show those that there are.
 * @param {import("../state/page_state.js").PageState} state
 */
export function showRemovables(state) {
  showCalibrationAndGestures(state);
  const marks = state.videoSession?.marks ?? [];
  showList(byId("marks"), marks, () => marks.map((mark) => markButton(state, mark)));
}

function showCalibrationAndGestures(state) {
  const list = byId("calibration-and-gestures");
  const { gestures } = state.setup;
  const calibration = state.session?.isCalibrated ? state.session.calibrationLabel : null;
  showList(list, { calibration, gestures }, () => {
    const buttons = gestures.map((name) => gestureButton(state, name));
    if (calibration !== null) buttons.unshift(calibrationButton(state, calibration));
    return buttons;
  });
  for (const button of list.children) setUnavailable(button, state.whyBusy);
}

function calibrationButton(state, text) {
  const onRemove = () => state.session.uncalibrate();
  return removeButton({ text, label: "Remove calibration", onRemove });
}

function gestureButton(state, name) {
  const onRemove = () => {
    const question = `The model has not been downloaded, so ${name} would have to be taught again. Remove it?`;
    const mayRemove = !state.downloads.hasUnsavedModel || confirm(question);
    if (mayRemove) state.changeSettings({ do: "remove_gesture", name });
  };
  return removeButton({ text: name, label: `Remove gesture ${name}`, onRemove });
}

function markButton(state, { kind, time }) {
  const seconds = `${time.toFixed(2)} s`;
  const onRemove = () => {
    state.videoSession.unmark(time);
    state.redrawSoon();
  };
  return removeButton({ text: `${kind} ${seconds}`, label: `Remove ${kind} at ${seconds}`, onRemove });
}
