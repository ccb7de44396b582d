// The face's outline and the rays of its gaze, drawn over the picture.

import { blankCanvas, byId, themeColour } from "./dom.js";

const OPACITY = 0.85;
const OUTLINE_WIDTH_PX = 1.5;
const RAY_WIDTH_PX = 2.5;

/**
 * Draw the face of a frame, or nothing. A part that cannot be trusted is amber.
 * @param {import("../state/messages.js").Frame | undefined} frame
 * @param {string[]} outlineParts The part of the face that each stroke belongs to.
 */
export function showOutline(frame, outlineParts) {
  const { context, width, height } = blankCanvas(byId("outline"));
  const face = frame?.face;
  if (!face) return;

  // The picture is centred, and as large as fits.
  const scale = Math.min(width / frame.width, height / frame.height);
  context.translate((width - frame.width * scale) / 2, (height - frame.height * scale) / 2);
  context.globalAlpha = OPACITY;
  context.lineCap = "round";

  context.lineWidth = OUTLINE_WIDTH_PX;
  for (const [index, stroke] of face.outline.entries()) {
    const isDoubted = face.doubted.includes(outlineParts[index]);
    context.strokeStyle = themeColour(isDoubted ? "doubt" : "accent");
    drawStroke(context, stroke, scale);
  }
  context.lineWidth = RAY_WIDTH_PX;
  context.strokeStyle = themeColour("gaze");
  for (const ray of face.rays) drawStroke(context, ray, scale);
}

// `stroke` is x, y, x, y and so on, in the frame's pixels.
function drawStroke(context, stroke, scale) {
  context.beginPath();
  for (let index = 0; index < stroke.length; index += 2) {
    context.lineTo(stroke[index] * scale, stroke[index + 1] * scale);
  }
  context.stroke();
}
