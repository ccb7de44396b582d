// Moving through a video: Play, the slider, its clock, and the arrow keys.

import { byId, setText } from "./dom.js";
import { DIRECTION_BY_SIDEWAYS_KEY, DIRECTION_BY_SLIDER_KEY, isBrowserShortcut } from "./keys.js";

/**
 * Show where a video is, or hide these controls if there is none.
 * @param {?import("../state/video_session.js").VideoSession} session
 */
export function showTransport(session) {
  byId("transport").hidden = session === null;
  if (session === null) return;
  setText(byId("play"), session.player.isPlaying ? "Pause" : "Play");
  setText(byId("clock"), `${session.position.toFixed(2)} s`);
  const slider = byId("position");
  slider.max = session.endTime;
  slider.value = session.position;
}

/**
 * Make these controls work.
 * @param {import("../state/page_state.js").PageState} state
 */
export function connectTransport(state) {
  const slider = byId("position");
  byId("play").onclick = () => togglePlaying(state.videoSession.player);
  slider.oninput = () => state.videoSession.player.seek(slider.valueAsNumber);
  slider.onpointerdown = () => state.videoSession.player.setHeld(true);
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, () => state.videoSession?.player.setHeld(false));
  }
  addEventListener("keydown", (event) => {
    if (state.videoSession) moveByKey(state.videoSession, event);
  });
}

function togglePlaying(player) {
  if (player.isPlaying) {
    player.pause();
  } else {
    player.play();
  }
}

function moveByKey(session, event) {
  const directions = event.target === byId("position") ? DIRECTION_BY_SLIDER_KEY : DIRECTION_BY_SIDEWAYS_KEY;
  const direction = directions[event.key];
  const isTyping = event.target.type === "text";
  if (!direction || isTyping || isBrowserShortcut(event)) return;
  event.preventDefault();
  if (event.shiftKey) {
    session.moveBySeconds(direction);
  } else {
    session.moveByFrames(direction);
  }
}
