import { $, button, clock, element, keyed, redraw, reveal, words } from "./dom.js";
import { lookOf, pictureUrl } from "./session.js";

/** The steps to check, and below them all steps. */
export function listSteps(session, selection, checklist, { goTo }) {
  function item(group, step) {
    const [best] = step.spans;
    const isYours = step.edited.includes("times");
    const picture = step.picture && Object.assign(element("img"), { loading: "lazy", alt: "", src: pictureUrl(step, "small") });
    const isAdvised = group === "check" && step.number === session.timeline.suggestedPin;
    const unconfirmed = step.openEnds.length ? "no end yet" : "pinned";
    const confidence = isYours ? (step.isUnchecked ? unconfirmed : "yours") : best && `${Math.round(100 * best.confidence)}%`;
    const times = best ? `${clock(best.start)} – ${clock(best.end)}` : "not seen";
    const made = button(`item ${lookOf(step)}`, "", () => goTo(step.key));
    made.append(
      element("b", "", step.number),
      picture || "",
      element(
        "span",
        "about",
        words("name", step.text ?? `Step ${step.number}`),
        element("small", "", element("span", "", times, isAdvised && " · helps most"), element("span", "confidence", confidence)),
      ),
    );
    made.title = step.text ?? "";
    made.dataset.step = step.key;
    return element("li", "", keyed(`${group}-${step.number}`, made));
  }

  function mark() {
    for (const made of document.querySelectorAll("#sidebar .item")) {
      made.ariaCurrent = made.dataset.step === selection.step.key ? "step" : null;
    }
    for (const list of ["#check-steps", "#all-steps"]) reveal($(list), $(`${list} [aria-current]`));
  }

  selection.addEventListener("select", mark);
  session.addEventListener("change", () => {
    const doubtful = checklist.steps;
    $("#check-count").textContent = doubtful.length;
    $("#check-section").hidden = !doubtful.length;
    redraw($("#check-steps"), doubtful.map((step) => item("check", step)));
    redraw($("#all-steps"), session.timeline.steps.map((step) => item("all", step)));
    mark();
  });
}
