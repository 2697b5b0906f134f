import { call, notify } from "./api.js";
import { $ } from "./dom.js";

/** The timeline as the server last gave it, and what is selected. It tells "change" and "select". */
export class Session extends EventTarget {
  timeline = null;
  number = 1;
  spanIndex = 0;
  pending = 0;
  failed = false;
  #queue = Promise.resolve();

  get step() {
    return this.timeline.steps[this.number - 1];
  }

  get span() {
    return this.step.spans[this.spanIndex] ?? this.step.spans[0];
  }

  select(number, spanIndex = 0) {
    if (number === this.number && spanIndex === this.spanIndex) return;
    Object.assign(this, { number, spanIndex });
    this.dispatchEvent(new Event("select"));
  }

  /** Takes in what another tab or `align` has saved. */
  refresh() {
    return this.#inTurn(async () => {
      const timeline = await call("/api/timeline");
      if (timeline.revision !== this.timeline?.revision) this.#take(timeline);
    });
  }

  /** `edit` may be a function, which then sees the result of the edits before it. */
  edit(edit) {
    return this.#inTurn(async () => {
      const made = typeof edit === "function" ? edit() : edit;
      if (!made) return;
      try {
        this.#count(1);
        this.#take(await call("/api/timeline", { revision: this.timeline.revision, edit: made }));
        this.failed = false;
        $("#notices").replaceChildren();
      } catch (error) {
        this.failed = true;
        this.#take(error.status === 409 ? await call("/api/timeline") : this.timeline);
        throw error;
      } finally {
        this.#count(-1);
      }
    });
  }

  #inTurn(work) {
    return (this.#queue = this.#queue.then(work).catch((error) => notify(error.message, "bad")));
  }

  #count(change) {
    this.pending += change;
    this.dispatchEvent(new Event("saving"));
  }

  #take(timeline) {
    this.timeline = timeline;
    this.number = Math.min(this.number, timeline.steps.length);
    this.dispatchEvent(new Event("change"));
  }
}

/** Steps that nobody has looked at and stepline is unsure of: the most helpful pin, then the least sure. */
export function stepsToCheck({ steps, suggestedPin }) {
  const rank = (step) => (step.number === suggestedPin ? -1 : (step.spans[0]?.confidence ?? 1));
  return steps
    .filter((step) => step.status !== "found" && !step.edited.includes("times"))
    .sort((one, other) => rank(one) - rank(other));
}

export const pictureUrl = (step, size) => `/steps/${step.number}/${size}?${step.picture}`;
