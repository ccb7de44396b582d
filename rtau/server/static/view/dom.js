// Small helpers for the page. Text from the server or the user only ever becomes a text node.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Writing the same text again would make a screen reader repeat it.
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// A cleared context whose units are CSS pixels.
export function blankCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineJoin = "round";
  return { pen, width, height };
}

const keys = new WeakMap();

// Makes the children anew only when `key` differs, so that the focus and a press in progress survive a redraw.
export function showList(target, key, make) {
  const text = JSON.stringify(key);
  if (keys.get(target) === text) return;
  keys.set(target, text);
  target.replaceChildren(...make());
}

// aria-disabled, because a button that is disabled loses the keyboard's focus.
export function setUsable(target, usable) {
  if (target.ariaDisabled !== String(!usable)) target.ariaDisabled = !usable;
}

export const isUsable = (target) => target.ariaDisabled !== "true";

// The second click of a double click would land on whatever the first has put in that place.
export function onPress(target, action) {
  target.onclick = (event) => event.detail > 1 || void action(event);
  target.onkeydown = (event) => void (event.repeat && event.key === "Enter" && event.preventDefault());
  return target;
}

// A small button that takes something away.
export function remover(text, ariaLabel, remove) {
  const button = element("button", { type: "button", className: "remover", ariaLabel, title: ariaLabel }, `${text} ×`.trim());
  return onPress(button, () => isUsable(button) && remove());
}
