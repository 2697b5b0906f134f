import { element, words } from "./dom.js";

// A player may round a jump down into the last frame of the step before.
const NUDGE_SECONDS = 0.001;

/** A video that plays one stretch at a time, above a caption. */
export class Screen {
  video = Object.assign(element("video"), { controls: true, muted: true, playsInline: true, preload: "metadata" });
  #caption = element("figcaption");
  #note = Object.assign(element("p", "no-video", "This browser cannot play the video: it has moved, or its format is not supported."), { hidden: true });
  figure = element("figure", "", this.video, this.#note, this.#caption);
  #end = Infinity;
  #finish = () => {};

  constructor() {
    this.video.addEventListener("error", () => this.#showPlayable(false));
    this.video.addEventListener("ended", () => this.#finish());
    this.video.addEventListener("play", () => this.#watch());
    // A hidden tab gets no animation frames.
    this.video.addEventListener("timeupdate", () => this.#stopAtEnd());
  }

  /** Resolves at the stretch's end. If another is played first, or it cannot be played, it never does. */
  play(url, { start, end }, name, finding) {
    this.#caption.replaceChildren(words("", name), element("b", "", finding));
    if (this.video.getAttribute("src") !== url) {
      this.#showPlayable(Boolean(url));
      this.video.src = url;
    }
    this.video.currentTime = start + NUDGE_SECONDS;
    this.#end = end;
    this.video.play().catch(() => {});
    return new Promise((resolve) => (this.#finish = resolve));
  }

  #showPlayable(isPlayable) {
    this.video.hidden = !isPlayable;
    this.#note.hidden = isPlayable;
  }

  // timeupdate comes only four times a second, which is late for a short step.
  #watch() {
    this.#stopAtEnd();
    if (!this.video.paused) requestAnimationFrame(() => this.#watch());
  }

  #stopAtEnd() {
    if (this.video.seeking || this.video.currentTime < this.#end) return;
    this.#end = Infinity;
    this.video.pause();
    this.#finish();
  }
}
