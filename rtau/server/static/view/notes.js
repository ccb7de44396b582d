// Messages, which stay in view wherever the page is scrolled to. First comes any trouble that still lasts.

import { $, element, remover, showList } from "./dom.js";

const STALLED = "The camera is sending no pictures, so nothing is being read. Some browsers pause it while the picture is out of view.";

export function showNotes(state) {
  const trouble = state.link.trouble || (state.source?.stalled ? STALLED : "");
  showList($("notes"), [trouble, state.notes], () => [
    ...(trouble ? [element("p", { className: "error", role: "alert" }, trouble)] : []),
    ...state.notes.map((note) => {
      const dismiss = remover("", "Dismiss this message", () => {
        state.notes = state.notes.filter(({ text }) => text !== note.text);
        state.changed();
      });
      dismiss.textContent = ""; // the style draws it, so that it is not read out with the message
      return element("p", { className: note.kind }, note.text, dismiss);
    }),
  ]);
}
