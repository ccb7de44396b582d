// Pictures from the browser's camera.

const WANTED = { video: { width: 960, height: 540, facingMode: "user" } };
const LONGEST_SIDE_PX = 960;
const JPEG_QUALITY = 0.9;
const THUMBNAIL_PX = 16;
const USUAL_FPS = 30; // for a camera that states no rate

const MESSAGE_BY_ERROR_NAME = {
  NotAllowedError:
    "The camera was refused. Allow it for this page, in the address bar and in your system's privacy settings, " +
    "then press Start camera.",
  NotFoundError: "No camera was found. Plug one in and press Start camera, or open a video.",
};
const BUSY = "The camera could not be started. Close other programs that use it, then press Start camera.";
const INSECURE = "Browsers offer the camera only to pages on localhost. Open the dashboard there, or open a video.";

/**
 * @typedef {object} CameraPicture
 * @property {VideoFrame | HTMLVideoElement} image A `VideoFrame` must be closed, or the camera runs out of buffers.
 * @property {number} width In pixels.
 * @property {number} height
 * @property {number} timeMs On the camera's clock.
 * @property {number} count Of the camera's pictures so far.
 */

/** An open camera. It holds only its newest picture. */
export class CameraCapture {
  /** `performance.now()` when the last picture came. */
  lastPictureMs = performance.now();
  #video;
  #stream;
  #onPicture = null;
  /** @type {?CameraPicture} */
  #newest = null;
  #firstTaken = null; // {timeMs, count}
  #isClosed = false;
  #ticker = null;
  #canvas = document.createElement("canvas");

  /**
   * Ask for the camera, and wait for the user's answer.
   * @param {HTMLVideoElement} video Where its picture is to be shown.
   * @returns {Promise<CameraCapture>}
   * @throws {Error} Its message says what to do.
   */
  static async open(video) {
    if (!navigator.mediaDevices) throw new Error(INSECURE);
    try {
      return new CameraCapture(video, await navigator.mediaDevices.getUserMedia(WANTED));
    } catch (error) {
      throw new Error(MESSAGE_BY_ERROR_NAME[error.name] ?? BUSY);
    }
  }

  constructor(video, stream) {
    this.#video = video;
    this.#stream = stream;
    this.track = stream.getVideoTracks()[0];
  }

  /** Whether a picture has come since the last was taken. */
  get hasPicture() {
    return this.#newest !== null;
  }

  /** Show the camera, and call `onPicture` whenever there is a new picture. */
  start(onPicture) {
    this.#onPicture = onPicture;
    this.lastPictureMs = performance.now();
    this.#video.srcObject = this.#stream;
    // Not autoplay, which a browser pauses when the picture is scrolled out of view.
    this.#video.play().catch(() => {}); // the next session may overtake it
    if (window.MediaStreamTrackProcessor) {
      this.#followTrack();
    } else {
      this.#followVideo();
    }
  }

  /**
   * Take the newest picture.
   * @returns {{jpeg: Uint8Array, time: number, number: number}} Its seconds since the first that was taken, and its
   *     number among the camera's pictures, in which that first one is 1.
   */
  takePicture() {
    const picture = this.#newest;
    this.#newest = null;
    this.#firstTaken ??= { timeMs: picture.timeMs, count: picture.count };
    const jpeg = this.#encode(picture);
    picture.image.close?.();
    return {
      jpeg,
      time: Math.max(picture.timeMs - this.#firstTaken.timeMs, 0) / 1000,
      number: picture.count - this.#firstTaken.count + 1,
    };
  }

  close() {
    this.#isClosed = true;
    this.#ticker?.terminate();
    this.#replaceNewest(null);
    for (const track of this.#stream.getTracks()) track.stop();
    if (this.#video.srcObject === this.#stream) this.#video.srcObject = null;
  }

  #offer(picture) {
    this.#replaceNewest(picture);
    this.lastPictureMs = performance.now();
    this.#onPicture();
  }

  #replaceNewest(picture) {
    this.#newest?.image.close?.();
    this.#newest = picture;
  }

  // Read the track itself, whose frames keep coming in a hidden tab. It ends once the track is stopped.
  async #followTrack() {
    const reader = new MediaStreamTrackProcessor({ track: this.track }).readable.getReader();
    for (let count = 1; ; count++) {
      const { value: image, done } = await reader.read();
      if (done) return;
      if (this.#isClosed) {
        image.close();
        continue;
      }
      const timeMs = image.timestamp / 1000;
      this.#offer({ image, width: image.displayWidth, height: image.displayHeight, timeMs, count });
    }
  }

  // Where a browser cannot do that, a shown tab is told of each frame, and a hidden one must look for them.
  #followVideo() {
    const video = this.#video;
    let timeMs = 0;
    let count = 0;
    const offerVideo = (nowMs, presentedFrames = 0) => {
      timeMs = Math.max(timeMs, nowMs);
      count = Math.max(count + 1, presentedFrames);
      this.#offer({ image: video, width: video.videoWidth, height: video.videoHeight, timeMs, count });
    };
    this.#followWhileShown(offerVideo);
    this.#followWhileHidden(offerVideo);
  }

  #followWhileShown(offerVideo) {
    this.#video.requestVideoFrameCallback((_, { captureTime, presentationTime, presentedFrames }) => {
      if (this.#isClosed) return;
      this.#followWhileShown(offerVideo);
      if (!document.hidden) offerVideo(captureTime ?? presentationTime, presentedFrames);
    });
  }

  #followWhileHidden(offerVideo) {
    let lastThumbnail = "";
    this.#ticker = new Worker(new URL("ticker.js", import.meta.url));
    this.#ticker.onmessage = () => {
      const shouldLook = !this.#isClosed && document.hidden && this.#video.videoWidth > 0;
      if (!shouldLook) return;
      const thumbnail = this.#thumbnail();
      if (thumbnail === lastThumbnail) return;
      lastThumbnail = thumbnail;
      offerVideo(performance.now());
    };
    const fps = this.track.getSettings().frameRate || USUAL_FPS;
    this.#ticker.postMessage(1000 / fps);
  }

  // A few pixels as text, by which a new picture is told from one that the browser has frozen.
  #thumbnail() {
    const context = this.#blankContext(THUMBNAIL_PX, THUMBNAIL_PX);
    context.imageSmoothingEnabled = false;
    context.drawImage(this.#video, 0, 0, THUMBNAIL_PX, THUMBNAIL_PX);
    return context.getImageData(0, 0, THUMBNAIL_PX, THUMBNAIL_PX).data.join();
  }

  #encode(picture) {
    const scale = Math.min(1, LONGEST_SIDE_PX / Math.max(picture.width, picture.height));
    const width = Math.round(picture.width * scale);
    const height = Math.round(picture.height * scale);
    this.#blankContext(width, height).drawImage(picture.image, 0, 0, width, height);
    // Not toBlob, which waits for an idle moment, and on a busy machine takes up to a second.
    return bytesOfDataUrl(this.#canvas.toDataURL("image/jpeg", JPEG_QUALITY));
  }

  #blankContext(width, height) {
    this.#canvas.width = width;
    this.#canvas.height = height;
    return this.#canvas.getContext("2d", { willReadFrequently: true });
  }
}

function bytesOfDataUrl(url) {
  const text = atob(url.split(",")[1]);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}
