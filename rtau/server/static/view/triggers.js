// Triggers: the box in which one is written, and a lamp and a count for each that is set. rtau alone parses them.

import { hasEnded } from "../state/event_list.js";
import { byId, element, onPress, removeButton, setText, setUsable, showList } from "./dom.js";

const HOLD = "for 300ms";
const LEADING_COMPARISON = /^ [<>] -?[\d.]+(deg)?/;
const NOT_IN_A_NAME = /[:<>@]/g;

/** The card of the triggers. */
export class TriggersView {
  #state;
  #box = byId("trigger");
  /** @type {?import("../state/messages.js").Threshold} The one that a press on a bar has put in the box. */
  #draft = null;
  #lastOffered = null; // the last gesture whose recommended trigger was offered

  /** @param {import("../state/page_state.js").PageState} state */
  constructor(state) {
    this.#state = state;
    this.#box.oninput = () => this.#setDraft(null);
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
   */
  propose(bar, level) {
    const isBelowZero = level < 0;
    const levelText = level.toFixed(bar.digits);
    const unit = bar.unit === "°" ? "deg" : "";
    const comparison = `${isBelowZero ? "<" : ">"} ${levelText}${unit}`;
    const name = `${bar.name.replace(NOT_IN_A_NAME, "")}_${isBelowZero ? "low" : "high"}`;
    const moved = replaceComparison(this.#box.value, bar.spelling, comparison);
    this.#edit(moved ?? `${name}: ${bar.spelling} ${comparison} ${HOLD}`);
    this.#setDraft({ name: bar.name, level: Number(levelText), isDraft: true });
  }

  /** @param {import("../state/messages.js").Frame} [frame] The one on show. */
  show(frame) {
    const { triggers } = this.#state.setup;
    const list = byId("triggers");
    this.#offerRecommendation();
    setUsable(byId("set-trigger"), this.#state.isIdle);
    showList(list, triggers, () => triggers.map((trigger) => this.#makeRow(trigger)));
    for (const [index, trigger] of triggers.entries()) this.#showRow(list.children[index], trigger, frame);
  }

  #submit() {
    const state = this.#state;
    const text = this.#box.value;
    state.notes.clear();
    if (!state.isIdle) {
      state.notes.add("Wait for rtau, or stop what it is doing, then press Set trigger.");
    } else if (!text.trim()) {
      state.notes.add("Press a bar at the level that should fire the trigger, or write one.");
    } else {
      state.changeSettings({ do: "set_trigger", text }, () => {
        this.#box.value = "";
        this.#setDraft(null);
      });
    }
  }

  // After a lesson, an empty box gets the trigger that rtau recommends.
  #offerRecommendation() {
    const { lastTaught } = this.#state.downloads;
    if (lastTaught === this.#lastOffered) return;
    this.#lastOffered = lastTaught;
    if (lastTaught && !this.#box.value) this.#box.value = lastTaught.trigger;
  }

  #makeRow({ name, text }) {
    const lamp = element("i", { className: "lamp" });
    const editButton = element("button", { type: "button", className: "text", title: "Edit" }, text);
    onPress(editButton, () => this.#edit(text));
    const count = element("span", { className: "number" });
    const onRemove = () => this.#state.changeSettings({ do: "remove_trigger", name });
    return element("li", {}, lamp, editButton, count, removeButton({ label: `Remove trigger ${name}`, onRemove }));
  }

  #showRow(row, trigger, frame) {
    const { session, isIdle } = this.#state;
    const lastFiring = session?.events.latest(trigger.name, session.position);
    const isHeld = lastFiring !== undefined && !hasEnded(lastFiring, session.position);
    row.classList.toggle("firing", isHeld && frame !== undefined);
    setText(row.querySelector(".number"), `fired ${lastFiring?.ordinal ?? 0}`);
    setUsable(row.querySelector(".remover"), isIdle);
  }

  // Put a trigger in the box, with its name selected.
  #edit(text) {
    this.#box.value = text;
    this.#box.focus();
    this.#box.setSelectionRange(0, text.indexOf(":"));
  }

  #setDraft(draft) {
    this.#draft = draft;
    this.#state.redrawSoon();
  }
}

// A trigger's text with another comparison, such as "> 2.5", after the column `spelling`. Null if it has none there.
function replaceComparison(text, spelling, comparison) {
  const column = ` ${spelling}`;
  const start = text.indexOf(`${column} `, text.indexOf(":"));
  if (start < 0) return null;
  const before = text.slice(0, start + column.length);
  const after = text.slice(before.length);
  if (!LEADING_COMPARISON.test(after)) return null;
  return before + after.replace(LEADING_COMPARISON, ` ${comparison}`);
}
