// Messages, which stay in view wherever the page is scrolled to.

import { byId, element, removeButton, showList } from "./dom.js";

const STALLED =
  "The camera is sending no pictures, so nothing is being read. " +
  "Some browsers pause it while the picture is out of view.";

/**
 * Show any trouble that still lasts, and then the notes.
 * @param {import("../state/page_state.js").PageState} state
 */
export function showNotes(state) {
  const { notes } = state;
  const trouble = troubleOf(state);
  showList(byId("notes"), { trouble, notes: notes.shown }, () => {
    const paragraphs = notes.shown.map((note) => noteParagraph(notes, note));
    if (trouble) paragraphs.unshift(element("p", { className: "error", role: "alert" }, trouble));
    return paragraphs;
  });
}

function troubleOf({ connection, cameraSession }) {
  if (connection.trouble) return connection.trouble;
  return cameraSession?.isStalled ? STALLED : "";
}

function noteParagraph(notes, { text, kind }) {
  const dismissButton = removeButton({ label: "Dismiss this message", onRemove: () => notes.dismiss(text) });
  dismissButton.textContent = ""; // the style draws its cross, so that it is not read out with the message
  return element("p", { className: kind }, text, dismissButton);
}
