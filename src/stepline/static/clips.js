import { element, words } from "./dom.js";
import { StretchPlayer } from "./stretch-player.js";

/** A video that plays one stretch at a time, above a caption. Its own play button repeats a stretch that is over. */
export class Screen {
  video = Object.assign(element("video"), { controls: true, muted: true, playsInline: true, preload: "metadata" });
  #player = new StretchPlayer(this.video);
  #caption = element("figcaption");
  #note = Object.assign(element("p", "no-video", "This browser cannot play the video: it has moved, or its format is not supported."), { hidden: true });
  figure = element("figure", "", this.video, this.#note, this.#caption);
  #repeat = () => {};
  #finish = () => {};

  /** `onLeave` is called when a person seeks outside the stretch. */
  constructor(onLeave) {
    this.video.addEventListener("error", () => this.#showPlayable(false));
    this.#player.addEventListener("end", () => this.#finish());
    this.#player.addEventListener("resume", () => this.#repeat());
    this.#player.addEventListener("leave", () => {
      this.#caption.querySelector("b")?.remove();
      onLeave();
    });
  }

  /** Resolves at the stretch's end. If another is played first, or it cannot be played, it never does. */
  play(url, stretch, name, finding) {
    this.#caption.replaceChildren(words("", name), element("b", "", finding));
    if (this.video.getAttribute("src") !== url) this.#showPlayable(Boolean(url));
    this.#repeat = () => this.#player.cue(url, stretch);
    this.#repeat();
    this.#player.play();
    return new Promise((resolve) => (this.#finish = resolve));
  }

  #showPlayable(isPlayable) {
    this.video.hidden = !isPlayable;
    this.#note.hidden = isPlayable;
  }
}
