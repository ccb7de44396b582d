// The newest picture from the browser's camera.

const LONGEST_SIDE = 960; // pixels
const JPEG_QUALITY = 0.9;
const TROUBLES = {
  NotAllowedError: "The camera was refused. Allow it for this page, in the address bar and in your system's privacy settings, then press Start camera.",
  NotFoundError: "No camera was found. Plug one in and press Start camera, or open a video.",
};
const BUSY = "The camera could not be started. Close other programs that use it, then press Start camera.";
const INSECURE = "Browsers offer the camera only to pages on localhost. Open the dashboard there, or open a video.";

export class Capture {
  seen = performance.now(); // when the last picture came
  #video;
  #stream;
  #newest = null; // {picture, width, height, time in ms, count}
  #first = null;
  #closed = false;
  #ticker = null;
  #canvas = document.createElement("canvas");

  // Waits for the user's answer. An error's message says what to do.
  static async open(video) {
    try {
      const wanted = { video: { width: 960, height: 540, facingMode: "user" } };
      return new Capture(video, await navigator.mediaDevices.getUserMedia(wanted));
    } catch (error) {
      throw new Error(navigator.mediaDevices ? (TROUBLES[error.name] ?? BUSY) : INSECURE);
    }
  }

  constructor(video, stream) {
    this.#video = video;
    this.#stream = stream;
    [this.track] = stream.getVideoTracks();
  }

  get ready() {
    return this.#newest !== null;
  }

  // Not autoplay, which a browser pauses when the picture is scrolled out of view.
  start(arrived) {
    this.seen = performance.now();
    this.#video.srcObject = this.#stream;
    this.#video.play().catch(() => {}); // the next source may overtake it
    const offer = (shot) => {
      this.#newest?.picture.close?.();
      [this.#newest, this.seen] = [shot, performance.now()];
      arrived();
    };
    if (window.MediaStreamTrackProcessor) this.#followTrack(offer);
    else this.#followVideo(offer);
  }

  // Not toBlob, which waits for an idle moment, and on a busy machine takes up to a second.
  take() {
    const { picture, time, count, ...size } = this.#newest;
    this.#newest = null;
    this.#first ??= { time, count };
    const scale = Math.min(1, LONGEST_SIDE / Math.max(size.width, size.height));
    const [width, height] = [size.width, size.height].map((length) => Math.round(length * scale));
    Object.assign(this.#canvas, { width, height });
    this.#canvas.getContext("2d", { willReadFrequently: true }).drawImage(picture, 0, 0, width, height);
    picture.close?.();
    const text = atob(this.#canvas.toDataURL("image/jpeg", JPEG_QUALITY).split(",")[1]);
    const jpeg = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) jpeg[at] = text.charCodeAt(at);
    return { jpeg, time: Math.max(time - this.#first.time, 0) / 1000, number: count - this.#first.count + 1 };
  }

  close() {
    this.#closed = true;
    this.#ticker?.terminate();
    this.#newest?.picture.close?.();
    this.#newest = null;
    this.#stream.getTracks().forEach((track) => track.stop());
    if (this.#video.srcObject === this.#stream) this.#video.srcObject = null;
  }

  // These frames keep coming in a hidden tab.
  async #followTrack(offer) {
    const reader = new MediaStreamTrackProcessor({ track: this.track }).readable.getReader();
    for (let count = 1; ; count++) {
      const { value: picture } = await reader.read();
      if (!picture || this.#closed) return picture?.close();
      offer({ picture, width: picture.displayWidth, height: picture.displayHeight, time: picture.timestamp / 1000, count });
    }
  }

  // Without that, a shown tab is told of each frame, and a hidden one must look for them.
  #followVideo(offer) {
    const video = this.#video;
    let [time, count, glimpse] = [0, 0, ""];
    const see = (now, presented = 0) => {
      [time, count] = [Math.max(time, now), Math.max(count + 1, presented)];
      offer({ picture: video, width: video.videoWidth, height: video.videoHeight, time, count });
    };
    const listen = () =>
      video.requestVideoFrameCallback((_, { captureTime, presentationTime, presentedFrames }) => {
        if (this.#closed) return;
        listen();
        if (!document.hidden) see(captureTime ?? presentationTime, presentedFrames);
      });
    listen();
    this.#ticker = new Worker(new URL("ticker.js", import.meta.url));
    this.#ticker.onmessage = () => {
      if (this.#closed || !document.hidden || !video.videoWidth) return;
      if (glimpse !== (glimpse = this.#glimpse())) see(performance.now());
    };
    this.#ticker.postMessage(1000 / (this.track.getSettings().frameRate || 30));
  }

  // A few pixels, by which a new picture is told from one that the browser has frozen.
  #glimpse() {
    const pen = Object.assign(this.#canvas, { width: 16, height: 16 }).getContext("2d", { willReadFrequently: true });
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.#video, 0, 0, 16, 16);
    return pen.getImageData(0, 0, 16, 16).data.join();
  }
}
