// The links to the tables and the model. The first is the open video's table, or else the newest recording.

import { $, element, remover, setText, showList } from "./dom.js";

export function showDownloads(state) {
  const { source, shelf, setup } = state;
  const first = source?.live === false ? source.table : shelf.tables[0];
  point($("table"), first?.csv);
  point($("sidecar"), first?.sidecar);
  point($("model"), setup.gestures.length ? shelf.model : null);
  showList($("recordings"), shelf.tables.map(({ csv }) => csv.url), () => shelf.tables.map((table) => row(state, table)));
  shelf.tables.forEach(({ frames, csv }, at) => {
    setText($("recordings").children[at].querySelector("span"), `${frames} frames${csv.saved ? "" : ", not downloaded"}`);
  });

  function point(link, download) {
    link.hidden = !download;
    if (download && link.href !== download.url) offer(state, link, download);
    if (!download) link.removeAttribute("href");
  }
}

function offer(state, link, download) {
  const onclick = () => {
    download.saved = true;
    state.changed();
  };
  return Object.assign(link, { href: download.url, download: download.file.name, title: download.file.name, onclick });
}

function row(state, table) {
  const discard = remover("", `Discard ${table.name}`, () => {
    if (table.csv.saved || confirm(`${table.name} has not been downloaded. Discard it?`)) state.shelf.discard(table);
    state.changed();
  });
  const links = [offer(state, element("a", {}, table.name), table.csv), offer(state, element("a", {}, "settings"), table.sidecar)];
  return element("li", {}, ...links, element("span"), discard);
}
