// Plays a video on the table's clock, which counts from the first picture.
//
// A browser's clock counts from the start of the sound or of the file, and browsers differ in that. So the player asks
// the browser itself for the time of the first picture. Where the browser has no picture, the player keeps the time.

const NUDGE = 0.001; // seconds into a frame, or rounding may show the one before

export class Player {
  held = false; // the user has hold of the slider
  #video;
  #film;
  #changed;
  #lead = null; // the browser's time for the first picture
  #playable = true;
  #position = 0;
  #playing = true;
  #animation = 0;
  #firstPicture;

  constructor(video, file, film, changed, unplayable) {
    [this.#video, this.#film, this.#changed] = [video, film, changed];
    const giveUp = () => {
      if (this.#playable) unplayable();
      this.#playable = false;
      this.#drive();
    };
    const onloadedmetadata = () => video.videoWidth || giveUp();
    Object.assign(video, { onerror: giveUp, onloadedmetadata, src: URL.createObjectURL(file) });
    this.#firstPicture = video.requestVideoFrameCallback((_, { mediaTime }) => {
      this.#lead = mediaTime;
      this.position = this.#position;
    });
  }

  // The length that the browser believes.
  get stated() {
    const length = this.#video.duration - this.#lead;
    return this.#playable && Number.isFinite(length) ? length : 0;
  }

  get hasPicture() {
    return this.#playable && !(this.#position + this.#lead > this.#video.duration + NUDGE);
  }

  get position() {
    return this.#position;
  }

  set position(time) {
    this.#position = Math.max(Math.min(time, this.#film.end), 0);
    if (this.#playable && this.#lead !== null) this.#video.currentTime = this.#lead + this.#position + NUDGE;
    this.#drive();
  }

  get playing() {
    return this.#playing;
  }

  set playing(wanted) {
    this.#playing = wanted;
    if (wanted && this.#position >= this.#film.end - NUDGE) this.position = 0;
    else this.position = this.#position; // so that the picture stops on the frame whose readings are shown
  }

  hold(held) {
    if (held === this.held) return;
    this.held = held;
    this.position = this.#position;
  }

  close() {
    const video = this.#video;
    cancelAnimationFrame(this.#animation);
    video.cancelVideoFrameCallback(this.#firstPicture);
    URL.revokeObjectURL(video.src);
    Object.assign(video, { onerror: null, onloadedmetadata: null }).removeAttribute("src");
    video.load();
  }

  #drive() {
    const running = this.#playing && !this.held && !(this.#playable && this.#lead === null);
    cancelAnimationFrame(this.#animation);
    if (running && this.hasPicture && !this.#video.ended) this.#video.play().catch(() => {}); // a pause may overtake it
    else this.#video.pause();
    if (running) this.#animate(performance.now());
    this.#changed();
  }

  #animate(before) {
    this.#animation = requestAnimationFrame((now) => {
      const [video, film] = [this.#video, this.#film];
      const shown = Math.max(video.currentTime - this.#lead, this.#position);
      const time = this.hasPicture && !video.ended ? shown : Math.max(this.#position + (now - before) / 1000, shown || 0);
      this.#position = Math.min(time, film.end);
      if (time >= film.end && !film.ready) this.playing = false;
      else this.#animate(now);
      this.#changed();
    });
  }
}
