// The newest events, and the count of blinks.

import { $, element, setText, showList } from "./dom.js";

const ROWS = 6;

export function showEvents(source, frame, bars) {
  const [events, now] = [source?.timeline.events ?? [], source?.position];
  const end = events.findLastIndex(({ onset }) => onset <= now) + 1;
  const rows = events.slice(Math.max(end - ROWS, 0), end).reverse().map(({ name, onset, offset, peak, cut }) => [
    `${name} ${bars.gauge(name)?.about ?? ""}`.trim(),
    `${onset.toFixed(1)} s`,
    ...(offset <= now ? [`${cut ? "≥ " : ""}${(offset - onset).toFixed(2)} s`, peak?.toFixed(1) ?? ""] : [frame ? "active" : "", ""]),
  ]);
  showList($("events"), rows, () => rows.map((row) => element("tr", {}, ...row.map((cell) => element("td", {}, cell)))));
  setText($("blinks"), frame?.face ? `Blinks: ${frame.face.blinks}` : "");
}
