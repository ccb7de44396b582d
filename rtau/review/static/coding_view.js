// Drawing the frame, the AUs' rows and the pictures of the levels.

import { UNSEEN } from "./coding.js";
import { byId, element, setText, setUsable, showList } from "./dashboard/view/dom.js";

const LEVEL_NAMES = ["absent", "trace", "slight", "marked", "severe", "maximum"];

/**
 * @param {import("./coding.js").Coding} coding It must have a frame to show.
 * @param {(level: number, index?: number) => void} onLevel
 */
export function drawCoding(coding, onLevel) {
  const frame = coding.frame;
  setText(byId("place"), frame.place);
  setText(byId("purpose"), frame.isChecking ? "For checking: coded blind" : "For adapting");
  setText(byId("rest-caption"), frame.restKey ? `${frame.subject} at rest` : "No resting frame");
  setUsable(byId("reading"), !frame.isChecking);
  setUsable(byId("undo"), coding.canUndo);
  drawRows(coding, onLevel);
  drawLevels(coding, onLevel);
}

/**
 * Show a frame's pictures. Those of the frame before are hidden at once, so that nobody codes the wrong face.
 * @param {import("./coding.js").Frame} frame
 * @returns {Promise<boolean>} Whether the face has arrived.
 */
export function loadPictures(frame) {
  load(byId("rest"), frame.restKey && `frames/${frame.restKey}/face`);
  load(byId("clip"), `frames/${frame.key}/clip`);
  return load(byId("face"), `frames/${frame.key}/face`);
}

function load(image, address) {
  image.classList.remove("ready");
  if (!address) return Promise.resolve(false);
  return new Promise((resolve) => {
    image.onload = () => {
      image.classList.add("ready");
      resolve(true);
    };
    image.onerror = () => resolve(false);
    image.src = address;
  });
}

function drawRows(coding, onLevel) {
  const list = byId("aus");
  showList(list, coding.aus, () => coding.aus.map((au, index) => makeRow(au, (level) => onLevel(level, index))));
  coding.aus.forEach(({ name }, index) => {
    const row = list.children[index];
    row.ariaCurrent = String(index === coding.cursor);
    markChosen(row, coding.levels[name]);
  });
}

function makeRow({ name, description }, onLevel) {
  const buttons = [...LEVEL_NAMES.keys(), UNSEEN].map((level) => {
    const title = LEVEL_NAMES[level] ?? "cannot be seen";
    const properties = { title, className: level === 0 ? "zero" : "" };
    return levelButton(level, properties, onLevel, level === UNSEEN ? "X" : String(level));
  });
  const caption = element("span", {}, element("b", {}, name), ` ${description}`);
  return element("div", { className: "au", role: "group", ariaLabel: name }, caption, ...buttons);
}

function drawLevels(coding, onLevel) {
  const { name, description } = coding.aus[coding.cursor];
  setText(byId("levels-title"), `${name} ${description}`);
  showList(byId("levels"), name, () =>
    LEVEL_NAMES.map((levelName, level) => {
      const picture = element("span");
      picture.style.backgroundImage = `url(levels/${name}.jpg)`;
      picture.style.backgroundPositionX = `${(100 * level) / (LEVEL_NAMES.length - 1)}%`;
      return levelButton(level, {}, onLevel, picture, `${level} ${levelName}`);
    }),
  );
  markChosen(byId("levels"), coding.levels[name]);
}

/** The keyboard has keys of its own for these, so Tab passes them by. */
function levelButton(level, properties, onLevel, ...children) {
  const button = element("button", { type: "button", value: level, tabIndex: -1, ...properties }, ...children);
  button.onclick = () => onLevel(level);
  return button;
}

function markChosen(group, level) {
  for (const button of group.querySelectorAll("button")) {
    button.ariaPressed = String(Number(button.value) === Math.round(level));
  }
}
