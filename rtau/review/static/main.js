// The review page: keys and buttons change the `Coding`, one at a time, and the page is then drawn again.

import { Coding, UNSEEN } from "./coding.js";
import { drawCoding, loadPictures } from "./coding_view.js";
import { byId, isUsable, onPress, setText } from "./dashboard/view/dom.js";
import { showResults } from "./results_view.js";
import { request, requestJson } from "./server.js";

/** @type {Coding} */
let coding;
let shownFrame = null; // the one whose face is on the page
let showsResults = false;
let actions = Promise.resolve();

/**
 * Do something once all before it is done, and draw the outcome. Keys that were pressed while an answer was being
 * saved are dropped if that fails, as they were meant for the next frame.
 * @param {() => void | Promise<void>} action
 */
function act(action) {
  const queue = actions.then(async () => {
    await action();
    await draw();
    showProblem("");
  });
  actions = queue;
  queue.catch((error) => {
    showProblem(error.message);
    if (actions === queue) actions = Promise.resolve();
  });
}

function showProblem(text) {
  setText(byId("problem"), text);
  byId("problem").hidden = !text;
}

async function draw() {
  const hasJustEnded = !coding.frame && !showsResults;
  if (hasJustEnded) return finish();
  drawScreen();
  if (showsResults) return;
  drawCoding(coding, (level, index) => act(() => coding.setLevel(level, index)));
  if (coding.frame !== shownFrame) await showFrame(coding.frame);
}

function drawScreen() {
  Object.assign(byId("done"), { max: coding.frames.length, value: coding.doneCount });
  setText(byId("count"), `${coding.doneCount} of ${coding.frames.length} saved to ${coding.file}`);
  byId("coding").hidden = showsResults;
  byId("finish").hidden = showsResults;
  byId("results").hidden = !showsResults;
}

async function showFrame(frame) {
  shownFrame = null;
  const hasFace = await loadPictures(frame);
  if (!hasFace) {
    await request(`frames/${frame.key}/face`); // for its message
    throw new Error("The picture did not arrive. Press any arrow key to try again.");
  }
  shownFrame = frame;
  if (coding.following) fetch(`frames/${coding.following.key}/face`).catch(() => {}); // so that rtau has it ready
  if (byId("always").checked && !frame.isChecking && coding.isUntouched) {
    await coding.startFromReading();
    await draw();
  }
}

async function finish() {
  showsResults = true;
  drawScreen();
  await showResults(coding.file);
}

async function goBack() {
  showsResults = false;
  if (!coding.frame) await coding.undo();
}

/** A frame that cannot be shown can only be skipped. */
async function save() {
  if (coding.frame === shownFrame) await coding.save();
}

/** What the buttons do, by their ids. */
const COMMANDS = {
  save,
  skip: () => coding.skip(),
  undo: () => coding.undo(),
  reading: () => coding.startFromReading(),
};
const COMMAND_KEYS = { enter: "save", s: "skip", u: "undo", backspace: "undo", r: "reading" };

/** @returns {?(() => void | Promise<void>)} */
function actionOfKey(event) {
  const key = event.key.toLowerCase();
  // By the key's place as well, since some keyboards need Shift for digits.
  const digit = /^\d$/.test(key) ? key : event.code.match(/^Digit(\d)$/)?.[1];
  if (digit <= 5) return () => coding.setLevel(Number(digit));
  if (key === "x" || Number(digit) === UNSEEN) return () => coding.setLevel(UNSEEN);
  if (key === "arrowdown") return () => coding.moveCursor(1);
  if (key === "arrowup") return () => coding.moveCursor(-1);
  const isForFocusedButton = key === "enter" && event.target.matches("button:focus-visible");
  if (isForFocusedButton || event.repeat) return null;
  return COMMANDS[COMMAND_KEYS[key]];
}

document.onkeydown = (event) => {
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  const action = coding && !showsResults && !isShortcut && actionOfKey(event);
  if (!action) return;
  event.preventDefault();
  act(() => showsResults || action());
};

// A button that was clicked must not keep the focus, or Enter would press it again.
document.onmousedown = (event) => {
  if (event.target.closest("button")) event.preventDefault();
};

for (const [id, command] of Object.entries(COMMANDS)) {
  onPress(byId(id), () => isUsable(byId(id)) && act(() => showsResults || command()));
}
onPress(byId("finish"), () => act(finish));
onPress(byId("back"), () => act(goBack));

act(async () => {
  coding = new Coding(await requestJson("state"));
});
