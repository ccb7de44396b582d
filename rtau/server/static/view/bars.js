// A bar for each gauge. Its tick box chooses whether it is traced, and a press on it starts a trigger at that level.

import { isDoubted, levelOf } from "../state/timeline.js";
import { $, element, setText, showList } from "./dom.js";

const COLOURS = ["#22b8cf", "#f06595", "#69c93c", "#9775fa", "#4c8dff", "#fa5252", "#20c997", "#da77f2"];
const TRACED_AT_FIRST = ["AU12", "AU04", "AU45"];
const GROUPS = ["bars", "more", "shapes"]; // the ids of their places on the page

// How far along its bar a level lies, 0-1.
export const shareOf = ({ low, high }, level) => Math.min(Math.max((level - low) / (high - low), 0), 1);

export class Bars {
  traced = new Map(); // from name to colour
  #rows = new Map();
  #setup = null;
  #changed;
  #pointed;

  // pointed is given a gauge and a level.
  constructor(changed, pointed) {
    this.#changed = changed;
    this.#pointed = pointed;
  }

  gauge(name) {
    return this.#rows.get(name)?.gauge;
  }

  // levels are [name, level, kind] to mark on the bars.
  show({ setup, shelf }, face, levels) {
    if (setup !== this.#setup) this.#build(setup, shelf.newest?.name);
    for (const [name, { gauge, row, meter, fill, ticks, number }] of this.#rows) {
      const level = levelOf(face, name);
      row.classList.toggle("active", gauge.unit === "AU" ? Boolean(face?.active.includes(name)) : true);
      row.classList.toggle("doubtful", isDoubted(face, gauge));
      const own = levels.filter(([marked]) => marked === name);
      showList(ticks, own, () => own.map(([, at, className]) => tick(shareOf(gauge, at), className)));
      const text = level?.toFixed(gauge.digits).replace(/^-(?=0$)/, "") ?? "–";
      if (text === number.textContent) continue;
      setText(number, text);
      meter.ariaValueNow = level === null ? 0 : text;
      meter.ariaValueText = level === null ? "no reading" : null;
      const [zero, end] = [0, level ?? 0].map((each) => shareOf(gauge, each));
      fill.style.transform = `translateX(${100 * zero}%) scaleX(${end - zero})`;
    }
  }

  #build(setup, taught) {
    const [known, first] = [this.#rows, !this.#setup];
    this.#setup = setup;
    this.#rows = new Map(setup.gauges.map((gauge) => [gauge.name, known.get(gauge.name) ?? this.#row(gauge)]));
    for (const group of GROUPS) {
      const rows = [...this.#rows.values()].filter(({ gauge }) => gauge.group === group);
      showList($(group), rows.map(({ gauge }) => gauge.name), () => rows.map(({ row }) => row));
    }
    $("avatar").hidden = !$("shapes").children.length;
    for (const name of this.traced.keys()) if (!this.#rows.has(name)) this.traced.delete(name);
    const usual = TRACED_AT_FIRST.filter((name) => this.#rows.has(name));
    if (first) (usual.length ? usual : [...this.#rows.keys()].slice(0, 3)).forEach((name) => this.#trace(name, true));
    if (this.#rows.has(taught) && !known.has(taught)) this.#trace(taught, true);
  }

  #row(gauge) {
    const { name, about, low, high } = gauge;
    const box = element("input", { type: "checkbox", ariaLabel: `Trace ${name}` });
    box.onchange = () => this.#trace(name, box.checked);
    const [fill, ticks] = [element("div"), element("span")];
    const meter = element("div", { role: "meter", ariaLabel: name, ariaValueMin: low, ariaValueMax: high }, fill);
    const track = element("div", { className: "track", title: "Press to start a trigger at this level" }, meter, ticks);
    track.onclick = ({ clientX }) => {
      const { left, width } = meter.getBoundingClientRect();
      this.#pointed(gauge, low + (high - low) * Math.min(Math.max((clientX - left) / width, 0.02), 0.98));
    };
    const number = element("span", { className: "number" });
    const words = element("span", { className: "name" }, name, element("span", {}, about));
    const label = element("label", { title: `${name} ${about}`.trim() }, box, words);
    return { gauge, row: element("div", { className: "bar" }, label, track, number), box, meter, fill, ticks, number };
  }

  #trace(name, wanted) {
    const taken = [...this.traced.values()];
    const free = COLOURS.find((each) => !taken.includes(each)) ?? COLOURS[taken.length % COLOURS.length];
    if (wanted) this.traced.set(name, this.traced.get(name) ?? free);
    else this.traced.delete(name);
    const { row, box } = this.#rows.get(name);
    box.checked = wanted;
    row.style.setProperty("--colour", this.traced.get(name) ?? "");
    this.#changed();
  }
}

function tick(share, className) {
  const made = element("i", { className });
  made.style.left = `${100 * share}%`;
  return made;
}
