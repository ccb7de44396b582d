// The picture and what lies over it: the outline, the pointer, the chips, the progress and prompts.

import { levelOf } from "../state/messages.js";
import { byId, setText } from "./dom.js";
import { showOutline } from "./outline.js";
import { showPrompt } from "./prompt.js";

const ADVICE_BY_DOUBT = {
  covered: "covered: show the whole face",
  turned: "turned: face the camera",
  tiny: "tiny: come closer",
  blurred: "blurred: hold still, or focus",
  dark: "dark: add light",
  squeezed: "squeezed: set the camera's aspect ratio",
};
const ALLOW_CAMERA = { kind: "ask", text: "Your browser is asking for the camera. Choose Allow in its prompt." };
const LIKELY = 0.5; // the score from which there is eye contact, or speech
const RATE_WINDOW_S = 2; // over which the frame rate is measured
const listFormat = new Intl.ListFormat("en");

/**
 * Show the stage, its heading and the tab's title.
 * @param {import("../state/page_state.js").PageState} state
 * @param {import("../state/messages.js").Frame} [frame] The one on show.
 */
export function showStage(state, frame) {
  const { session, cameraSession, videoSession } = state;
  const isAddingRows = Boolean(cameraSession?.isRecording && frame);
  setText(byId("source"), session?.name ?? "No camera or video");
  document.title = titleOf(videoSession, isAddingRows);
  byId("empty").hidden = session !== null || state.isAskingForCamera;
  byId("stage").classList.toggle("mirror", cameraSession !== null);
  byId("picture").classList.toggle("absent", videoSession !== null && !videoSession.player.hasPicture);

  showChip("status", statusOf(state, frame));
  byId("status").classList.toggle("recording", isAddingRows);
  showFaceChips(frame);
  showPointer(frame?.face);
  showProgress(progressOf(state));
  showPrompt(promptOf(state, frame));
  showOutline(frame, state.setup.outlineParts);
}

function showChip(id, text) {
  setText(byId(id), text);
  byId(id).hidden = !text;
}

function showFaceChips(frame) {
  const face = frame?.face;
  const isTrusted = face?.doubted.length === 0;
  const hasEyeContact = levelOf(face, "eye_contact") >= LIKELY;
  showChip("quality", frame ? qualityOf(face) : "");
  byId("quality").classList.toggle("doubtful", !isTrusted);
  showChip("contact", hasEyeContact ? "Eye contact" : "");
  showChip("speech", levelOf(face, "speaking") >= LIKELY ? "Speaking" : "");
}

// The stage stands for the screen.
function showPointer(face) {
  const x = levelOf(face, "pointer_x");
  const y = levelOf(face, "pointer_y");
  const dot = byId("pointer");
  dot.hidden = x === null || y === null;
  dot.style.left = `${50 + 50 * x}%`;
  dot.style.top = `${50 + 50 * y}%`;
}

function showProgress(progress) {
  byId("progress").hidden = !progress;
  byId("progress").value = progress;
}

function titleOf(videoSession, isAddingRows) {
  if (isAddingRows) return "● Recording – rtau dashboard";
  if (videoSession) return `${videoSession.name} – rtau dashboard`;
  return "rtau dashboard";
}

function statusOf(state, frame) {
  const { connection, job, session, cameraSession, videoSession } = state;
  const paused = cameraSession?.isRecording ? "Recording paused. " : "";
  if (connection.status !== "up") {
    const trouble = connection.status === "down" ? "Not connected" : "No answer";
    return session ? `${paused}${trouble}` : "";
  }
  if (job?.label) return job.label;
  if (!cameraSession) return videoSession?.isReading ? "Reading…" : "";
  if (!frame) return cameraSession.history.length > 0 ? `${paused}No new readings` : "Starting…";
  if (cameraSession.isRecording) return `● ${state.downloads.recording.frameCount} frames`;
  return frameRateOf(cameraSession);
}

function frameRateOf({ history, position }) {
  const recent = history.between(position - RATE_WINDOW_S, position);
  const seconds = position - recent[0].time;
  return seconds > 0 ? `${Math.round((recent.length - 1) / seconds)} fps` : "";
}

function qualityOf(face) {
  if (!face) return "No face";
  const phrases = [`Quality ${face.confidence.toFixed(2)}`];
  const hasHiddenParts = face.hidden.length > 0;
  const isDoubtExplained = face.doubt === "covered" && hasHiddenParts;
  if (face.doubt && !isDoubtExplained) phrases.push(ADVICE_BY_DOUBT[face.doubt] ?? face.doubt);
  if (hasHiddenParts) phrases.push(`${listFormat.format(face.hidden)} hidden`);
  return phrases.join(", ");
}

// From 0 to 1: of an upload, or else of a lesson, or of reading a video.
function progressOf({ job, cameraSession, videoSession }) {
  if (job?.progress) return job.progress;
  if (cameraSession) return cameraSession.activity?.progress ?? 0;
  return videoSession?.isReading ? videoSession.progress : 0;
}

function promptOf(state, frame) {
  if (state.isAskingForCamera) return ALLOW_CAMERA;
  const activity = state.cameraSession?.activity;
  if (activity?.name === "fitting") return { kind: "wait", text: `That is all. Learning ${activity.gesture}…` };
  return frame ? activity?.prompt : null;
}
