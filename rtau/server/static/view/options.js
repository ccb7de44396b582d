// The tick boxes of the optional channels.

import { byId, element, isUsable, setUsable, showList } from "./dom.js";

/**
 * Show a box for each channel. Once rtau has answered a change, they show what it includes.
 * @param {import("../state/page_state.js").PageState} state
 */
export function showOptions(state) {
  const { options, include } = state.setup;
  showList(byId("options"), options, () => options.map((option) => optionLabel(state, option)));
  for (const box of byId("options").querySelectorAll("input")) {
    if (!state.job) box.checked = include.includes(box.name);
    setUsable(box, state.isIdle);
  }
}

function optionLabel(state, { name, hint }) {
  const box = element("input", { type: "checkbox", name });
  box.onclick = (event) => {
    if (!isUsable(box)) {
      event.preventDefault();
      return;
    }
    const include = state.setup.include.filter((other) => other !== name);
    if (box.checked) include.push(name);
    state.changeSettings({ do: "set_include", include });
  };
  return element("label", { title: hint }, box, name);
}
