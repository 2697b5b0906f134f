import { clock, parseClock } from "./dom.js";
import { withEdge } from "./span-edits.js";
import { spanNamed } from "./span-names.js";

/**
 * What has been typed and is not saved yet. Dispatches "change".
 *
 * A draft records the place where typing began: the step's `key`, the `field` ("text", "start" or "end"),
 * and either the earlier text (`was`) or the `spanName`. `typed` is the new value. `isStuck` is set after
 * a failed save or a reload. Drafts are kept in sessionStorage, so they also survive a server restart.
 */
export class Drafts extends EventTarget {
  all = [];
  #session;

  constructor(session) {
    super();
    this.#session = session;
    session.addEventListener("take", () => this.#keepUp());
  }

  /** Restores the drafts from before the page was reloaded. */
  restore() {
    this.all = JSON.parse(sessionStorage.getItem(this.#storageKey) ?? "[]").map((draft) => ({ ...draft, isStuck: true }));
    this.#keepUp();
  }

  /** The step or span that a place refers to, unless it was removed or changed elsewhere. */
  holderOf({ key, field, spanName }) {
    const step = this.#session.stepWith(key);
    return step && field !== "text" ? spanNamed(step.spans, spanName) : step;
  }

  at(place) {
    const isSameHolder = (draft) => draft.spanName === place.spanName || (this.holderOf(draft) ?? {}) === this.holderOf(place);
    return this.all.find((draft) => draft.key === place.key && draft.field === place.field && isSameHolder(draft));
  }

  /** Whether the step's text was changed elsewhere after typing began. */
  isContested(draft) {
    return draft.field === "text" && (this.holderOf(draft)?.text ?? "") !== draft.was;
  }

  type(place, typed) {
    if (!this.at(place)) this.all.push({ ...place });
    this.at(place).typed = typed;
    this.#changed();
  }

  discard(draft) {
    this.all = this.all.filter((other) => other !== draft);
    this.#changed();
  }

  async save(draft, { replaces = false } = {}) {
    const { typed } = draft;
    if (replaces) draft.was = this.holderOf(draft).text ?? "";
    const make = (step) => (draft.field === "text" ? this.#renaming(draft, typed, step) : this.#timing(draft, typed, step));
    const error = await this.#session.editStep(draft.key, make, { isTyped: true });
    if (!error && draft.typed === typed) return this.discard(draft);
    // Typing may have gone on meanwhile.
    if (!error) draft.was = this.holderOf(draft)?.text ?? "";
    draft.isStuck = Boolean(error);
    this.#changed();
  }

  #renaming(draft, typed, step) {
    if (typed.trim() === (step.text ?? "")) return null;
    if (this.isContested(draft)) {
      throw new Error(`The name of step ${step.number} was changed elsewhere to “${step.text ?? ""}”, so yours was not saved.`);
    }
    return { do: "rename", text: typed };
  }

  #timing(draft, typed, step) {
    const [span, seconds, { duration }] = [this.holderOf(draft), parseClock(typed), this.#session.timeline];
    if (!span) throw new Error(`The times of step ${step.number} were changed elsewhere, so yours was not saved.`);
    if (typed === clock(span[draft.field], 2)) return null;
    if (Number.isNaN(seconds)) throw new Error("Type a time as 83.5 or 1:23.5.");
    if (draft.field === "start" && seconds >= duration) throw new Error(`The video ends at ${clock(duration, 2)}.`);
    if (draft.field === "end" && !seconds) throw new Error("A span cannot end at the video's start.");
    return { do: "spans", spans: withEdge(step.spans, span, draft.field, seconds) };
  }

  #keepUp() {
    if (!this.all.length) return;
    // The save may have gone through, and only its answer was lost.
    this.all = this.all.filter((draft) => !(draft.isStuck && this.#isInEffect(draft)));
    // Only a span's first name, which is made of its times, is still valid after a reload.
    for (const draft of this.all) draft.spanName = this.holderOf(draft)?.names?.[0] ?? draft.spanName;
    this.#changed();
  }

  #isInEffect({ key, field, typed }) {
    const step = this.#session.stepWith(key);
    if (!step) return false;
    return field === "text" ? (step.text ?? "") === typed.trim() : step.spans.some((span) => span[field] === parseClock(typed));
  }

  get #storageKey() {
    // Another timeline may be opened on this port later.
    return `drafts ${this.#session.timeline.id}`;
  }

  #changed() {
    sessionStorage.setItem(this.#storageKey, JSON.stringify(this.all));
    this.dispatchEvent(new Event("change"));
  }
}
