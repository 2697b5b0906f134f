import { $, button, clock, element } from "./dom.js";
import { betweenGestures, once } from "./gestures.js";
import { lookOf, pictureUrl } from "./session.js";
import { spanNamed } from "./span-names.js";

const SIDE_NAMES = { start: "Start", end: "End" };

function wordsForYours({ isUnchecked, openEnds, spans }) {
  if (openEnds.length) return "marked, check its end";
  if (isUnchecked) return "pinned, check its edges";
  return spans.length ? "set by you" : "absent, by you";
}

/** Hides the `image` if there is no step, or if it has no picture. */
export function showPicture(image, step) {
  image.hidden = !step?.picture;
  if (image.hidden || image.getAttribute("src") === pictureUrl(step, "large")) return;
  Object.assign(image, { src: pictureUrl(step, "large"), alt: `Step ${step.number} in the manual` });
}

/** The displayed step: its picture, its text and its spans. */
export function showStep(session, selection, drafts, player, { goTo, removeSpan }) {
  const [text, list] = [$("#step-text"), $("#spans")];
  // The step or span that each field shows, to which typing in it applies.
  const places = new WeakMap();
  let rows = [];

  function takeTyping(field) {
    const draft = () => drafts.at(places.get(field));
    field.addEventListener("focus", () => {
      player.video.pause();
      selection.choose(places.get(field).key, places.get(field).spanName);
    });
    field.addEventListener("input", () => drafts.type(places.get(field), field.value));
    field.addEventListener("blur", () => {
      if (draft()) drafts.save(draft());
      setTimeout(() => betweenGestures(draw));
    });
    field.addEventListener("keydown", (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Escape") drafts.discard(draft());
      field.blur();
    });
    return field;
  }

  function fill(field, place, saved) {
    places.set(field, place);
    const value = drafts.at(place)?.typed ?? saved;
    if (field.value === value) return;
    const isAllSelected = field === document.activeElement && field.selectionEnd - field.selectionStart === field.value.length;
    field.value = value;
    if (isAllSelected) field.select();
  }

  function newRow() {
    const timeField = () => takeTyping(Object.assign(element("input", "time"), { inputMode: "decimal" }));
    const row = {
      play: button("icon play", "", () => goTo(row.key, row.spanName), ""),
      start: timeField(),
      end: timeField(),
      confidence: element("span", "confidence"),
      remove: button("icon close", "", once(() => removeSpan(row)), ""),
    };
    row.item = element("li", "", row.play, row.start, "–", row.end, row.confidence, row.remove);
    return row;
  }

  function spanRow(step, span, number) {
    const row = rows.find(({ key, spanName }) => key === step.key && spanNamed(step.spans, spanName) === span) ?? newRow();
    Object.assign(row, { key: step.key, spanName: span.names[0] });
    row.item.className = span === selection.span ? "selected" : "";
    row.play.title = row.play.ariaLabel = `Go to span ${number}`;
    row.remove.title = row.remove.ariaLabel = `Delete span ${number}`;
    row.confidence.textContent = lookOf(step) === "yours" ? "" : `${Math.round(100 * span.confidence)}% sure`;
    for (const [field, name] of Object.entries(SIDE_NAMES)) {
      row[field].ariaLabel = `${name} of span ${number}`;
      fill(row[field], { key: step.key, field, spanName: row.spanName }, clock(span[field], 2));
    }
    return row;
  }

  /** A row stays in the page for as long as its span exists, and keeps the cursor. */
  function drawSpans(step) {
    list.style.setProperty("--time-width", `${clock(session.timeline.duration, 2).length}ch`);
    // Of two rows whose spans were joined, the one with the cursor stays.
    rows.sort((one, other) => other.item.contains(document.activeElement) - one.item.contains(document.activeElement));
    const earlier = rows;
    rows = step.spans.toSorted((one, other) => one.start - other.start).map((span, at) => spanRow(step, span, at + 1));
    for (const row of earlier) if (!rows.includes(row)) row.item.remove();
    const items = rows.map((row) => row.item);
    if (items.every((item, at) => list.children[at] === item)) return;
    const held = items.findIndex((item) => item.contains(document.activeElement));
    if (held < 0) return list.replaceChildren(...items);
    items[held].before(...items.slice(0, held));
    items[held].after(...items.slice(held + 1));
  }

  function draw() {
    const { step } = selection;
    const typedIn = places.get(document.activeElement);
    // If the cursor left a field whose step or span has gone, the next letters would be shortcuts.
    // So the panel stays as it is, but without its buttons, which would edit another step.
    const isOutdated = Boolean(typedIn) && !drafts.holderOf(typedIn);
    $("#step .row").inert = isOutdated;
    if (isOutdated) return;
    if (typedIn && typedIn.key !== step.key) document.activeElement.blur();
    const isYours = step.edited.includes("times");
    $("#step-title").replaceChildren(`Step ${step.number}`, element("small", "", ` of ${session.timeline.steps.length}`));
    $("#step-status").className = `badge ${lookOf(step)}`;
    $("#step-status").textContent = isYours ? wordsForYours(step) : step.status;
    showPicture($("#step-picture"), step);
    $("#step").classList.toggle("unpictured", !step.picture);
    fill(text, { key: step.key, field: "text", was: step.text ?? "" }, step.text ?? "");
    drawSpans(step);
    $("#cues").replaceChildren(
      step.spans.length ? (step.cues.length ? `Placed by ${step.cues.join(", ")}. ` : "") : `Not seen in this ${session.timeline.cycles.length > 1 ? "cycle" : "video"}.`,
      step.spans.length && step.still !== null ? button("link", `Still at ${clock(step.still, 1)}`, () => player.seek(step.still)) : "",
    );
    $("[data-action=release]").hidden = !isYours;
    $("[data-action=confirm]").hidden = lookOf(step) === "yours";
  }

  takeTyping(text);
  session.addEventListener("change", draw);
  selection.addEventListener("select", draw);
  drafts.addEventListener("change", () => betweenGestures(draw));
}
