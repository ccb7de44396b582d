// What the arrow keys mean, to the bars and to the video's slider alike.

export const DIRECTION_BY_SIDEWAYS_KEY = { ArrowLeft: -1, ArrowRight: 1 };
export const DIRECTION_BY_SLIDER_KEY = { ...DIRECTION_BY_SIDEWAYS_KEY, ArrowDown: -1, ArrowUp: 1 };

/**
 * Whether a key press is the browser's own, as Alt with the left arrow is.
 * @param {KeyboardEvent} event
 * @returns {boolean}
 */
export function isBrowserShortcut(event) {
  return event.altKey || event.ctrlKey || event.metaKey;
}
