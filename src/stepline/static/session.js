import { call, notify } from "./api.js";
import { $ } from "./dom.js";
import { betweenGestures } from "./gestures.js";
import { nameSpans, unchangedSpans } from "./span-names.js";

// The tab's id survives a reload. It is stored only while the page is unloaded, since a duplicated tab gets a copy of the storage.
const TAB = sessionStorage.getItem("tab") ?? crypto.randomUUID();
addEventListener("pagehide", () => sessionStorage.setItem("tab", TAB));
addEventListener("pageshow", () => sessionStorage.removeItem("tab"));

const pairsOf = (spans) => spans.map(({ start, end }) => [start, end]);

/** Explains why an edit cannot be made as asked. It does not count as a failed save. */
export class Hint extends Error {}

/**
 * The timeline as the server last gave it, and the queue of edits to send there.
 * Dispatches "take" as soon as it has a new timeline, "change" when that may be drawn, and "saving" when the queue changes.
 */
export class Session extends EventTarget {
  timeline = null;
  pending = 0;
  /** The result of the last edit: "saved", "failed", or "" if there is nothing to say. */
  outcome = "";
  #queue = Promise.resolve();
  #failures = 0;
  // How often another tab or `align` has changed the timeline, and how many of these the page shows.
  #outsideChanges = 0;
  #outsideChangesShown = 0;

  stepWith(key) {
    return this.timeline.steps.find((step) => step.key === key);
  }

  /** Whether this tab has an edit to "undo" or to "redo". */
  can(command) {
    return this.timeline[`${command}Tab`] === TAB;
  }

  /** Takes in what another tab or `align` has saved, after this tab's edits. Resolves to an error, if any. */
  refresh() {
    return this.#inTurn(() => this.#fetch());
  }

  /** Shows another cycle, after this tab's edits. `choose` gives its number from the current one's. */
  showCycle(choose) {
    return this.#inTurn(() => this.#fetch(choose(this.timeline.cycle)));
  }

  /**
   * `make` gives the edit when its turn comes, so it sees the result of the edits before it.
   * The edit is refused if something has changed that the person had not seen when they asked for it.
   * An edit with `isTyped` makes that check itself, and keeps its text if it fails. Resolves to an error, if any.
   */
  edit(make, { isTyped = false } = {}) {
    const [seen, failures] = [this.#outsideChangesShown, this.#failures];
    this.#count(1);
    return this.#inTurn(async () => {
      try {
        if (!isTyped && seen !== this.#outsideChanges) {
          throw new Error("The timeline was changed elsewhere, so your last edit was not saved.");
        }
        const wasSent = await this.#send(make).catch(async (error) => {
          if (error.status !== 409) throw error;
          await this.#fetch();
          if (!isTyped) throw error;
          return this.#send(make);
        });
        // An edit that was already waiting must not hide that the one before it failed.
        if (wasSent && failures === this.#failures) {
          this.outcome = "saved";
          $("#notices").replaceChildren();
        }
      } catch (error) {
        this.#failures++;
        if (!isTyped && !(error instanceof Hint)) this.outcome = "failed";
        else if (this.outcome === "saved") this.outcome = "";
        // Redrawing puts a dragged edge back where it was.
        betweenGestures(this.#show);
        throw error;
      } finally {
        this.#count(-1);
      }
    });
  }

  /** `make` gets the step with this key, and need not give its number. */
  editStep(key, make, options) {
    return this.edit(() => {
      const step = this.stepWith(key);
      if (!step && options?.isTyped) throw new Error("That step is no longer in the timeline.");
      const edit = step && make(step);
      return edit && { ...edit, step: step.number };
    }, options);
  }

  async #send(make) {
    const edit = make();
    if (!edit) return false;
    const { cycle = this.timeline.cycle, ...fields } = edit;
    if (edit.spans) fields.spans = pairsOf(edit.spans);
    if (edit.neighbours) fields.neighbours = Object.fromEntries(edit.neighbours.map(({ number, spans }) => [number, pairsOf(spans)]));
    const timeline = await call("api/timeline", { revision: this.timeline.revision, cycle, tab: TAB, edit: fields });
    this.#take(timeline, (step, earlier) => (edit.spans && step.number === edit.step ? edit.spans : earlier));
    return true;
  }

  async #fetch(cycle = this.timeline?.cycle ?? 1) {
    const timeline = await call(inCycle("api/timeline", cycle));
    const isSame = (name) => timeline[name] === this.timeline?.[name];
    if (["revision", "cycle", "undoTab", "redoTab"].every(isSame)) return;
    // An edit that was meant for one cycle must not reach another.
    if (!isSame("revision") || !isSame("cycle")) this.#outsideChanges++;
    this.#take(timeline, (step, earlier) => unchangedSpans(step.spans, earlier));
  }

  /** `sourceSpans` gives the earlier spans whose names a step's new spans inherit. */
  #take(timeline, sourceSpans) {
    for (const step of timeline.steps) {
      nameSpans(step.spans, sourceSpans(step, (this.timeline && this.stepWith(step.key)?.spans) ?? []));
    }
    this.timeline = timeline;
    this.dispatchEvent(new Event("take"));
    betweenGestures(this.#show);
  }

  #show = () => {
    this.#outsideChangesShown = this.#outsideChanges;
    this.dispatchEvent(new Event("change"));
  };

  #inTurn(work) {
    return (this.#queue = this.#queue.then(work).catch((error) => {
      notify(error.message, error instanceof Hint ? "" : "bad");
      return error;
    }));
  }

  #count(change) {
    this.pending += change;
    this.dispatchEvent(new Event("saving"));
  }
}

/** The steps whose times are still a guess: the most helpful pin, then the least sure. */
export function stepsToCheck({ steps, suggestedPin }) {
  const rank = (step) => (step.number === suggestedPin ? -1 : (step.spans[0]?.confidence ?? 1));
  return steps.filter((step) => step.isUnchecked).sort((one, other) => rank(one) - rank(other));
}

/** The class that colours a step. A pinned one is uncertain until its edges are confirmed. */
export const lookOf = (step) => (step.edited.includes("times") ? (step.isUnchecked ? "uncertain" : "yours") : step.status);

export const inCycle = (path, cycle) => (cycle > 1 ? `${path}/${cycle}` : path);

export const pictureUrl = (step, size) => `steps/${step.number}/${size}?${step.picture}`;
