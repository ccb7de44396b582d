// What rtau sends to the page, and how to read a face in it. messages.py and protocol.py are the other end.

/**
 * The answer to one request. Which keys it has depends on the request.
 * @typedef {object} Reply
 * @property {Object<string, Blob>} files Any of `model`, `calibrations`, and a video's `table`, `sidecar` and `events`.
 * @property {string} [error] Why rtau refused the request.
 * @property {import("./notes.js").Note[]} [notes]
 * @property {Setup} [setup] If the settings have changed.
 * @property {Frame[]} [frames]
 * @property {{name: string, trigger: string}} [taught] A gesture just learnt, and the trigger recommended for it.
 * @property {?Activity} [activity] For a camera.
 * @property {boolean} [isCalibrated] For a camera: whether the person who was seen last is.
 * @property {RecordingNews} [recording]
 * @property {{start: number, end: number}} [neutralSpan] For a video: the seconds on which it is now calibrated.
 * @property {{start: number, end: number}} [offeredSpan] With a refused calibration: seconds that would do.
 * @property {?number} [frameCount] For a video: how many frames it says it has.
 * @property {boolean} [finished] For a video: these are its last frames.
 */

/**
 * What a recording has gained. Its texts are parts of files.
 * @typedef {object} RecordingNews
 * @property {string} rows To be added to the table.
 * @property {number} frameCount So far.
 * @property {boolean} isWhole It has ended properly.
 * @property {string} [sidecar] In place of the last.
 * @property {string} [events] To be added to the events.
 * @property {string} [openEvents] The lines that follow those, in place of the last.
 */

/**
 * What rtau reads under the tab's settings.
 * @typedef {object} Setup
 * @property {Bar[]} bars
 * @property {string[]} outlineParts The part of the face that each stroke of an outline belongs to.
 * @property {string[]} gestures The outputs that were taught.
 * @property {{name: string, hint: string}[]} options The optional channels.
 * @property {[string, string][]} peakUnits The name and the unit of each event that is not an output's.
 * @property {string[]} include The optional channels that are in use.
 * @property {{name: string, text: string, thresholds: Threshold[]}[]} triggers
 */

/**
 * One number of a face, and the scale on which it is shown.
 * @typedef {object} Bar
 * @property {string} name
 * @property {string} caption
 * @property {string} spelling Its name as a trigger writes it.
 * @property {string[]} parts The parts of the face on which it depends.
 * @property {string} group The id of its place on the page.
 * @property {string} unit "AU" for an intensity.
 * @property {number} low
 * @property {number} high
 * @property {number} digits After the decimal point.
 */

/**
 * A level that a trigger watches.
 * @typedef {object} Threshold
 * @property {string} name The bar's.
 * @property {number} level In the bar's unit.
 * @property {boolean} [isDraft] Its trigger is still being written.
 */

/**
 * @typedef {object} Frame
 * @property {number} time In seconds.
 * @property {number} width In pixels.
 * @property {number} height
 * @property {?Face} face
 * @property {Episode[]} [episodes] The events that began or ended here. Only in a reply.
 */

/**
 * @typedef {object} Face
 * @property {number} confidence From 0 to 1.
 * @property {?string} doubt Why it cannot be trusted, such as "dark".
 * @property {string[]} hidden The parts that are hidden.
 * @property {string[]} doubted The parts that cannot be trusted, for either reason.
 * @property {string[]} active The outputs that are active.
 * @property {number} blinks So far.
 * @property {string[]} waiting The triggers that cannot fire until the face has relaxed.
 * @property {ArrayLike<?number>} values One for each bar. Read them with `levelOf`.
 * @property {ArrayLike<number>[]} outline Strokes of x, y, x, y and so on, in pixels.
 * @property {number[][]} rays Of the gaze, in the same form.
 * @property {Map<string, number>} [barIndex] The place of each bar in `values`. The page adds it.
 */

/**
 * One event as a whole. Its times are in seconds.
 * @typedef {object} Episode
 * @property {number} face_id
 * @property {string} name
 * @property {number} onset
 * @property {?number} offset Null while it is under way.
 * @property {?number} peak The same.
 * @property {?string} cut Which of its ends were not seen, if any.
 */

/**
 * What a camera session is doing besides reading frames.
 * @typedef {object} Activity
 * @property {"calibrating" | "recording" | "teaching" | "fitting"} name
 * @property {string} [gesture] The one that is to be fitted.
 * @property {{kind: string, text: string}} [prompt]
 * @property {number} [progress] From 0 to 1.
 */

/**
 * The value of one bar.
 * @param {?Face} face
 * @param {string} name The bar's.
 * @returns {?number} Null if it is not known.
 */
export function levelOf(face, name) {
  const level = face?.values[face.barIndex.get(name)];
  return Number.isFinite(level) ? level : null;
}

/**
 * Whether a bar depends on a part of the face that cannot be trusted.
 * @param {?Face} face
 * @param {Bar} bar
 * @returns {boolean}
 */
export function isDoubted(face, bar) {
  if (!face) return false;
  return face.doubted.some((part) => bar.parts.includes(part));
}
