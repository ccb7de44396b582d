// The events that rtau has reported. Each comes whole: once at its onset, and again at its end.

const KEPT_EVENTS = 200; // of a camera's

/**
 * An episode with its `ordinal`: 1 for the first of its name, 2 for the second, and so on. `unit` is its peak's.
 * @typedef {import("./messages.js").Episode & {ordinal: number, unit?: string}} ListedEvent
 */

/** The newest report of each event, in order of onset. */
export class EventList {
  /** @type {ListedEvent[]} */
  #events = [];
  #counts = new Map(); // by name

  /**
   * Add an event, or replace the earlier report of it.
   * @param {import("./messages.js").Episode} episode
   * @param {Map<string, string>} peakUnits By the names of events.
   */
  add(episode, peakUnits) {
    const end = this.#countBegunBy(episode.onset);
    for (let index = end - 1; this.#events[index]?.onset === episode.onset; index--) {
      const listed = this.#events[index];
      if (listed.name === episode.name && listed.face_id === episode.face_id) {
        Object.assign(listed, episode);
        return;
      }
    }
    const ordinal = (this.#counts.get(episode.name) ?? 0) + 1;
    this.#counts.set(episode.name, ordinal);
    this.#events.splice(end, 0, { ...episode, ordinal, unit: peakUnits.get(episode.name) });
  }

  /** The events that are under way at `time`, and then the last `count` that are over. The newest come first. */
  recent(time, count) {
    const begun = this.#events.slice(0, this.#countBegunBy(time)).reverse();
    const underWay = begun.filter((event) => !hasEnded(event, time));
    const over = begun.filter((event) => hasEnded(event, time));
    return [...underWay, ...over.slice(0, count)];
  }

  /** The events that reach between two times. */
  between(start, end) {
    return this.#events.filter((event) => event.onset <= end && !hasEnded(event, start));
  }

  /** End every event that is under way, as no more will be heard of it. */
  cutAt(time) {
    for (const event of this.#events) {
      if (event.offset === null) Object.assign(event, { offset: time, cut: "end" });
    }
  }

  /** The last event of this name to have begun by `time`, if there is one. */
  latest(name, time) {
    return this.#events.findLast((event) => event.name === name && event.onset <= time);
  }

  /** Drop the oldest events once there are many. The last of each name stays, as it may be under way. */
  trim() {
    if (this.#events.length < 2 * KEPT_EVENTS) return;
    const isLastOfItsName = (event) => event.ordinal === this.#counts.get(event.name);
    this.#events = this.#events.filter((event, index) => index >= KEPT_EVENTS || isLastOfItsName(event));
  }

  #countBegunBy(time) {
    return this.#events.findLastIndex((event) => event.onset <= time) + 1;
  }
}

/**
 * Whether an event is over at `time`. A video's events are known to their end before they are played.
 * @param {ListedEvent} event
 * @param {number} time In seconds.
 * @returns {boolean}
 */
export function hasEnded(event, time) {
  return event.offset !== null && event.offset <= time;
}
