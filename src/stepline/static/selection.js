import { newSpanName, spanNamed } from "./span-names.js";

/**
 * The step and span on show, and those that the person last chose. The two differ when playback
 * has moved on. It tells "select".
 */
export class Selection extends EventTarget {
  #session;
  // Each has a step's `key`, and `spanNames` of which the first may be of a span that is still to be saved.
  #shown = { key: null, spanNames: [] };
  #chosen = null;
  #number = 1;

  constructor(session) {
    super();
    this.#session = session;
    session.addEventListener("take", () => this.#keepToSteps());
    session.addEventListener("saving", () => session.pending || this.#keepToSpans());
  }

  get step() {
    return this.#session.stepWith(this.#shown.key);
  }

  get span() {
    return this.#spanOf(this.#shown);
  }

  /** The step that the person chose, if another is on show. */
  get stepLeftBehind() {
    return this.#chosen && this.#chosen.key !== this.#shown.key ? this.#session.stepWith(this.#chosen.key) : null;
  }

  /** Without a span's name, a step that is selected already keeps its span. */
  choose(key, spanName) {
    if (!this.#session.stepWith(key)) return;
    const earlier = [this.#chosen, this.#shown].find((place) => place?.key === key);
    this.#show((this.#chosen = { key, spanNames: spanName ? [spanName] : (earlier?.spanNames ?? []) }));
  }

  /** For playback, which leaves the person's choice as it is. */
  follow(step, span) {
    if (step === this.step && span === this.span) return;
    const place = { key: step.key, spanNames: [span.names[0]] };
    if (this.#chosen?.key === step.key) this.#chosen = place;
    this.#show(place);
  }

  /** The `key` and `spanName` for an edit of what is on show. An earlier choice is over then. */
  aim() {
    if (this.stepLeftBehind) this.forgetChoice();
    return { key: this.#shown.key, spanName: this.#shown.spanNames[0] ?? this.span?.names[0] };
  }

  /** Likewise for an edit that brings the chosen step to the playhead. It comes on show again. */
  aimAtChosen() {
    this.#show((this.#chosen ??= this.#shown));
    return this.aim();
  }

  forgetChoice() {
    this.#chosen = null;
    this.#show(this.#shown);
  }

  /** Selects the span that an edit is about to make, so that the next key means that one. Returns its name. */
  expectSpan() {
    this.#shown.spanNames = [newSpanName(), ...this.#shown.spanNames];
    return this.#shown.spanNames[0];
  }

  #spanOf({ key, spanNames }) {
    const { spans } = this.#session.stepWith(key);
    return spanNames.map((name) => spanNamed(spans, name)).find(Boolean) ?? spans[0];
  }

  #show(place) {
    this.#shown = place;
    this.#number = this.step.number;
    this.dispatchEvent(new Event("select"));
  }

  #keepToSteps() {
    const { steps } = this.#session.timeline;
    if (this.#chosen && !this.#session.stepWith(this.#chosen.key)) this.#chosen = null;
    if (!this.step) this.#shown = { key: (steps[this.#number - 1] ?? steps.at(-1)).key, spanNames: [] };
    this.#number = this.step.number;
    if (!this.#session.pending) this.#keepToSpans();
  }

  #keepToSpans() {
    for (const place of [this.#shown, this.#chosen]) {
      if (place) place.spanNames = this.#spanOf(place)?.names.slice(0, 1) ?? [];
    }
  }
}
