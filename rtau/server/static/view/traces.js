// The ticked bars over the last seconds. Doubtful stretches are shaded, and a line breaks where nothing was read.
// Events are marked: a ticked output's along the foot, and blinks, nods and triggers in named rows at the top.

import { TRACE_WINDOW_S } from "../state/frame_history.js";
import { isDoubted, levelOf } from "../state/messages.js";
import { shareOf } from "./bars.js";
import { blankCanvas, byId, element, showList, themeColour } from "./dom.js";

const MAX_INTENSITY = 5; // the axis is that of the intensities, and every other bar is stretched to fit it
const MARGIN_PX = { left: 18, right: 4, top: 6, bottom: 24 };
const TIME_LABEL_RISE_PX = 6; // above the canvas's lower edge
const TIME_LABEL_STEP_S = 2;
const CAMERA_GAP_S = 1; // without a frame, at which a line breaks
const MARK_PX = { thickness: 3, minLength: 3, row: 14 };
const MAX_MARK_ROWS = 5;
const SHADE_ALPHA = "2e"; // the last two digits of a #rrggbbaa colour

/**
 * Draw the traces and their legend.
 * @param {import("../state/page_state.js").PageState} state
 * @param {{bar: import("../state/messages.js").Bar, colour: string}[]} traces
 * @param {import("../state/messages.js").Threshold[]} thresholds To rule across the plot.
 */
export function showTraces({ session, cameraSession, setup }, traces, thresholds) {
  const now = session?.position ?? 0;
  const frames = session?.history.between(now - TRACE_WINDOW_S, now) ?? [];
  const isStale = cameraSession !== null && !cameraSession.frame;
  const maxGap = cameraSession ? CAMERA_GAP_S : Infinity;

  const plot = new TracePlot(byId("traces"), now);
  plot.drawAxes(isStale ? "last read" : "now");
  plot.shade(frames, (face) => traces.some(({ bar }) => isDoubted(face, bar)));
  for (const trace of traces) {
    const ownThresholds = thresholds.filter((threshold) => threshold.name === trace.bar.name);
    plot.drawLine(trace, frames, maxGap);
    plot.drawThresholds(trace, ownThresholds);
  }
  markEvents(plot, session?.events.between(now - TRACE_WINDOW_S, now) ?? [], traces, setup);
  showLegend(traces);
}

function markEvents(plot, events, traces, setup) {
  const eventsNamed = (name) => events.filter((event) => event.name === name);
  const outputs = setup.bars.filter((bar) => bar.unit === "AU").map((bar) => bar.name);
  const outputTraces = traces.filter(({ bar }) => outputs.includes(bar.name));
  for (const [row, { bar, colour }] of outputTraces.entries()) plot.markAtFoot(eventsNamed(bar.name), colour, row);

  const triggers = setup.triggers.map((trigger) => trigger.name);
  const namesInView = new Set(events.map((event) => event.name).filter((name) => !outputs.includes(name)));
  const triggersInView = triggers.filter((name) => namesInView.has(name));
  const builtInsInView = [...namesInView].filter((name) => !triggers.includes(name)).sort();
  const names = [...new Set(triggersInView), ...builtInsInView];
  for (const [row, name] of names.slice(0, MAX_MARK_ROWS).entries()) {
    plot.markAtTop(eventsNamed(name), themeColour(triggers.includes(name) ? "gaze" : "ink"), row);
  }
}

/** One drawing of the canvas, whose right edge is at `now`. Times are in seconds. */
class TracePlot {
  #context;
  #now;
  #canvasHeight;
  #width; // of the plot within the margins, in pixels
  #height;

  constructor(canvas, now) {
    const { context, width, height } = blankCanvas(canvas);
    this.#context = context;
    this.#now = now;
    this.#canvasHeight = height;
    this.#width = width - MARGIN_PX.left - MARGIN_PX.right;
    this.#height = height - MARGIN_PX.top - MARGIN_PX.bottom;
  }

  drawAxes(nowLabel) {
    const context = this.#context;
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "middle";
    const ruleColour = themeColour("well");
    const labelColour = themeColour("faint");
    for (let intensity = 0; intensity <= MAX_INTENSITY; intensity++) {
      const y = this.#y(intensity / MAX_INTENSITY);
      context.fillStyle = ruleColour;
      context.fillRect(MARGIN_PX.left, Math.round(y), this.#width, 1);
      context.fillStyle = labelColour;
      context.fillText(intensity, 0, y);
    }
    for (let ago = 0; ago <= TRACE_WINDOW_S; ago += TIME_LABEL_STEP_S) {
      const label = ago === 0 ? nowLabel : `−${ago} s`;
      context.textAlign = timeLabelAlignment(ago);
      context.fillText(label, this.#x(this.#now - ago), this.#canvasHeight - TIME_LABEL_RISE_PX);
    }
  }

  /** Shade each frame whose face `isShaded`, up to the next frame. */
  shade(frames, isShaded) {
    const context = this.#context;
    context.beginPath();
    for (const [index, frame] of frames.entries()) {
      if (!isShaded(frame.face)) continue;
      const left = this.#x(frame.time);
      const right = this.#x(frames[index + 1]?.time ?? this.#now);
      context.rect(left, MARGIN_PX.top, right - left, this.#height);
    }
    context.fillStyle = themeColour("doubt") + SHADE_ALPHA;
    context.fill();
  }

  drawLine({ bar, colour }, frames, maxGap) {
    const context = this.#context;
    let lastTime = null; // of the frame before, if it had a reading
    context.beginPath();
    for (const { time, face } of frames) {
      const level = levelOf(face, bar.name);
      if (level === null) {
        lastTime = null;
        continue;
      }
      const x = this.#x(time);
      const y = this.#y(shareOf(bar, level));
      const isUnbroken = lastTime !== null && time - lastTime <= maxGap;
      if (isUnbroken) {
        context.lineTo(x, y);
      } else {
        context.moveTo(x, y);
      }
      lastTime = time;
    }
    this.#stroke(colour, { width: 2, dashes: [] });
  }

  drawThresholds({ bar, colour }, thresholds) {
    const context = this.#context;
    context.beginPath();
    for (const { level } of thresholds) {
      const y = this.#y(shareOf(bar, level));
      context.moveTo(MARGIN_PX.left, y);
      context.lineTo(MARGIN_PX.left + this.#width, y);
    }
    this.#stroke(colour, { width: 1, dashes: [4, 4] });
  }

  markAtFoot(events, colour, row) {
    const rowsThatFit = 2; // between the axis and its labels
    this.#mark(events, colour, this.#y(0) + 2 + (row % rowsThatFit) * MARK_PX.thickness);
  }

  /** Mark events of one name, which is written at the left. */
  markAtTop(events, colour, row) {
    const y = MARGIN_PX.top + row * MARK_PX.row;
    this.#mark(events, colour, y);
    this.#context.textAlign = "left";
    this.#context.fillText(events[0].name, MARGIN_PX.left + 2, y + 9, this.#width / 2);
  }

  #mark(events, colour, y) {
    this.#context.fillStyle = colour;
    for (const { onset, offset } of events) {
      const left = Math.max(this.#x(onset), MARGIN_PX.left);
      const right = this.#x(Math.min(offset ?? Infinity, this.#now));
      this.#context.fillRect(left, y, Math.max(right - left, MARK_PX.minLength), MARK_PX.thickness);
    }
  }

  #stroke(colour, { width, dashes }) {
    this.#context.strokeStyle = colour;
    this.#context.lineWidth = width;
    this.#context.setLineDash(dashes);
    this.#context.stroke();
  }

  #x(time) {
    const share = 1 + (time - this.#now) / TRACE_WINDOW_S;
    return MARGIN_PX.left + share * this.#width;
  }

  // `share` is 0 at the bottom, and 1 at the top.
  #y(share) {
    return MARGIN_PX.top + (1 - share) * this.#height;
  }
}

// The labels at the two ends stay inside the plot.
function timeLabelAlignment(ago) {
  if (ago === 0) return "right";
  if (ago === TRACE_WINDOW_S) return "left";
  return "center";
}

function showLegend(traces) {
  const entries = traces.map(({ bar, colour }) => ({ text: legendText(bar), colour }));
  entries.push({ text: "shaded: doubtful", colour: themeColour("doubt") });
  showList(byId("legend"), entries, () => entries.map(legendEntry));
}

// A bar that is not on the axis's scale states its own.
function legendText({ name, unit, low, high }) {
  if (unit === "AU") return name;
  const range = `${low} to ${high} ${unit}`.trim();
  return `${name} (${range})`;
}

function legendEntry({ text, colour }) {
  const entry = element("span", {}, text);
  entry.style.color = colour;
  return entry;
}
