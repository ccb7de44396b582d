// The bars. A tick box chooses whether one is traced, and a press on it starts a trigger at that level.
// By keyboard, the arrow keys choose the level, and Enter goes on to the trigger's box.

import { isDoubted, levelOf } from "../state/messages.js";
import { byId, element, setText, showList } from "./dom.js";
import { DIRECTION_BY_SLIDER_KEY, isBrowserShortcut } from "./keys.js";

const TRACE_COLOURS = ["#22b8cf", "#f06595", "#69c93c", "#9775fa", "#4c8dff", "#fa5252", "#20c997", "#da77f2"];
const TRACED_AT_FIRST = ["AU12", "AU04", "AU45"];
const GROUPS = ["bars", "more", "shapes"]; // the ids of their places on the page
const KEY_STEP = 0.02; // of a bar's length
const END_MARGIN = 0.02; // of a bar's length, as a trigger at its very end could never fire or never let go

/**
 * How far along its bar a level lies.
 * @param {import("../state/messages.js").Bar} bar
 * @param {number} level In the bar's unit.
 * @returns {number} From 0 to 1.
 */
export function shareOf(bar, level) {
  return clamp((level - bar.low) / (bar.high - bar.low), 0, 1);
}

/** All the bars, and which of them are traced. */
export class BarsView {
  /** @type {Map<string, BarRow>} */
  #rows = new Map();
  #traceColours = new Map(); // by the names of the bars that are traced
  #setup = null; // for which the rows were made
  #onChange;
  #onLevelChosen;

  /**
   * @param {object} callbacks
   * @param {() => void} callbacks.onChange Called when other bars are traced.
   * @param {(bar: import("../state/messages.js").Bar, level: number, isFinal: boolean) => void}
   *     callbacks.onLevelChosen The level is not final while the arrow keys move it.
   */
  constructor({ onChange, onLevelChosen }) {
    this.#onChange = onChange;
    this.#onLevelChosen = onLevelChosen;
  }

  /** @returns {{bar: import("../state/messages.js").Bar, colour: string}[]} The bars that are ticked. */
  get traces() {
    return Array.from(this.#traceColours, ([name, colour]) => ({ bar: this.barNamed(name), colour }));
  }

  barNamed(name) {
    return this.#rows.get(name)?.bar;
  }

  /**
   * @param {import("../state/page_state.js").PageState} state
   * @param {?import("../state/messages.js").Face} face
   * @param {import("../state/messages.js").Threshold[]} thresholds To mark on the bars.
   */
  show(state, face, thresholds) {
    if (state.setup !== this.#setup) this.#changeSetup(state.setup, state.downloads.lastTaught?.name);
    for (const [name, row] of this.#rows) {
      row.showFace(face);
      row.showThresholds(thresholds.filter((threshold) => threshold.name === name));
    }
  }

  #changeSetup(setup, taughtName) {
    const isFirstSetup = this.#setup === null;
    const oldRows = this.#rows;
    this.#setup = setup;
    this.#rows = new Map();
    for (const bar of setup.bars) this.#rows.set(bar.name, oldRows.get(bar.name) ?? this.#makeRow(bar));
    this.#placeRows();

    for (const name of this.#traceColours.keys()) {
      if (!this.#rows.has(name)) this.#traceColours.delete(name);
    }
    if (isFirstSetup) {
      for (const name of this.#namesToTraceAtFirst()) this.#setTraced(name, true);
    }
    const isNewGesture = this.#rows.has(taughtName) && !oldRows.has(taughtName);
    if (isNewGesture) this.#setTraced(taughtName, true);
  }

  #makeRow(bar) {
    return new BarRow(bar, {
      onTick: (isTicked) => this.#setTraced(bar.name, isTicked),
      onLevelChosen: (level, isFinal) => this.#onLevelChosen(bar, level, isFinal),
    });
  }

  #placeRows() {
    for (const group of GROUPS) {
      const rows = [...this.#rows.values()].filter((row) => row.bar.group === group);
      const names = rows.map((row) => row.bar.name);
      showList(byId(group), names, () => rows.map((row) => row.element));
    }
    byId("shapes-card").hidden = byId("shapes").children.length === 0;
  }

  // The usual ones or, for a model that has none of them, its first few.
  #namesToTraceAtFirst() {
    const usual = TRACED_AT_FIRST.filter((name) => this.#rows.has(name));
    if (usual.length > 0) return usual;
    return [...this.#rows.keys()].slice(0, TRACED_AT_FIRST.length);
  }

  #setTraced(name, isTraced) {
    if (!isTraced) {
      this.#traceColours.delete(name);
    } else if (!this.#traceColours.has(name)) {
      this.#traceColours.set(name, this.#nextColour());
    }
    this.#rows.get(name).showTraceColour(this.#traceColours.get(name));
    this.#onChange();
  }

  #nextColour() {
    const taken = [...this.#traceColours.values()];
    const free = TRACE_COLOURS.find((colour) => !taken.includes(colour));
    return free ?? TRACE_COLOURS[taken.length % TRACE_COLOURS.length];
  }
}

/** The elements of one bar: its tick box, its name, its meter and its number. */
class BarRow {
  #box;
  #meter;
  #chosenShare = null; // how far along the bar the level was last put
  #fill = element("div");
  #thresholdMarks = element("span");
  #number = element("span", { className: "number" });

  constructor(bar, { onTick, onLevelChosen }) {
    const { name, caption, low, high } = bar;
    this.bar = bar;

    this.#box = element("input", { type: "checkbox", ariaLabel: `Trace ${name}` });
    this.#box.onchange = () => onTick(this.#box.checked);
    const words = element("span", { className: "name" }, name, element("span", {}, caption));
    const label = element("label", { title: `${name} ${caption}`.trim() }, this.#box, words);

    this.#meter = element("div", { role: "meter", ariaLabel: name, ariaValueMin: low, ariaValueMax: high }, this.#fill);
    const track = element("div", { className: "track", title: "Press to start a trigger at this level" });
    const key = element("button", { type: "button", ariaLabel: `Choose a level of ${name}` });
    track.append(this.#meter, this.#thresholdMarks, key);
    track.onclick = (event) => {
      const share = event.target === key ? this.#startingShare : this.#shareAt(event.clientX);
      onLevelChosen(this.#choose(share), true);
    };
    key.onkeydown = (event) => {
      const direction = DIRECTION_BY_SLIDER_KEY[event.key];
      if (!direction || isBrowserShortcut(event)) return;
      event.preventDefault();
      event.stopPropagation(); // the same keys move through a video
      onLevelChosen(this.#choose(this.#startingShare + direction * KEY_STEP), false);
    };

    this.element = element("div", { className: "bar" }, label, track, this.#number);
  }

  showFace(face) {
    const { bar } = this;
    const isAlwaysLit = bar.unit !== "AU"; // only an intensity can be active or not
    const isActive = face?.active.includes(bar.name) ?? false;
    this.element.classList.toggle("active", isAlwaysLit || isActive);
    this.element.classList.toggle("doubtful", isDoubted(face, bar));
    this.#showLevel(levelOf(face, bar.name));
  }

  showThresholds(thresholds) {
    showList(this.#thresholdMarks, thresholds, () => thresholds.map((threshold) => this.#thresholdMark(threshold)));
  }

  /** Tick the box in this colour, or clear it if there is none. */
  showTraceColour(colour) {
    this.#box.checked = colour !== undefined;
    this.element.style.setProperty("--colour", colour ?? "");
  }

  #showLevel(level) {
    const text = level === null ? "–" : formatLevel(level, this.bar.digits);
    if (text === this.#number.textContent) return;
    setText(this.#number, text);
    this.#meter.ariaValueNow = level === null ? 0 : text;
    this.#meter.ariaValueText = level === null ? "no reading" : null;
    // The fill runs from zero, which for an angle is the middle.
    const start = shareOf(this.bar, 0);
    const end = shareOf(this.bar, level ?? 0);
    this.#fill.style.transform = `translateX(${100 * start}%) scaleX(${end - start})`;
  }

  #thresholdMark({ level, isDraft }) {
    const mark = element("i", { className: isDraft ? "draft" : "" });
    mark.style.left = `${100 * shareOf(this.bar, level)}%`;
    return mark;
  }

  // At first it is half way from zero to the bar's end.
  get #startingShare() {
    return this.#chosenShare ?? shareOf(this.bar, this.bar.high / 2);
  }

  #shareAt(clientX) {
    const { left, width } = this.#meter.getBoundingClientRect();
    return (clientX - left) / width;
  }

  // The level at this share of the bar.
  #choose(share) {
    this.#chosenShare = clamp(share, END_MARGIN, 1 - END_MARGIN);
    return this.bar.low + this.#chosenShare * (this.bar.high - this.bar.low);
  }
}

function formatLevel(level, digits) {
  const text = level.toFixed(digits);
  return Number(text) === 0 ? text.replace("-", "") : text;
}

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}
