import { $, button, element, keyed, redraw } from "./dom.js";
import { betweenGestures, once } from "./gestures.js";

const OUTCOMES = { saved: "Saved", failed: "Not saved", "": "" };
const FIELD_NAMES = { text: "name", start: "start", end: "end" };

/** Whether everything is saved, and a line for each typed text that could not be. */
export function showSaveState(session, drafts) {
  function state() {
    if (session.pending) return "Saving…";
    if (drafts.all.some((draft) => draft.isStuck)) return OUTCOMES.failed;
    return drafts.all.length ? "Not saved yet" : OUTCOMES[session.outcome];
  }

  function drawState() {
    $("#saved").textContent = state();
    $("#saved").classList.toggle("bad", state() === OUTCOMES.failed);
  }

  function line(draft, index) {
    const [step, replaces] = [session.stepWith(draft.key), drafts.isContested(draft)];
    const whose = step ? `step ${step.number}` : "a step that has gone";
    const choice = (label, work) => keyed(`${label}-${index}`, button("button", label, once(work)));
    return element(
      "li",
      "row",
      element("span", "", `The ${FIELD_NAMES[draft.field]} of ${whose} is not saved: `, quote(draft.typed), "."),
      step && replaces && element("span", "", "It is now called ", quote(step.text ?? ""), "."),
      drafts.holderOf(draft) && choice(replaces ? "Replace" : "Save", () => drafts.save(draft, { replaces })),
      choice("Discard", () => drafts.discard(draft)),
    );
  }

  function drawLines() {
    const lines = drafts.all.filter((draft) => draft.isStuck).map(line);
    $("#unsaved").hidden = !lines.length;
    redraw($("#unsaved"), lines);
  }

  // Leaving a field saves it, so a press on Discard must not take the focus from it.
  $("#unsaved").addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
  session.addEventListener("saving", drawState);
  drafts.addEventListener("change", () => {
    drawState();
    betweenGestures(drawLines);
  });
  addEventListener("beforeunload", (event) => (session.pending || drafts.all.length) && event.preventDefault());
}

const quote = (text) => Object.assign(element("q", "", text), { dir: "auto" });
