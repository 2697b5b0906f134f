import { $, clamp } from "./dom.js";

/** Where times lie on the screen, in the editor's lanes as they are zoomed and scrolled now. */
export class LaneScale {
  #session;

  constructor(session) {
    this.#session = session;
  }

  /** The stretch of the video that the lanes hold, in seconds. */
  get shown() {
    const [from, to] = this.#session.timeline.shown;
    return { from, to, length: to - from };
  }

  /** The part of `shown` that is not scrolled away. */
  get visible() {
    const { left, right } = $("#lanes-scroller").getBoundingClientRect();
    return { from: this.secondsAt({ clientX: left }), to: this.secondsAt({ clientX: right }) };
  }

  get pxPerSecond() {
    return this.#track.width / this.shown.length;
  }

  pxAt(seconds) {
    return this.#track.left + (seconds - this.shown.from) * this.pxPerSecond;
  }

  secondsAt({ clientX }) {
    const { left, width } = this.#track;
    return this.shown.from + this.shown.length * clamp((clientX - left) / width, 0, 1);
  }

  /** Lays an element of a track over these times, and returns it. */
  place(made, { start, end }) {
    const { from, length } = this.shown;
    Object.assign(made.style, { left: `${(100 * (start - from)) / length}%`, width: `${(100 * (end - start)) / length}%` });
    return made;
  }

  get #track() {
    return $("#lanes .ruler .lane-track").getBoundingClientRect();
  }
}
