// The list of events, and the count of blinks.

import { hasEnded } from "../state/event_list.js";
import { byId, element, setText, showList } from "./dom.js";

const MAX_ROWS = 200; // of events that are over

/**
 * Show the events that have begun by the session's position. Those under way stay at the top.
 * @param {?import("../state/page_state.js").Session} session
 * @param {import("../state/messages.js").Frame | undefined} frame The one on show.
 * @param {import("./bars.js").BarsView} bars Knows the caption of an AU.
 */
export function showEvents(session, frame, bars) {
  const events = session?.events.recent(session.position, MAX_ROWS) ?? [];
  const recordingStart = session?.recordingStart ?? null;
  const rows = events.map((event) => {
    const caption = bars.barNamed(event.name)?.caption ?? "";
    const isOver = hasEnded(event, session.position);
    const texts = [
      `${event.name} ${caption}`.trim(),
      `${(event.onset - (recordingStart ?? 0)).toFixed(1)} s`,
      isOver ? durationText(event) : underWayText(frame),
      isOver ? peakText(event) : "",
    ];
    return { texts, isOver };
  });
  showList(byId("events"), rows, () => rows.map(tableRow));
  setText(byId("events-clock"), recordingStart === null ? "" : "Onsets count from the newest recording's start.");
  setText(byId("blinks"), frame?.face ? `Blinks: ${frame.face.blinks}` : "");
}

function durationText({ onset, offset, cut }) {
  const duration = `${(offset - onset).toFixed(2)} s`;
  return cut ? `≥ ${duration}` : duration;
}

function peakText({ peak, unit }) {
  if (peak === null) return "";
  if (unit === "radians") return `${((peak * 180) / Math.PI).toFixed(0)}°`;
  if (unit === "degrees") return `${peak.toFixed(0)}°`;
  return peak.toFixed(unit ? 0 : 1); // any other unit is millimetres or pixels
}

// Without a reading, it is not known whether the event goes on.
function underWayText(frame) {
  return frame ? "active" : "";
}

function tableRow({ texts, isOver }) {
  const cells = texts.map((text) => element("td", {}, text));
  return element("tr", { className: isOver ? "" : "under-way", title: texts[0] }, ...cells);
}
