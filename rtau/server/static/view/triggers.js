// Triggers: the box in which one is written, and a lamp and a count for each that is set. rtau alone parses them.

import { $, element, isUsable, onPress, remover, setText, setUsable, showList } from "./dom.js";

const HOLD = "for 300ms";

export class Triggers {
  #state;
  #draft = null; // [name, level] that a press on a bar has put in the box
  #advised = null; // the last gesture whose recommended trigger was offered

  constructor(state) {
    this.#state = state;
    $("trigger").oninput = () => this.#setDraft(null);
    $("trigger-form").onsubmit = (event) => {
      event.preventDefault();
      state.notes = [];
      const text = $("trigger").value;
      if (!isUsable($("set-trigger"))) return state.note("Wait for rtau, or stop what it is doing, then press Set trigger.");
      if (!text.trim()) return state.note("Press a bar at the level that should fire the trigger, or write one.");
      state.change({ do: "trigger", text }, () => {
        $("trigger").value = "";
        this.#setDraft(null);
      });
    };
  }

  // [name, level, kind] for the bars and the traces.
  get levels() {
    const set = this.#state.setup.triggers.flatMap(({ levels }) => levels.map((each) => [...each, "set"]));
    return this.#draft ? [...set, [...this.#draft, "draft"]] : set;
  }

  // If the box already has a condition on this gauge, only its level moves.
  propose({ name, spelling, unit, digits }, exact) {
    const level = exact.toFixed(digits);
    const amount = `${level}${unit === "°" ? "deg" : ""}`;
    const text = $("trigger").value;
    const at = text.indexOf(` ${spelling} `, text.indexOf(":")) + 1;
    const [before, after] = [text.slice(0, at + spelling.length), text.slice(at + spelling.length)];
    const condition = /^ [<>] -?[\d.]+(deg)?/;
    const sign = exact < 0 ? "<" : ">";
    const title = `${name.replace(/[:<>@]/g, "")}_${exact < 0 ? "low" : "high"}`;
    const moved = at && condition.test(after) && `${before}${after.replace(condition, ` ${sign} ${amount}`)}`;
    this.#edit(moved || `${title}: ${spelling} ${sign} ${amount} ${HOLD}`);
    this.#setDraft([name, Number(level)]);
  }

  show(frame) {
    const state = this.#state;
    const { setup, source, idle, shelf } = state;
    if (shelf.newest !== this.#advised && !$("trigger").value) $("trigger").value = shelf.newest?.trigger ?? "";
    this.#advised = shelf.newest;
    showList($("triggers"), setup.triggers, () => setup.triggers.map((trigger) => this.#row(trigger)));
    setUsable($("set-trigger"), idle);
    setup.triggers.forEach(({ name }, at) => {
      const row = $("triggers").children[at];
      const last = source?.timeline.events.findLast((event) => event.name === name && event.onset <= source.position);
      row.classList.toggle("firing", Boolean(frame) && last?.offset > source.position);
      setText(row.querySelector(".number"), `fired ${last?.count ?? 0}`);
      setUsable(row.querySelector(".remover"), idle);
    });
  }

  #row({ name, text }) {
    const edit = onPress(element("button", { type: "button", className: "text", title: "Edit" }, text), () => this.#edit(text));
    const remove = remover("", `Remove trigger ${name}`, () => this.#state.change({ do: "untrigger", name }));
    return element("li", {}, element("i", { className: "lamp" }), edit, element("span", { className: "number" }), remove);
  }

  #edit(text) {
    Object.assign($("trigger"), { value: text }).focus();
    $("trigger").setSelectionRange(0, text.indexOf(":"));
  }

  #setDraft(draft) {
    this.#draft = draft;
    this.#state.changed();
  }
}
