// Messages. They stand at the foot of a card that is in view, where they cover nothing.

import { byId, element, isUsable, onPress, removeButton, showList } from "./dom.js";

const STALLED =
  "The camera is sending no pictures, so nothing is being read. " +
  "Some browsers pause it while the picture is out of view.";

/** Shows any trouble that still lasts, and then the notes. A press on a control that is unavailable says why. */
export class NotesView {
  #state;
  #list = byId("notes");
  #usedCard = null; // in which the user last pressed something
  #shown = []; // the notes and the trouble, as they were last drawn

  /** @param {import("../state/page_state.js").PageState} state */
  constructor(state) {
    this.#state = state;
    state.notes.isHeld = () => document.hidden || this.#list.matches(":hover, :focus-within");
    // This comes before the control's own handler, which may well make it unavailable.
    addEventListener("click", (event) => this.#followPress(event.target), { capture: true });
  }

  show() {
    const { notes } = this.#state;
    const trouble = troubleOf(this.#state);
    const current = trouble ? [trouble, ...notes.shown] : notes.shown;
    const hasNews = current.some((message) => !this.#shown.includes(message));
    this.#shown = current;

    if (hasNews || this.#list.parentElement.hidden) this.#moveIntoView();
    showList(this.#list, current, () => {
      const paragraphs = notes.shown.map((note) => noteParagraph(notes, note));
      if (trouble) paragraphs.unshift(element("p", { className: "error", role: "alert" }, trouble));
      return paragraphs;
    });
    if (hasNews) this.#list.scrollIntoView({ block: "nearest" });
  }

  #followPress(target) {
    if (this.#list.contains(target)) return;
    this.#usedCard = target.closest(".card");
    const control = target.closest("[data-reason]");
    if (control && !isUsable(control)) this.#state.notes.add(control.dataset.reason);
  }

  // To the card in use, the picture's or any other, whichever first has its foot in the window.
  #moveIntoView() {
    const cards = [...document.querySelectorAll("main .card:not([hidden])")];
    const footOf = (card) => card.getBoundingClientRect().bottom;
    const notAbove = cards.filter((card) => footOf(card) > 0).sort((first, second) => footOf(first) - footOf(second));
    const inWindow = notAbove.filter((card) => footOf(card) <= innerHeight);
    const preferred = [this.#usedCard, byId("picture-card")].find((card) => inWindow.includes(card));
    const card = preferred ?? notAbove[0];
    if (card && card !== this.#list.parentElement) card.append(this.#list);
  }
}

function troubleOf({ connection, cameraSession }) {
  if (connection.trouble) return connection.trouble;
  return cameraSession?.isStalled ? STALLED : "";
}

function noteParagraph(notes, { text, kind, offer }) {
  const words = element("span", {}, text);
  if (offer) {
    const offerButton = element("button", { type: "button", className: "offer small" }, offer.label);
    onPress(offerButton, () => {
      notes.dismiss(text);
      offer.accept();
    });
    words.append(offerButton);
  }
  const dismissButton = removeButton({ label: "Dismiss this message", onRemove: () => notes.dismiss(text) });
  dismissButton.textContent = ""; // the style draws its cross, so that it is not read out with the message
  return element("p", { className: kind }, words, dismissButton);
}
