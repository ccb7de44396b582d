// The tab's connection to rtau, which mends itself. protocol.py is the other end.

const TOO_MANY_TABS = 1013; // the code with which rtau then closes the socket
const FORBIDDEN = 403;
const SILENT_MS = 2200; // without a heartbeat, after which rtau is said not to be answering
const ABANDON_MS = 20_000; // more, after which a new connection is tried
const RETRY_MS = 1000;

const NOT_ANSWERING = "rtau is not answering. The page will go on when it does.";
const LOST = "The connection to rtau was lost. Check that rtau serve is running; the page reconnects by itself.";
const NEW_TOKEN =
  "rtau has a new token. Open the address that rtau serve printed in another tab, and this one will reconnect.";

/** The connection ended before a request was answered. */
export class ConnectionLost extends Error {}

/** A WebSocket that carries one request at a time, and is opened again whenever it closes. Files go by HTTP. */
export class Connection {
  /** @type {"up" | "silent" | "down"} "silent" is open, but with no word from rtau. */
  status = "down";
  /** Why it is not up, for the user. */
  trouble = "";
  #socket;
  #address = ""; // of this tab's files, which rtau gives anew for each socket
  #transfers; // aborts the uploads and downloads of a socket that has ended
  #pendingReply = null;
  #silenceTimer = 0;
  #onChange;

  /** @param {(previousStatus: string) => void} onChange Called when `status` or `trouble` has changed. */
  constructor(onChange) {
    this.#onChange = onChange;
    this.#connect();
  }

  /**
   * Send a request. The caller waits for its reply before asking again.
   * @param {object} head `do` names the action, and the other keys are its arguments.
   * @param {Uint8Array} [payload]
   * @returns {Promise<import("./messages.js").Reply>} With its files fetched.
   * @throws {ConnectionLost}
   */
  async ask(head, payload = new Uint8Array()) {
    if (this.status === "down") throw new ConnectionLost();
    // A socket that has begun to close takes nothing more. Once it has closed, this request is rejected.
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(encodeRequest(head, payload));
    this.#pendingReply = Promise.withResolvers();
    const reply = await this.#pendingReply.promise;
    this.#address = reply.address ?? this.#address;
    const files = {};
    for (const name of reply.files) files[name] = await this.#download(name);
    return { ...reply, files };
  }

  /**
   * Send a file that rtau has been told to expect.
   * @param {Blob} file
   * @param {(share: number) => void} onProgress
   * @throws {Error} If rtau refuses it, or `ConnectionLost`.
   */
  async upload(file, onProgress) {
    const { signal } = this.#transfers;
    const request = new XMLHttpRequest(); // fetch does not tell how far an upload has got
    const abort = () => request.abort();
    const { promise: ended, resolve } = Promise.withResolvers();
    request.open("PUT", `${this.#address}/upload`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = resolve;
    signal.addEventListener("abort", abort);
    request.send(file);
    await ended;
    signal.removeEventListener("abort", abort);
    if (signal.aborted) throw new ConnectionLost();
    if (request.response?.error) throw new Error(request.response.error);
    // After any other failure, rtau answers the next request by saying that the file has not arrived whole.
  }

  async #download(name) {
    const { signal } = this.#transfers;
    const blob = await fetch(`${this.#address}/files/${name}`, { signal })
      .then((response) => (response.ok ? response.blob() : null))
      .catch(() => null);
    if (blob) return blob;
    if (!signal.aborted) this.#reconnect(LOST); // rtau now knows more than the page, so both start afresh
    throw new ConnectionLost();
  }

  #connect() {
    this.#transfers = new AbortController();
    this.#socket = new WebSocket(`ws://${location.host}/tab`);
    this.#socket.onmessage = ({ data }) => this.#receive(data);
    this.#socket.onclose = ({ code, reason }) => this.#reconnect(code === TOO_MANY_TABS ? reason : LOST);
    this.#watchForSilence();
  }

  #receive(data) {
    this.#watchForSilence();
    this.#setStatus("up", "");
    const isHeartbeat = data === "";
    if (!isHeartbeat) this.#pendingReply.resolve(JSON.parse(data));
  }

  // Two timers, so that a computer that wakes from sleep does not give up at once.
  #watchForSilence() {
    clearTimeout(this.#silenceTimer);
    this.#silenceTimer = setTimeout(() => {
      this.#setStatus(this.status === "down" ? "down" : "silent", NOT_ANSWERING);
      this.#silenceTimer = setTimeout(() => this.#reconnect(NOT_ANSWERING), ABANDON_MS);
    }, SILENT_MS);
  }

  async #reconnect(trouble) {
    clearTimeout(this.#silenceTimer);
    this.#socket.onmessage = null;
    this.#socket.onclose = null;
    this.#socket.close();
    this.#transfers.abort();
    this.#setStatus("down", trouble);
    this.#pendingReply?.reject(new ConnectionLost());
    await this.#waitForServer();
    this.#connect();
  }

  // A browser waits longer after each WebSocket that fails, and hides the reason. It does neither with fetch.
  async #waitForServer() {
    let response = null;
    while (!response?.ok) {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      response = await fetch("/", { method: "HEAD", signal: AbortSignal.timeout(ABANDON_MS) }).catch(() => null);
      if (response?.status === FORBIDDEN) this.#setStatus("down", NEW_TOKEN);
    }
  }

  #setStatus(status, trouble) {
    if (status === this.status && trouble === this.trouble) return;
    const previousStatus = this.status;
    this.status = status;
    this.trouble = trouble;
    this.#onChange(previousStatus);
  }
}

function encodeRequest(head, payload) {
  const line = new TextEncoder().encode(`${JSON.stringify(head)}\n`);
  const bytes = new Uint8Array(line.length + payload.length);
  bytes.set(line);
  bytes.set(payload, line.length);
  return bytes;
}
