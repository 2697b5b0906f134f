import { element } from "./dom.js";
import { describeSpan, drawLanes } from "./lanes.js";

const HINT = "A first timeline, from a few frames. It is being refined, so the times will change.";

/** The rough timeline that a long video has while its job still runs. */
export class JobPreview {
  #shown;

  constructor() {
    this.lanes = element("div", "lanes");
    this.caption = element("p", "caption");
    this.caption.dir = "auto";
    this.element = element("div", "preview", element("p", "hint", HINT), this.lanes, this.caption);
    this.element.hidden = true;
  }

  show(preview) {
    this.element.hidden = !preview;
    // The ruler depends on the width, which is zero until the job is in the page.
    const width = this.lanes.clientWidth;
    const wanted = JSON.stringify([preview, width]);
    if (!width || wanted === this.#shown) return;
    this.#shown = wanted;
    this.caption.textContent = "";
    drawLanes(this.lanes, { shown: [0, preview.duration], steps: preview.steps }, (_, step, span) => this.#name(step, span));
  }

  #name(step, span) {
    if (span) this.caption.textContent = describeSpan(step, span);
  }
}
