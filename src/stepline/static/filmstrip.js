import { element } from "./dom.js";

const HEIGHT_PX = 36;
const MAX_KEPT_FRAMES = 300;
const MAX_RETRIES = 3;

/**
 * Frames of the video along the lanes. Only those in view are taken, one at a time and from a player of its own,
 * so the work depends on the window's width and not on the video's length.
 */
export class Filmstrip {
  track = element("div", "strip-track");
  row = element("div", "strip filmstrip", element("span", "strip-label"), this.track);
  #scale;
  #video = Object.assign(element("video"), { muted: true, preload: "metadata", playsInline: true });
  // By their time, those that were shown longest ago first.
  #frames = new Map();
  #missing = [];
  #taking = null;
  #retryCount = 0;

  constructor(player, scale) {
    this.#scale = scale;
    this.row.ariaHidden = true;
    player.addEventListener("source", () => {
      [this.#frames, this.#taking, this.#video.src] = [new Map(), null, player.video.src];
      this.track.replaceChildren();
    });
    this.#video.addEventListener("loadedmetadata", () => this.draw());
    this.#video.addEventListener("seeked", () => this.#take());
  }

  draw() {
    const { videoWidth, videoHeight } = this.#video;
    if (!videoWidth) return;
    const { shown, visible, pxPerSecond } = this.#scale;
    const tileSeconds = (HEIGHT_PX * videoWidth) / videoHeight / pxPerSecond;
    // Times are rounded to a power of two, so that a small zoom finds many of its frames taken already.
    const grid = 2 ** Math.floor(Math.log2(tileSeconds / 2));
    const tiles = new Map();
    for (let index = Math.floor((visible.from - shown.from) / tileSeconds); shown.from + index * tileSeconds < visible.to; index++) {
      const start = shown.from + index * tileSeconds;
      const seconds = grid * Math.round((start + Math.min(start + tileSeconds, shown.to)) / 2 / grid);
      tiles.set(seconds, this.#scale.place(this.#frameAt(seconds), { start, end: start + tileSeconds }));
    }
    this.track.replaceChildren(...tiles.values());
    this.#missing = [...tiles].filter(([, frame]) => !frame.matches(".taken"));
    this.#seekNext();
  }

  #frameAt(seconds) {
    const frame = this.#frames.get(seconds) ?? Object.assign(element("canvas"), { width: 1, height: 1 });
    this.#frames.delete(seconds);
    this.#frames.set(seconds, frame);
    if (this.#frames.size > MAX_KEPT_FRAMES) this.#frames.delete(this.#frames.keys().next().value);
    return frame;
  }

  #seekNext() {
    if (this.#taking || !this.#missing.length) return;
    [this.#video.currentTime, this.#taking] = this.#missing.shift();
  }

  #take() {
    const [frame, { videoWidth, videoHeight }] = [this.#taking, this.#video];
    if (!frame) return;
    frame.height = HEIGHT_PX * devicePixelRatio;
    frame.width = (frame.height * videoWidth) / videoHeight;
    const pen = Object.assign(frame.getContext("2d", { willReadFrequently: true }), { imageSmoothingQuality: "medium" });
    pen.drawImage(this.#video, 0, 0, frame.width, frame.height);
    // If the player has no picture yet, nothing is drawn. It is then asked for the same time again.
    if (!pen.getImageData(0, 0, 1, 1).data[3] && this.#retryCount++ < MAX_RETRIES) {
      this.#video.currentTime += 0;
      return;
    }
    this.#retryCount = 0;
    frame.className = "taken";
    this.#missing = this.#missing.filter(([, other]) => other !== frame);
    this.#taking = null;
    this.#seekNext();
  }
}
