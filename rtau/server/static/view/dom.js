// Small helpers for the page. Text from the server or the user only ever becomes a text node.

const listKeys = new WeakMap();

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  return document.getElementById(id);
}

/**
 * Make an element.
 * @param {string} tag
 * @param {object} [properties]
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * Change an element's text, unless it has that already: a screen reader would repeat it.
 * @param {HTMLElement} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * Make an element's children anew, but only if `key` has changed. So the focus, and a press that is under way,
 * survive a redraw.
 * @param {HTMLElement} target
 * @param {*} key JSON values that decide the children.
 * @param {() => Node[]} makeChildren
 */
export function showList(target, key, makeChildren) {
  const keyText = JSON.stringify(key);
  if (listKeys.get(target) === keyText) return;
  listKeys.set(target, keyText);
  target.replaceChildren(...makeChildren());
}

/**
 * Enable or disable a control. It sets aria-disabled, because a button that is disabled loses the keyboard's focus.
 * @param {HTMLElement} control
 * @param {boolean} usable
 */
export function setUsable(control, usable) {
  const ariaDisabled = String(!usable);
  if (control.ariaDisabled !== ariaDisabled) control.ariaDisabled = ariaDisabled;
}

/**
 * Disable a control and say why, or enable it. The reason is its tooltip, and `NotesView` shows it at a press.
 * @param {HTMLElement} control
 * @param {string} reason "" if it can be used.
 */
export function setUnavailable(control, reason) {
  setUsable(control, reason === "");
  if ((control.dataset.reason ?? "") === reason) return;
  control.dataset.hint ??= control.title;
  control.dataset.reason = reason;
  control.title = reason || control.dataset.hint;
}

/**
 * @param {HTMLElement} control
 * @returns {boolean} What `setUsable` last said.
 */
export function isUsable(control) {
  return control.ariaDisabled !== "true";
}

/**
 * Call `action` once for each press of a button. The second click of a double click does not count, and nor does a key
 * that is held: either would land on whatever the first press has put in that place.
 * @param {HTMLElement} button
 * @param {() => void} action
 */
export function onPress(button, action) {
  button.onclick = (event) => {
    const isRepeatedClick = event.detail > 1;
    if (!isRepeatedClick) action();
  };
  button.onkeydown = (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  };
}

/**
 * Make a small button that takes something away.
 * @param {object} options
 * @param {string} [options.text] Shown before its cross.
 * @param {string} options.label What it does, for a screen reader and as its tooltip.
 * @param {() => void} options.onRemove
 * @returns {HTMLButtonElement}
 */
export function removeButton({ text = "", label, onRemove }) {
  const properties = { type: "button", className: "remover", ariaLabel: label, title: label };
  const button = element("button", properties, `${text} ×`.trim());
  onPress(button, () => {
    if (isUsable(button)) onRemove();
  });
  return button;
}

/**
 * One of the colours of page.css.
 * @param {string} name Such as "accent".
 * @returns {string} As #rrggbb.
 */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Clear a canvas, and fit it to its size on the page.
 * @param {HTMLCanvasElement} canvas
 * @returns {{context: CanvasRenderingContext2D, width: number, height: number}} All in CSS pixels.
 */
export function blankCanvas(canvas) {
  const width = canvas.clientWidth;
  const height = canvas.clientHeight;
  const deviceWidth = Math.round(width * devicePixelRatio);
  const deviceHeight = Math.round(height * devicePixelRatio);
  if (canvas.width !== deviceWidth || canvas.height !== deviceHeight) {
    canvas.width = deviceWidth;
    canvas.height = deviceHeight;
  }
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.lineJoin = "round";
  return { context, width, height };
}
