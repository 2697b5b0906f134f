import { call, notify } from "./api.js";
import { button, counted, element, keyed, redraw } from "./dom.js";

/** The steps that were cut from a job's manual, which can be mended while its video is being read. */
export class JobSteps {
  #path;
  #state;
  #shown;
  #last = Promise.resolve();

  constructor(jobId) {
    this.#path = `api/jobs/${jobId}/steps`;
    this.summary = element("summary");
    this.list = element("ol", "cut-steps");
    this.undo = button("button quiet", "Undo", () => this.#ask({ do: "undo" }));
    const hint = element("p", "hint", "You can mend them here. In a step's text, Enter splits it in two.");
    this.element = element("details", "", this.summary, element("div", "heading", hint, this.undo), this.list);
    this.element.hidden = true;
  }

  /** They lie open while the job runs, and stay open for someone who is at work on them. */
  follow(state) {
    if (state === this.#state) return;
    this.#state = state;
    const isInUse = this.element.matches(":focus-within, [open]:hover");
    this.element.open = state === "running" || isInUse;
    if (!isInUse) this.#ask();
  }

  /** One after another, since a click on a button also ends the typing of a text. */
  #ask(mend) {
    this.#last = this.#last.then(() => call(this.#path, mend)).then(
      (answer) => this.#show(answer, mend?.do === "rename"),
      (error) => mend && notify(error.message, "bad"),
    );
  }

  #show({ steps, canUndo }, wasRenamed) {
    this.element.hidden = false;
    this.summary.textContent = `${counted(steps.length, "step")} in the manual`;
    this.undo.disabled = !canUndo;
    const isSame = JSON.stringify(steps) === this.#shown;
    this.#shown = JSON.stringify(steps);
    // After a renaming the page is right already, and the next text may be half typed.
    if (!isSame && !wasRenamed) redraw(this.list, steps.map((step) => this.#item(step, steps.length)));
  }

  #item({ key, number, text, picture }, stepCount) {
    const source = `${this.#path}/${number}?${encodeURIComponent(picture)}`;
    const merge = button("button quiet", "Merge with next", () => this.#ask({ do: "merge", key }));
    const drop = button("button quiet", "Drop", () => this.#ask({ do: "drop", key }));
    [merge.disabled, drop.disabled] = [number === stepCount, stepCount === 1];
    return element(
      "li",
      "",
      element("b", "", number),
      picture && Object.assign(element("img"), { alt: `Step ${number}`, loading: "lazy", src: source }),
      keyed(`text-${number}`, this.#textField(key, number, text ?? "")),
      element("div", "row", keyed(`merge-${number}`, merge), keyed(`drop-${number}`, drop)),
    );
  }

  #textField(key, number, text) {
    const field = Object.assign(element("textarea"), { value: text, rows: 2, dir: "auto", ariaLabel: `Text of step ${number}`, placeholder: "No text" });
    const rename = () => {
      if (field.value !== text) this.#ask({ do: "rename", key, text: (text = field.value) });
    };
    field.addEventListener("change", rename);
    field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      const [first, rest] = [field.value.slice(0, field.selectionStart).trim(), field.value.slice(field.selectionStart).trim()];
      if (!first || !rest) return rename();
      text = field.value;
      this.#ask({ do: "cut", key, text: first, rest });
    });
    return field;
  }
}
