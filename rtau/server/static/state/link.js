// The tab's connection to rtau, which mends itself. See protocol.py.

const NEWLINE = 10;
const TOO_MANY_TABS = 1013;
const SILENT_MS = 2200; // without a beat, after which rtau is said not to be answering
const ABANDON_MS = 20_000; // more, after which a new connection is tried
const RETRY_MS = 1000;
const SILENT = "rtau is not answering. The page will go on when it does.";
const LOST = "The connection to rtau was lost. Check that rtau serve is running; the page reconnects by itself.";
const LOCKED = "rtau has a new token. Open the address that rtau serve printed in another tab, and this one will reconnect.";

export class Lost extends Error {}

export class Link {
  status = "down"; // or "up", or "silent": open, but with no word from rtau
  trouble = ""; // why it is not up
  #socket;
  #waiting = null;
  #watch = 0;
  #changed;

  // changed is told the status that has just ended.
  constructor(changed) {
    this.#changed = changed;
    this.#connect();
  }

  // Gives the reply, or throws Lost. The caller waits for it before asking again.
  ask(head, payload = new Uint8Array()) {
    if (this.status === "down") return Promise.reject(new Lost());
    const line = new TextEncoder().encode(`${JSON.stringify(head)}\n`);
    const data = new Uint8Array(line.length + payload.length);
    data.set(line);
    data.set(payload, line.length);
    this.#socket.send(data);
    this.#waiting = Promise.withResolvers();
    return this.#waiting.promise;
  }

  #connect() {
    this.#socket = Object.assign(new WebSocket(`ws://${location.host}/tab`), {
      binaryType: "arraybuffer",
      onmessage: ({ data }) => this.#hear(data),
      onclose: ({ code, reason }) => this.#drop(code === TOO_MANY_TABS ? reason : LOST),
    });
    this.#expectWord();
  }

  // An empty message is a beat.
  #hear(data) {
    this.#expectWord();
    this.#become("up", "");
    if (data) this.#waiting.resolve(decode(data));
  }

  // Two timers, so that a computer that wakes from sleep does not give up at once.
  #expectWord() {
    clearTimeout(this.#watch);
    this.#watch = setTimeout(() => {
      this.#become(this.status === "down" ? "down" : "silent", SILENT);
      this.#watch = setTimeout(() => this.#drop(SILENT), ABANDON_MS);
    }, SILENT_MS);
  }

  async #drop(why) {
    clearTimeout(this.#watch);
    Object.assign(this.#socket, { onmessage: null, onclose: null }).close();
    this.#become("down", why);
    this.#waiting?.reject(new Lost());
    // A browser waits longer after each WebSocket that fails, and hides the reason. It does neither with fetch.
    for (let answer = null; !answer?.ok; ) {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      answer = await fetch("/", { method: "HEAD", signal: AbortSignal.timeout(ABANDON_MS) }).catch(() => null);
      if (answer?.status === 403) this.#become("down", LOCKED);
    }
    this.#connect();
  }

  #become(status, trouble) {
    if (status === this.status && trouble === this.trouble) return;
    const before = this.status;
    Object.assign(this, { status, trouble });
    this.#changed(before);
  }
}

function decode(buffer) {
  const bytes = new Uint8Array(buffer);
  let end = bytes.indexOf(NEWLINE) + 1;
  const reply = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  reply.files = Object.fromEntries(reply.files.map(([name, size]) => [name, bytes.slice(end, (end += size))]));
  return reply;
}
