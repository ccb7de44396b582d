// Plays a video on the table's clock, which counts from the first picture.
//
// A browser's clock counts from the start of the sound or of the file, and browsers differ in that. So the player asks
// the browser itself for the time of the first picture. Where the browser has no picture, the player keeps the time.

const NUDGE_S = 0.001; // into a frame, or rounding may show the one before

/** The play head of a video session. It starts playing at once. All times are in seconds. */
export class VideoPlayer {
  #video;
  #session;
  #onChange;
  #onUnplayable;
  #firstPictureTime = null; // on the browser's clock, once it is known
  #isPlayable = true;
  #position = 0;
  #isPlaying = true;
  #isHeld = false; // the user has hold of the slider
  #animationRequest = 0;
  #firstPictureRequest;

  /**
   * @param {HTMLVideoElement} video
   * @param {File} file
   * @param {object} options
   * @param {{endTime: number, isReading: boolean}} options.session Says how far there is to play.
   * @param {() => void} options.onChange Called when it has moved, started or stopped.
   * @param {() => void} options.onUnplayable Called once, if the browser cannot show the video.
   */
  constructor(video, file, { session, onChange, onUnplayable }) {
    this.#video = video;
    this.#session = session;
    this.#onChange = onChange;
    this.#onUnplayable = onUnplayable;
    video.onerror = () => this.#giveUpPicture();
    video.onloadedmetadata = () => {
      if (video.videoWidth === 0) this.#giveUpPicture();
    };
    video.src = URL.createObjectURL(file);
    this.#firstPictureRequest = video.requestVideoFrameCallback((_, { mediaTime }) => {
      this.#firstPictureTime = mediaTime;
      this.seek(this.#position);
    });
  }

  get position() {
    return this.#position;
  }

  get isPlaying() {
    return this.#isPlaying;
  }

  /** The length that the browser believes, or 0. */
  get statedDuration() {
    const duration = this.#video.duration - this.#lead;
    return this.#isPlayable && Number.isFinite(duration) ? duration : 0;
  }

  /** Whether the browser has a picture for this position. */
  get hasPicture() {
    const isPastItsEnd = this.#position + this.#lead > this.#video.duration + NUDGE_S;
    return this.#isPlayable && !isPastItsEnd;
  }

  seek(time) {
    this.#position = Math.max(Math.min(time, this.#session.endTime), 0);
    if (this.#isPlayable && this.#firstPictureTime !== null) {
      this.#video.currentTime = this.#lead + this.#position + NUDGE_S;
    }
    this.#drive();
  }

  /** Play on, or from the start if it is at the end. */
  play() {
    const isAtEnd = this.#position >= this.#session.endTime - NUDGE_S;
    this.#isPlaying = true;
    this.seek(isAtEnd ? 0 : this.#position);
  }

  pause() {
    this.#isPlaying = false;
    this.seek(this.#position); // so that the picture stops on the frame whose readings are shown
  }

  /** Stand still while the user has hold of the slider. */
  setHeld(isHeld) {
    if (isHeld === this.#isHeld) return;
    this.#isHeld = isHeld;
    this.seek(this.#position);
  }

  close() {
    const video = this.#video;
    cancelAnimationFrame(this.#animationRequest);
    video.cancelVideoFrameCallback(this.#firstPictureRequest);
    URL.revokeObjectURL(video.src);
    video.onerror = null;
    video.onloadedmetadata = null;
    video.removeAttribute("src");
    video.load();
  }

  // How far the browser's clock is ahead of ours.
  get #lead() {
    return this.#firstPictureTime ?? 0;
  }

  get #canBrowserKeepTime() {
    return this.hasPicture && !this.#video.ended;
  }

  #giveUpPicture() {
    if (this.#isPlayable) this.#onUnplayable();
    this.#isPlayable = false;
    this.#drive();
  }

  // Start or stop the browser's video and our own clock, to match the fields.
  #drive() {
    const awaitsFirstPicture = this.#isPlayable && this.#firstPictureTime === null;
    const isRunning = this.#isPlaying && !this.#isHeld && !awaitsFirstPicture;
    cancelAnimationFrame(this.#animationRequest);
    if (isRunning && this.#canBrowserKeepTime) {
      this.#video.play().catch(() => {}); // a pause may overtake it
    } else {
      this.#video.pause();
    }
    if (isRunning) this.#animate(performance.now());
    this.#onChange();
  }

  #animate(lastMs) {
    this.#animationRequest = requestAnimationFrame((nowMs) => {
      const { endTime, isReading } = this.#session;
      const time = this.#timeAfter((nowMs - lastMs) / 1000);
      this.#position = Math.min(time, endTime);
      if (time >= endTime && !isReading) {
        this.pause();
      } else {
        this.#animate(nowMs);
      }
      this.#onChange();
    });
  }

  // Where the play head is, `elapsed` seconds after it was last moved. It never goes back.
  #timeAfter(elapsed) {
    const browserTime = Math.max(this.#video.currentTime - this.#lead, this.#position);
    if (this.#canBrowserKeepTime) return browserTime;
    return Math.max(this.#position + elapsed, browserTime);
  }
}
