// Keeps the keyboard's place when the control that has the focus is taken off the page.

const FOCUSABLE = "button, input, a[href], [tabindex]";

// Of the control that last got the focus: its card, and its place among the controls there.
let last = { card: null, index: 0 };

addEventListener("focusin", ({ target }) => {
  const card = target.closest?.(".card") ?? null;
  last = { card, index: card ? controlsIn(card).indexOf(target) : 0 };
});

/**
 * Redraw the page. If that takes away the focus, it goes back, or else to the control that now stands nearest.
 * @param {() => void} redraw
 */
export function keepingFocus(redraw) {
  const focused = document.activeElement;
  redraw();
  if (focused === document.body || focused === null) return;
  const isThere = focused.isConnected && !focused.hidden;
  if (isThere) {
    if (document.activeElement === document.body) focused.focus({ preventScroll: true });
  } else if (last.card) {
    const controls = controlsIn(last.card).filter((control) => !control.closest("#notes"));
    controls[Math.min(last.index, controls.length - 1)]?.focus({ preventScroll: true });
  }
}

function controlsIn(card) {
  return [...card.querySelectorAll(FOCUSABLE)].filter((control) => control.getClientRects().length > 0);
}
