import { call } from "./api.js";
import { $, button, clock, element, words } from "./dom.js";

const MIN_SENTENCE_PX = 4;
const MIN_READABLE_PX = 36;

/** What is said: each sentence along the lanes, and the one at the playhead in full below the video. */
export class Transcript {
  #track = element("div", "strip-track");
  row = Object.assign(element("div", "strip transcript", element("span", "strip-label"), this.#track), { hidden: true });
  #caption = Object.assign(element("p"), { id: "said", dir: "auto", hidden: true });
  #player;
  #scale;
  #sentences = [];
  #videoStamp = null;
  #drawnView = null;
  #buttons = new Map();
  #current;

  constructor({ session, player }, scale) {
    [this.#player, this.#scale] = [player, scale];
    $("#player .screen").after(this.#caption);
    session.addEventListener("change", () => this.#load(session.timeline.videoStamp));
    player.addEventListener("time", () => this.sentenceAt(player.seconds) === this.#current || this.#showCurrent());
  }

  sentenceAt(seconds) {
    return this.#sentences.findLast(({ start, end }) => start <= seconds && seconds < end);
  }

  /** Only the sentences in view, and of those that are too close to tell apart only the first. */
  draw() {
    const { shown, visible, pxPerSecond } = this.#scale;
    const view = JSON.stringify([shown, visible, pxPerSecond]);
    if (view === this.#drawnView) return;
    [this.#drawnView, this.#buttons] = [view, new Map()];
    let freeFrom = -Infinity;
    for (const sentence of this.#sentences) {
      const { start, end, text } = sentence;
      if (end <= visible.from || start >= visible.to || start < freeFrom) continue;
      freeFrom = start + MIN_SENTENCE_PX / pxPerSecond;
      const label = (end - start) * pxPerSecond < MIN_READABLE_PX ? "" : words("", text);
      const made = button("sentence", `${clock(start)} ${text}`, () => this.#player.seek(start), label);
      // There may be hundreds, and Tab must still reach the bars.
      made.tabIndex = -1;
      this.#buttons.set(sentence, this.#scale.place(made, sentence));
    }
    this.#track.replaceChildren(...this.#buttons.values());
    this.#showCurrent();
  }

  async #load(videoStamp) {
    if (videoStamp === this.#videoStamp) return;
    this.#videoStamp = videoStamp;
    const sentences = await call("api/transcript").catch(() => []);
    if (videoStamp !== this.#videoStamp) return;
    [this.#sentences, this.#drawnView] = [sentences, null];
    this.row.hidden = this.#caption.hidden = !sentences.length;
    this.draw();
  }

  #showCurrent() {
    this.#buttons.get(this.#current)?.classList.remove("current");
    this.#current = this.sentenceAt(this.#player.seconds);
    this.#buttons.get(this.#current)?.classList.add("current");
    this.#caption.textContent = this.#caption.title = this.#current?.text ?? "";
  }
}
