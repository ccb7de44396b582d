// The links to the tables, their events and the model.

import { byId, element, removeButton, setText, setUnavailable, showList } from "./dom.js";

/**
 * Show the links. The main one is to the open video's table, or else to the newest recording.
 * @param {import("../state/page_state.js").PageState} state
 */
export function showDownloads(state) {
  const { videoSession, downloads, setup } = state;
  const mainTable = videoSession ? videoSession.table : downloads.tables[0];
  showLink(state, byId("table"), mainTable?.csv);
  showLink(state, byId("sidecar"), mainTable?.sidecar);
  showLink(state, byId("events-file"), mainTable?.events);
  byId("no-events-file").hidden = Boolean(mainTable);
  setUnavailable(byId("no-events-file"), whyNoEventsFile(state));
  showLink(state, byId("model"), setup.gestures.length > 0 ? downloads.model : null);
  showRecordings(state);
}

function whyNoEventsFile({ videoSession, cameraSession }) {
  if (videoSession) return "The events can be downloaded once the whole video is read.";
  if (cameraSession?.isRecording) return "Press Stop recording, and then download its events.";
  return "Events are kept with a table. Press Record, or open a video.";
}

function showLink(state, link, download) {
  link.hidden = !download;
  if (!download) {
    link.removeAttribute("href");
  } else if (link.href !== download.url) {
    pointLink(state, link, download);
  }
}

function pointLink(state, link, download) {
  link.href = download.url;
  link.download = download.file.name;
  link.title = download.file.name;
  link.onclick = () => {
    download.markSaved();
    state.redrawSoon();
  };
}

function showRecordings(state) {
  const list = byId("recordings");
  const { tables } = state.downloads;
  const urls = tables.map((table) => table.csv.url);
  showList(list, urls, () => tables.map((table) => recordingRow(state, table)));
  for (const [index, table] of tables.entries()) {
    const warning = table.csv.isSaved ? "" : ", not downloaded";
    setText(list.children[index].querySelector("span"), `${table.frameCount} frames${warning}`);
  }
}

function recordingRow(state, table) {
  const tableLink = element("a", {}, table.name);
  pointLink(state, tableLink, table.csv);
  const sidecarLink = element("a", {}, "settings");
  pointLink(state, sidecarLink, table.sidecar);
  const eventsLink = element("a", {}, "events");
  pointLink(state, eventsLink, table.events);
  const discardButton = removeButton({ label: `Discard ${table.name}`, onRemove: () => discard(state, table) });
  return element("li", {}, tableLink, sidecarLink, eventsLink, element("span"), discardButton);
}

function discard(state, table) {
  const mayDiscard = table.csv.isSaved || confirm(`${table.name} has not been downloaded. Discard it?`);
  if (mayDiscard) state.downloads.discard(table);
  state.redrawSoon();
}
