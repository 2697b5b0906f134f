// A player may round a jump down into the last frame of the step before.
const NUDGE_SECONDS = 0.001;
const SEAMLESS_SECONDS = 0.05;

/** Whether a video at the end of one stretch is at the start of the next, so that a seek would only make it stutter. */
export function runsOnInto(video, stretch, next) {
  return Math.abs(next.start - stretch.end) <= SEAMLESS_SECONDS && next.start <= video.currentTime && video.currentTime < next.end && !video.ended;
}

/**
 * Keeps a video that has the browser's own controls to one stretch of time, from `start` to `end`. Dispatches:
 * - "end" at the stretch's end, where it pauses unless a listener gives it another stretch;
 * - "resume" when a person starts it again from there;
 * - "leave" when a person seeks outside the stretch, after which it plays freely.
 */
export class StretchPlayer extends EventTarget {
  #stretch = null;
  #isOver = false;

  constructor(video) {
    super();
    this.video = video;
    video.addEventListener("play", () => {
      if (this.#isOver) this.dispatchEvent(new Event("resume"));
      this.#watch();
    });
    video.addEventListener("seeking", () => this.#followSeek());
    // A hidden tab gets no animation frames.
    for (const name of ["timeupdate", "ended"]) video.addEventListener(name, () => this.#stopAtEnd());
  }

  /** Goes to the stretch's start. */
  cue(url, stretch) {
    if (this.video.getAttribute("src") !== url) this.video.src = url;
    this.video.currentTime = stretch.start + NUDGE_SECONDS;
    this.hold(stretch);
  }

  /** Takes a stretch that the video is in already. */
  hold(stretch) {
    this.#stretch = stretch;
    this.#isOver = false;
  }

  play() {
    // A video that cannot play is explained by its error event.
    this.video.play().catch(() => {});
  }

  // timeupdate comes only four times a second, which is late for a short step.
  #watch() {
    this.#stopAtEnd();
    if (!this.video.paused) requestAnimationFrame(() => this.#watch());
  }

  #stopAtEnd() {
    const { video } = this;
    if (!this.#stretch || this.#isOver || !video.readyState || video.seeking) return;
    if (video.currentTime < this.#stretch.end && !video.ended) return;
    this.#isOver = true;
    this.dispatchEvent(new Event("end"));
    if (this.#isOver) video.pause();
  }

  #followSeek() {
    const { currentTime, paused } = this.video;
    // A browser rewinds a video that is started at the end of its file. That is no person's seek.
    if (this.#isOver && !paused) return;
    const stretch = this.#stretch;
    const isInside = stretch && stretch.start <= currentTime && currentTime < stretch.end + 2 * NUDGE_SECONDS;
    this.hold(isInside ? stretch : null);
    if (!isInside) this.dispatchEvent(new Event("leave"));
  }
}
