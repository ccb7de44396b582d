// The tick boxes of the optional channels.

import { byId, element, isUsable, setUnavailable, showList } from "./dom.js";

/**
 * Show a box for each channel. Ticks queue up. Once rtau has answered them all, the boxes show what it includes.
 * @param {import("../state/page_state.js").PageState} state
 */
export function showOptions(state) {
  const { options, include } = state.setup;
  showList(byId("options"), options, () => options.map((option) => optionLabel(state, option)));
  for (const box of byId("options").querySelectorAll("input")) {
    if (!state.job) box.checked = include.includes(box.name);
    setUnavailable(box, state.whyFixed);
  }
}

function optionLabel(state, { name, hint }) {
  const box = element("input", { type: "checkbox", name });
  box.onclick = (event) => {
    if (!isUsable(box)) {
      event.preventDefault();
      return;
    }
    state.changeSettings({ do: "set_channel", name, isIncluded: box.checked });
  };
  return element("label", { title: hint }, box, name);
}
