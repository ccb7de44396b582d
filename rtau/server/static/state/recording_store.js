// Keeps each recording in the browser's own database until it is downloaded or discarded, so that it outlasts its tab.
//
// The tab that has a recording holds a lock of its id. The browser frees that when the tab goes, however it goes.

const STORE = "news";
const LOCK_WAIT_MS = 1500; // a page that is reloaded may start before the last one's locks are free

let opening = null;

/** One recording's place in the database. Its keys are [id, stem, place], so they sort as they were written. */
export class StoredRecording {
  #id;
  #count = 0;
  #released = Promise.withResolvers();

  /** @param {string} stem Its table's name, without the suffix. */
  constructor(stem, id) {
    this.stem = stem;
    this.#id = id;
  }

  /** A new one, which belongs to this tab. */
  static begin(stem) {
    const stored = new StoredRecording(stem, crypto.randomUUID());
    navigator.locks.request(stored.#id, () => stored.#released.promise).catch(() => {}); // `add` then fails too
    return stored;
  }

  /**
   * Take over those whose tabs have gone.
   * @returns {Promise<StoredRecording[]>}
   */
  static async takeAbandoned() {
    if (!navigator.locks) return []; // such a page is not given the camera either
    const recordings = await listRecordings();
    const taken = await Promise.all(recordings.map((stored) => stored.#takeOver()));
    return recordings.filter((_, index) => taken[index]);
  }

  /** @param {import("./messages.js").RecordingNews} news */
  async add(news) {
    const key = [this.#id, this.stem, this.#count++];
    await transact("readwrite", (store) => store.put(news, key));
  }

  /** @returns {Promise<import("./messages.js").RecordingNews[]>} All that was added, in order. */
  read() {
    return transact("readonly", (store) => store.getAll(this.#keys));
  }

  async delete() {
    await transact("readwrite", (store) => store.delete(this.#keys));
    this.#released.resolve();
  }

  get #keys() {
    return IDBKeyRange.bound([this.#id], [this.#id, []]); // an array sorts after any text
  }

  // Whether its lock came free, and is now this tab's.
  #takeOver() {
    const { promise, resolve } = Promise.withResolvers();
    const hold = () => {
      resolve(true);
      return this.#released.promise;
    };
    navigator.locks.request(this.#id, { signal: AbortSignal.timeout(LOCK_WAIT_MS) }, hold).catch(() => resolve(false));
    return promise;
  }
}

async function listRecordings() {
  const recordings = [];
  let key = await transact("readonly", (store) => store.getKey(IDBKeyRange.lowerBound([])));
  while (key) {
    const [id, stem] = key;
    recordings.push(new StoredRecording(stem, id));
    key = await transact("readonly", (store) => store.getKey(IDBKeyRange.lowerBound([id, []])));
  }
  return recordings.sort((first, second) => first.stem.localeCompare(second.stem));
}

// The result of the one request that `makeRequest` makes of the store, once that is committed.
async function transact(mode, makeRequest) {
  opening ??= openDatabase();
  const transaction = (await opening).transaction(STORE, mode, { durability: "relaxed" });
  const request = makeRequest(transaction.objectStore(STORE));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

function openDatabase() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open("rtau-recordings", 1);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE);
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
