import { stepsToCheck } from "./session.js";

/** The steps to check, in the order in which they were first listed, whatever the edits since have changed. */
export class Checklist {
  #session;
  #keysByCycle = new Map();
  // The steps whose answers are on their way to the server.
  #settling = new Set();

  constructor(session) {
    this.#session = session;
  }

  get steps() {
    return this.#stepsOf(this.#keys);
  }

  /** The step to check after the one with this `key`. The first comes after the last. */
  after(key) {
    const keys = this.#keys;
    const next = keys.indexOf(key) + 1;
    return this.#stepsOf([...keys.slice(next), ...keys.slice(0, next)]).find((step) => !this.#settling.has(step.key));
  }

  /** Passes over a step while its edit is `saving`. Resolves as that does. */
  settle(key, saving) {
    this.#settling.add(key);
    return saving.finally(() => this.#settling.delete(key));
  }

  get #keys() {
    const { timeline } = this.#session;
    const keys = [...new Set([...(this.#keysByCycle.get(timeline.cycle) ?? []), ...stepsToCheck(timeline).map(({ key }) => key)])];
    this.#keysByCycle.set(timeline.cycle, keys);
    return keys;
  }

  #stepsOf(keys) {
    return keys.map((key) => this.#session.stepWith(key)).filter((step) => step?.isUnchecked);
  }
}
