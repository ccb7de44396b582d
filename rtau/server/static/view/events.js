// The newest events, and the count of blinks.

import { hasEnded } from "../state/event_list.js";
import { byId, element, setText, showList } from "./dom.js";

const ROWS = 6;

/**
 * Show the last events to have begun by the session's position.
 * @param {?import("../state/page_state.js").Session} session
 * @param {import("../state/messages.js").Frame | undefined} frame The one on show.
 * @param {import("./bars.js").BarsView} bars Knows the caption of an AU.
 */
export function showEvents(session, frame, bars) {
  const events = session?.events.recent(session.position, ROWS) ?? [];
  const rows = events.map((event) => {
    const caption = bars.barNamed(event.name)?.caption ?? "";
    const isOver = hasEnded(event, session.position);
    return [
      `${event.name} ${caption}`.trim(),
      `${event.onset.toFixed(1)} s`,
      isOver ? durationText(event) : underWayText(frame),
      isOver ? (event.peak?.toFixed(1) ?? "") : "",
    ];
  });
  showList(byId("events"), rows, () => rows.map(tableRow));
  setText(byId("blinks"), frame?.face ? `Blinks: ${frame.face.blinks}` : "");
}

function durationText({ onset, offset, cut }) {
  const duration = `${(offset - onset).toFixed(2)} s`;
  return cut ? `≥ ${duration}` : duration;
}

// Without a reading, it is not known whether the event goes on.
function underWayText(frame) {
  return frame ? "active" : "";
}

function tableRow(texts) {
  const cells = texts.map((text) => element("td", {}, text));
  return element("tr", {}, ...cells);
}
