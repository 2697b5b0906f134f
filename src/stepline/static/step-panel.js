import { notify } from "./api.js";
import { $, button, clock, element, keyed, parseClock, redraw } from "./dom.js";
import { pictureUrl } from "./session.js";

/** The selected step: its picture, its words and its spans. */
export function showStep(session, player, { editSpans, goTo }) {
  const text = $("#step-text");

  function timeField(index, side, seconds) {
    const field = Object.assign(element("input", "time"), { value: clock(seconds, 2), inputMode: "decimal" });
    field.ariaLabel = `${side ? "End" : "Start"} of span ${index + 1}`;
    field.addEventListener("change", () => {
      const typed = parseClock(field.value);
      if (Number.isNaN(typed)) return notify("Type a time as 83.5 or 1:23.5.", "bad");
      // A start past the end, or an end before the start, moves the whole span.
      editSpans((spans) => {
        const [start, end] = spans[index].with(side, typed);
        const length = spans[index][1] - spans[index][0];
        return spans.with(index, start < end ? [start, end] : side ? [Math.max(end - length, 0), end] : [start, start + length]);
      });
    });
    field.addEventListener("keydown", (event) => ["Enter", "Escape"].includes(event.key) && field.blur());
    field.addEventListener("blur", (event) => $("#spans").contains(event.relatedTarget) || setTimeout(draw));
    field.addEventListener("focus", () => player.video.pause());
    return keyed(`time-${index}-${side}`, field);
  }

  function spanRow(span, index) {
    const isSure = session.step.edited.includes("times");
    return element(
      "li",
      span === session.span ? "selected" : "",
      keyed(`go-${index}`, button("icon play", `Go to span ${index + 1}`, () => goTo(session.number, index), "")),
      timeField(index, 0, span.start),
      "–",
      timeField(index, 1, span.end),
      element("span", "sureness", !isSure && `${Math.round(100 * span.confidence)}% sure`),
      button("icon close", `Delete span ${index + 1}`, () => editSpans((spans) => spans.toSpliced(index, 1)), ""),
    );
  }

  function draw() {
    const { step, timeline } = session;
    const isYours = step.edited.includes("times");
    $("#step-title").replaceChildren(`Step ${step.number}`, element("small", "", ` of ${timeline.steps.length}`));
    $("#step-status").className = `badge ${isYours ? "yours" : step.status}`;
    $("#step-status").textContent = isYours ? (step.spans.length ? "set by you" : "absent, by you") : step.status;
    $("#step-picture").hidden = !step.picture;
    if (step.picture) Object.assign($("#step-picture"), { src: pictureUrl(step, "large"), alt: `Step ${step.number} in the manual` });
    $("#step").classList.toggle("unpictured", !step.picture);
    if (document.activeElement !== text) text.value = step.text ?? "";
    // Saving one field must not wipe what is being typed in the next.
    if (!$("#spans input:focus")) redraw($("#spans"), step.spans.map(spanRow));
    $("#cues").replaceChildren(
      step.spans.length ? (step.cues.length ? `Placed by ${step.cues.join(", ")}. ` : "") : "Not seen in this video.",
      step.spans.length && step.still !== null ? button("link", `Still at ${clock(step.still, 1)}`, () => player.seek(step.still)) : "",
    );
    $("[data-action=release]").hidden = !isYours;
    $("[data-action=confirm]").hidden = isYours;
  }

  // Playback may move the selection while someone types.
  let renamed = null;
  text.addEventListener("focus", () => {
    renamed = session.number;
    player.video.pause();
  });
  text.addEventListener("change", () => session.edit({ do: "rename", step: renamed, text: text.value }));
  text.addEventListener("keydown", (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    if (event.key === "Escape") text.value = session.step.text ?? "";
    event.preventDefault();
    text.blur();
  });
  for (const name of ["change", "select"]) session.addEventListener(name, draw);
}
