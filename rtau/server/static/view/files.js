// Opening a video: from the file chooser, or by a drop anywhere on the page.

import { byId } from "./dom.js";

/**
 * Open each file that is chosen or dropped.
 * @param {import("../state/page_state.js").PageState} state
 */
export function connectFiles(state) {
  const chooser = byId("file");
  chooser.onchange = () => {
    openFirst(state, chooser.files);
    chooser.value = ""; // so that the same file can be chosen again
  };
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") openFirst(state, event.dataTransfer.files);
    });
  }
}

function openFirst(state, files) {
  if (files.length === 0) return;
  state.notes.clear();
  state.openVideo(files[0]);
}
