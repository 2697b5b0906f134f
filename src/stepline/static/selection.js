import { newSpanName, spanNamed } from "./span-names.js";

/**
 * The step and span that are displayed, and those that the person last chose. The two differ when playback
 * has moved on. Dispatches "select".
 */
export class Selection extends EventTarget {
  #session;
  // Each has a step's `key` and `spanNames`. The first name may belong to a span that is not saved yet.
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

  get chosenStep() {
    return this.#chosen && this.#session.stepWith(this.#chosen.key);
  }

  /** The step that the person chose, if another is displayed. */
  get stepLeftBehind() {
    return this.#chosen?.key === this.#shown.key ? null : this.chosenStep;
  }

  /** Without a span's name, a step that is selected already keeps its span. */
  choose(key, spanName) {
    if (!this.#session.stepWith(key)) return;
    const earlier = [this.#chosen, this.#shown].find((place) => place?.key === key);
    this.#show((this.#chosen = { key, spanNames: spanName ? [spanName] : (earlier?.spanNames ?? []) }));
  }

  /** Displays the step that is playing, without changing the person's choice. */
  follow(step, span) {
    if (step === this.step && span === this.span) return;
    const place = { key: step.key, spanNames: [span.names[0]] };
    if (this.#chosen?.key === step.key) this.#chosen = place;
    this.#show(place);
  }

  /** The `key` and `spanName` for an edit of the displayed step. This clears the choice of any other step. */
  aim() {
    if (this.stepLeftBehind) this.forgetChoice();
    return { key: this.#shown.key, spanName: this.#shown.spanNames[0] ?? this.span?.names[0] };
  }

  /** Like `aim`, for an edit that moves the chosen step to the playhead. That step is displayed again. */
  aimAtChosen() {
    this.#show((this.#chosen ??= this.#shown));
    return this.aim();
  }

  forgetChoice() {
    this.#chosen = null;
    this.#show(this.#shown);
  }

  /** Selects the span that an edit is about to make, so that the next key press applies to it. Returns its name. */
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
