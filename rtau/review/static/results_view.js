// The last screen: the agreement before and after adapting, and the model.

import { byId, element, setText } from "./dashboard/view/dom.js";
import { requestJson } from "./server.js";

/**
 * Adapt the model to the answers so far, and show what that did.
 * @param {string} file The label file's name.
 */
export async function showResults(file) {
  byId("tables").replaceChildren();
  byId("model").hidden = true;
  setText(byId("advice"), "");
  setText(byId("verdict"), "Reading the video around your frames, and adapting…");
  let results;
  try {
    results = await requestJson("adapt", "POST");
  } catch (error) {
    setText(byId("verdict"), "The model was not adapted.");
    throw error;
  }
  const unchanged = "The model stays as it is: cross-validation shows no AU to be better for adapting.";
  setText(byId("verdict"), results.hasChanged ? "The model is adapted." : unchanged);
  byId("tables").replaceChildren(...results.tables.toReversed().map(makeTable));
  byId("model").hidden = !results.hasChanged;

  const advice = [];
  if (!results.hasChecking) advice.push("No checking frame is coded yet.");
  if (results.hasChanged) advice.push(`Use the model with --model. "rtau adapt ${file} -o mine.npz" makes it too.`);
  advice.push(`For intervals and a sentence for your methods, run "rtau evaluate ${file}", with or without --model.`);
  setText(byId("advice"), advice.join(" "));
}

function makeTable({ caption, cells: [headings, ...rows] }) {
  const makeRow = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = rows.map((cells) => makeRow("td", cells));
  return element("table", {}, element("caption", {}, caption), makeRow("th", headings), ...body);
}
