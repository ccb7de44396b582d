// Triggers: the box in which one is written, and a lamp and a count for each that is set. rtau alone parses them.

import { hasEnded } from "../state/event_list.js";
import { byId, element, onPress, removeButton, setText, setUnavailable, showList } from "./dom.js";

const HOLD = "for 300ms";
// A condition: what leads up to it, its column in quotes or as one word, its comparison, and its level.
const CONDITION =
  /((?::|\band)\s*)("(?:[^"]|"")+"|[^\s<>≥≤]+)(\s*[<>≥≤]=?\s*)[-+−]?[\d.]+(?:\s*(?:deg\w*|°))?/gi;
const NOT_IN_A_NAME = /[:<>@]/g;

/** The card of the triggers. */
export class TriggersView {
  #state;
  #box = byId("trigger");
  /** @type {?import("../state/messages.js").Threshold} The one that a press on a bar has put in the box. */
  #draft = null;
  #editedName = ""; // of the trigger that the box will replace, whatever its name there
  #lastOffered = null; // the last gesture whose recommended trigger was offered

  /** @param {import("../state/page_state.js").PageState} state */
  constructor(state) {
    this.#state = state;
    this.#box.oninput = () => {
      if (!this.#box.value) this.#editedName = "";
      this.#setDraft(null);
    };
    this.#box.onkeydown = (event) => {
      if (event.key === "Escape") this.#fill("");
    };
    byId("trigger-form").onsubmit = (event) => {
      event.preventDefault();
      this.#submit();
    };
  }

  /** @returns {import("../state/messages.js").Threshold[]} Those of the triggers that are set, and of the draft. */
  get thresholds() {
    const thresholds = this.#state.setup.triggers.flatMap((trigger) => trigger.thresholds);
    if (this.#draft) thresholds.push(this.#draft);
    return thresholds;
  }

  /**
   * Write a trigger in the box. If the box already has a condition on this bar, only its level moves.
   * @param {import("../state/messages.js").Bar} bar
   * @param {number} level In the bar's unit.
   * @param {boolean} isFinal Whether the focus should go to the box.
   */
  propose(bar, level, isFinal) {
    const levelText = level.toFixed(bar.digits);
    const written = `${levelText}${bar.unit === "°" ? "deg" : ""}`;
    const moved = withLevel(this.#box.value, bar, written);
    if (moved === null) {
      const isBelowZero = level < 0;
      const name = `${bar.name.replace(NOT_IN_A_NAME, "")}_${isBelowZero ? "low" : "high"}`;
      this.#fill(`${name}: ${bar.spelling} ${isBelowZero ? "<" : ">"} ${written} ${HOLD}`);
    } else {
      this.#fill(moved, this.#editedName);
    }
    this.#setDraft({ name: bar.name, level: Number(levelText), isDraft: true });
    if (isFinal) this.#selectName();
  }

  /** @param {import("../state/messages.js").Frame} [frame] The one on show. */
  show(frame) {
    const { triggers } = this.#state.setup;
    const list = byId("triggers");
    if (!triggers.some((trigger) => trigger.name === this.#editedName)) this.#editedName = "";
    this.#offerRecommendation();
    setUnavailable(byId("set-trigger"), this.#state.whyBusy);
    setText(byId("editing"), this.#editedName && `This replaces ${this.#editedName}. Esc cancels.`);
    showList(list, triggers, () => triggers.map((trigger) => this.#makeRow(trigger)));
    for (const [index, trigger] of triggers.entries()) this.#showRow(list.children[index], trigger, frame);
  }

  #submit() {
    const state = this.#state;
    const text = this.#box.value;
    if (state.whyBusy) return; // the button has said why
    state.notes.clear();
    if (text.trim()) {
      state.changeSettings({ do: "set_trigger", text, replaces: this.#editedName }, () => {
        if (this.#box.value === text) this.#fill("");
      });
    } else {
      state.notes.add("Press a bar at the level that should fire the trigger, or write one.");
    }
  }

  // After a lesson, the box gets the trigger that rtau recommends. What the user has typed there is not overwritten.
  #offerRecommendation() {
    const { lastTaught } = this.#state.downloads;
    if (lastTaught === this.#lastOffered) return;
    const isBoxFree = ["", this.#lastOffered?.trigger].includes(this.#box.value);
    const recommended = lastTaught?.trigger ?? "";
    this.#lastOffered = lastTaught;
    if (isBoxFree) {
      this.#fill(recommended);
    } else if (recommended) {
      const offer = { label: "Put it in the box", accept: () => this.#edit(recommended, "") };
      this.#state.notes.add(`rtau recommends the trigger ${recommended}`, "info", offer);
    }
  }

  #makeRow({ name, text }) {
    const lamp = element("i", { className: "lamp" });
    const editButton = element("button", { type: "button", className: "text", title: "Edit" }, text);
    onPress(editButton, () => this.#edit(text, name));
    const count = element("span", { className: "number" });
    const onRemove = () => this.#state.changeSettings({ do: "remove_trigger", name });
    const remover = removeButton({ label: `Remove trigger ${name}`, onRemove });
    return element("li", {}, lamp, editButton, count, remover, element("small"));
  }

  #showRow(row, trigger, frame) {
    const { session, whyBusy } = this.#state;
    const lastFiring = session?.events.latest(trigger.name, session.position);
    const isHeld = lastFiring !== undefined && !hasEnded(lastFiring, session.position);
    row.classList.toggle("firing", isHeld && frame !== undefined);
    setText(row.querySelector(".number"), `fired ${lastFiring?.ordinal ?? 0}`);
    const isWaiting = frame?.face?.waiting.includes(trigger.name) ?? false;
    setText(row.querySelector("small"), isWaiting ? "Waiting for the face to relax" : "");
    setUnavailable(row.querySelector(".remover"), whyBusy);
  }

  #edit(text, editedName) {
    this.#fill(text, editedName);
    this.#selectName();
  }

  #fill(text, editedName = "") {
    this.#box.value = text;
    this.#editedName = editedName;
    this.#setDraft(null);
  }

  #selectName() {
    this.#box.focus();
    this.#box.setSelectionRange(0, this.#box.value.indexOf(":"));
  }

  #setDraft(draft) {
    this.#draft = draft;
    this.#state.redrawSoon();
  }
}

// A trigger's text with another level in its first condition on a bar. Null if it has no such condition.
function withLevel(text, bar, level) {
  for (const match of text.matchAll(CONDITION)) {
    const [whole, lead, column, comparison] = match;
    if (plainName(column) !== plainName(bar.spelling)) continue;
    return text.slice(0, match.index) + lead + column + comparison + level + text.slice(match.index + whole.length);
  }
  return null;
}

// As rtau takes them, au2 and AU02_r are both AU02.
function plainName(column) {
  return column.toLowerCase().replaceAll('"', "").replace(/^au0*/, "au").replace(/_r$/, "");
}
