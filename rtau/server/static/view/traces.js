// The ticked gauges over the last seconds. Doubtful stretches are shaded, and a line breaks where nothing was read.

import { WINDOW, isDoubted, levelOf } from "../state/timeline.js";
import { shareOf } from "./bars.js";
import { $, blankCanvas, colour, element, showList } from "./dom.js";

const TOP = 5; // of the axis, which is that of the intensities
const [LEFT, RIGHT, ABOVE, BELOW] = [18, 4, 6, 20]; // pixels around the plot
const GAP = 1; // seconds without a frame from a camera that break a line

// levels are [name, level] to rule across the plot.
export function showTraces(source, bars, levels) {
  const { pen, width, height } = blankCanvas($("traces"));
  const now = source?.position ?? 0;
  const x = (time) => LEFT + (1 + (time - now) / WINDOW) * (width - LEFT - RIGHT);
  const y = (share) => ABOVE + (1 - share) * (height - ABOVE - BELOW);
  const frames = source?.timeline.between(now - WINDOW, now) ?? [];
  const traced = [...bars.traced].map(([name, shade]) => [bars.gauge(name), shade]);
  const [faint, well, doubt] = ["faint", "well", "doubt"].map(colour);

  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  for (let level = 0; level <= TOP; level++) {
    pen.fillStyle = well;
    pen.fillRect(LEFT, Math.round(y(level / TOP)), width - LEFT - RIGHT, 1);
    pen.fillStyle = faint;
    pen.fillText(level, 0, y(level / TOP));
  }
  for (let ago = 0; ago <= WINDOW; ago += 2) {
    pen.textAlign = ago === 0 ? "right" : ago === WINDOW ? "left" : "center";
    pen.fillText(ago ? `−${ago} s` : source?.live && !source.frame ? "last read" : "now", x(now - ago), height - 6);
  }

  pen.beginPath();
  frames.forEach(({ time, face }, at) => {
    if (!traced.some(([gauge]) => isDoubted(face, gauge))) return;
    pen.rect(x(time), y(1), x(frames[at + 1]?.time ?? now) - x(time), y(0) - y(1));
  });
  pen.fillStyle = `${doubt}2e`;
  pen.fill();

  const gap = source?.live ? GAP : Number.MAX_VALUE;
  for (const [gauge, strokeStyle] of traced) {
    let last = -Infinity;
    pen.beginPath();
    for (const { time, face } of frames) {
      const level = levelOf(face, gauge.name);
      if (level !== null) pen[time - last > gap ? "moveTo" : "lineTo"](x(time), y(shareOf(gauge, level)));
      last = level === null ? -Infinity : time;
    }
    pen.setLineDash([]);
    Object.assign(pen, { strokeStyle, lineWidth: 2 }).stroke();
    pen.beginPath();
    for (const [, level] of levels.filter(([name]) => name === gauge.name)) {
      pen.moveTo(LEFT, y(shareOf(gauge, level)));
      pen.lineTo(width - RIGHT, y(shareOf(gauge, level)));
    }
    pen.setLineDash([4, 4]);
    Object.assign(pen, { lineWidth: 1 }).stroke();
  }
  showLegend([...traced.map(([gauge, shade]) => [legendOf(gauge), shade]), ["shaded: doubtful", doubt]]);
}

const legendOf = ({ name, unit, low, high }) => (unit === "AU" ? name : `${name} (${`${low} to ${high} ${unit}`.trim()})`);

function showLegend(entries) {
  showList($("legend"), entries, () =>
    entries.map(([text, color]) => {
      const entry = element("span", {}, text);
      entry.style.color = color;
      return entry;
    }),
  );
}
