// What is drawn over the picture: the face's outline and gaze, its quality, the status, and prompts.

import { levelOf } from "../state/timeline.js";
import { $, blankCanvas, colour, setText } from "./dom.js";

const ADVICE = {
  covered: "covered: show the whole face",
  turned: "turned: face the camera",
  tiny: "tiny: come closer",
  blurred: "blurred: hold still, or focus",
  dark: "dark: add light",
};
const ASKING = { kind: "ask", text: "Your browser is asking for the camera. Choose Allow in its prompt." };
const CONTACT = 0.5; // the score from which the eyes look into the camera
const PITCH = { rest: 440, peak: 880, other: 660 }; // Hz
const list = new Intl.ListFormat("en");
let sound = null;

export function showStage(state, frame) {
  const { source, job, asking } = state;
  const status = statusOf(state, frame);
  const recording = status.startsWith("●");
  setText($("source"), source?.name ?? "No camera or video");
  document.title = `${recording ? "● Recording – " : source?.live === false ? `${source.name} – ` : ""}rtau dashboard`;
  $("empty").hidden = Boolean(source || asking);
  $("stage").classList.toggle("mirror", source?.live === true);
  $("picture").classList.toggle("absent", source?.player?.hasPicture === false);
  showChip("status", status).classList.toggle("recording", recording);
  showChip("quality", frame ? qualityOf(frame.face) : "").classList.toggle("doubtful", frame?.face?.doubted.length !== 0);
  showChip("contact", levelOf(frame?.face, "eye_contact") >= CONTACT ? "Eye contact" : "");
  const share = job?.share || source?.activity?.share || (source?.ready && source.share) || 0;
  Object.assign($("progress"), { hidden: !share, value: share });
  showPrompt((asking ? ASKING : frame && source.activity?.prompt) ?? {});
  showOutline(frame, state.setup?.lineParts);
}

function showChip(id, text) {
  setText($(id), text);
  $(id).hidden = !text;
  return $(id);
}

function statusOf({ link, job, source, shelf }, frame) {
  const paused = source?.recording ? "Recording paused. " : "";
  if (link.status !== "up") return source ? `${paused}${link.status === "down" ? "Not connected" : "No answer"}` : "";
  if (job?.label) return job.label;
  if (!source?.live) return source?.ready ? "Reading…" : "";
  const { timeline, position } = source;
  if (!frame) return timeline.frames.length ? `${paused}No new readings` : "Starting…";
  if (source.recording) return `● ${shelf.take.table.frames} frames`;
  const recent = timeline.between(position - 2, position);
  return position > recent[0].time ? `${Math.round((recent.length - 1) / (position - recent[0].time))} fps` : "";
}

function qualityOf(face) {
  if (!face) return "No face";
  const hidden = face.hidden.length ? `${list.format(face.hidden)} hidden` : "";
  const reason = face.doubt === "covered" && hidden ? "" : (ADVICE[face.doubt] ?? face.doubt);
  return [`Quality ${face.confidence.toFixed(2)}`, reason, hidden].filter(Boolean).join(", ");
}

function showOutline(frame, lineParts) {
  const { pen, width, height } = blankCanvas($("outline"));
  const face = frame?.face;
  if (!face) return;
  const [across, down] = frame.size;
  const scale = Math.min(width / across, height / down);
  const stroke = (line, name, lineWidth) => {
    pen.beginPath();
    for (let at = 0; at < line.length; at += 2) pen.lineTo(line[at] * scale, line[at + 1] * scale);
    Object.assign(pen, { strokeStyle: colour(name), lineWidth }).stroke();
  };
  pen.translate((width - across * scale) / 2, (height - down * scale) / 2);
  Object.assign(pen, { globalAlpha: 0.85, lineCap: "round" });
  face.lines.forEach((line, at) => stroke(line, face.doubted.includes(lineParts[at]) ? "doubt" : "accent", 1.5));
  face.rays.forEach((ray) => stroke(ray, "gaze", 2.5));
}

// Each new prompt has a tone, for gestures that take the eyes off the screen.
function showPrompt({ kind = "", text = "" }) {
  if (text === $("prompt").textContent) return;
  $("prompt").textContent = text;
  $("prompt").dataset.kind = kind;
  if (!PITCH[kind]) return;
  sound ??= new AudioContext();
  const tone = new OscillatorNode(sound, { frequency: PITCH[kind] });
  tone.connect(new GainNode(sound, { gain: 0.05 })).connect(sound.destination);
  tone.start();
  tone.stop(sound.currentTime + 0.12);
}
