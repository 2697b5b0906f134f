import { $, button, clamp, drag, element, keyed, redraw } from "./dom.js";
import { once } from "./gestures.js";
import { Hint, pictureUrl } from "./session.js";

const KEY_SHARE = 0.01;
const MIN_SHARE = 0.02;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** As a text field holds it. */
const withPlainBreaks = (text) => text?.replace(/\r\n?/g, "\n");

/** The dialog in which a manual's steps are moved, added, cut, merged and dropped. */
export function mendManual(session, selection, player) {
  const [dialog, sheet] = [$("#manual-dialog"), $("#boxes")];
  let page = 1;

  function place(made, [left, top, right, bottom]) {
    const sides = { left, top, width: right - left, height: bottom - top };
    for (const [name, share] of Object.entries(sides)) made.style[name] = `${100 * share}%`;
    return made;
  }

  function shares({ clientX, clientY }) {
    const { left, top, width, height } = sheet.getBoundingClientRect();
    return [clamp((clientX - left) / width, 0, 1), clamp((clientY - top) / height, 0, 1)];
  }

  /** `part` is the whole box, or its corner "first" or "last". */
  function shifted(box, part, shift) {
    const [left, top, right, bottom] = box;
    const low = part === "last" ? [left - right + MIN_SHARE, top - bottom + MIN_SHARE] : [-left, -top];
    const high = part === "first" ? [right - left - MIN_SHARE, bottom - top - MIN_SHARE] : [1 - right, 1 - bottom];
    const moves = (side) => part === "whole" || (part === "first") === side < 2;
    return box.map((share, side) => clamp(share + (moves(side) ? clamp(shift[side % 2], low[side % 2], high[side % 2]) : 0), 0, 1));
  }

  function boxOf(step, page) {
    const corners = ["first", "last"].map((part) => element("span", `corner ${part}`));
    const made = button("box", `Box of step ${step.number}`, () => selection.choose(step.key), element("b", "", step.number), ...corners);
    let shown = step.boxes[page];
    made.addEventListener("pointerdown", (event) => {
      event.stopPropagation();
      const [from, part, before] = [shares(event), ["first", "last"][corners.indexOf(event.target)] ?? "whole", shown];
      const move = (now) => place(made, (shown = shifted(before, part, shares(now).map((share, axis) => share - from[axis]))));
      drag(event, move, () => {
        const edit = { do: "box", page, box: shown };
        session.editStep(step.key, () => edit);
      });
    });
    made.addEventListener("keydown", (event) => {
      const shift = ARROWS[event.key]?.map((sign) => sign * KEY_SHARE);
      if (!shift) return;
      event.preventDefault();
      const part = event.shiftKey ? "last" : "whole";
      session.editStep(step.key, ({ boxes }) => boxes[page] && { do: "box", page, box: shifted(boxes[page], part, shift) });
    });
    made.dataset.step = step.key;
    return keyed(`box-${step.number}`, place(made, shown));
  }

  /** Adds a step for `box`, after the last step that is printed before it. */
  async function add(page, box) {
    const isBefore = ([left, top, , bottom]) => bottom <= (box[1] + box[3]) / 2 || (top < box[3] && left < box[0]);
    const comesFirst = (step) => step.page && (step.page < page || (step.boxes[page] && isBefore(step.boxes[page])));
    let after;
    const error = await session.edit(() => {
      after = session.timeline.steps.findLast(comesFirst)?.number ?? 0;
      return { do: "add", step: after, page, box };
    });
    if (!error) selection.choose(session.timeline.steps[after].key);
  }

  function merge() {
    const [{ key }, next] = [selection.aim(), session.timeline.steps[selection.step.number]];
    // A queued edit may have merged or dropped the next step already.
    session.editStep(key, (step) => session.timeline.steps[step.number]?.key === next.key && { do: "merge" });
  }

  function cut() {
    const { value, selectionStart } = $("#box-text");
    const [text, rest] = [value.slice(0, selectionStart), value.slice(selectionStart)];
    session.editStep(selection.aim().key, (step) => {
      if (!text.trim() || !rest.trim()) throw new Hint("Click in the words where the second step begins.");
      // A queued edit may have cut or merged it already.
      return withPlainBreaks(step.text) === value && { do: "cut", text, rest };
    });
  }

  function draw() {
    if (!dialog.open) return;
    const { steps, pageCount, manualStamp } = session.timeline;
    page = clamp(page, 1, Math.max(pageCount, 1));
    for (const part of dialog.querySelectorAll(".paged")) part.hidden = !pageCount;
    if (pageCount) $("#page-picture").src = `pages/${page}?${manualStamp}`;
    $("#page-number").textContent = `Page ${page} of ${pageCount}`;
    [$("#page-back").disabled, $("#page-on").disabled] = [page === 1, page === pageCount];
    redraw(sheet, steps.filter((step) => step.boxes[page]).map((step) => boxOf(step, page)));
    $("#box-step").replaceChildren(...steps.map(({ number, text, key }) => new Option(`Step ${number}${text ? `: ${text}` : ""}`, key)));
    mark();
  }

  function mark() {
    if (!dialog.open) return;
    const { step } = selection;
    for (const box of sheet.children) box.classList.toggle("selected", box.dataset.step === step.key);
    $("#box-step").value = step.key;
    $("#box-picture").hidden = !step.picture;
    if (step.picture) $("#box-picture").src = pictureUrl(step, "large");
    $("#box-text").hidden = $("#box-cut").hidden = !step.text;
    $("#box-text").value = step.text ?? "";
    $("#box-merge").disabled = step.number === session.timeline.steps.length;
  }

  sheet.addEventListener("pointerdown", (event) => {
    const [from, outline] = [shares(event), element("div", "box selected")];
    let box;
    const move = (now) => {
      const to = shares(now);
      box = [Math.min, Math.max].flatMap((pick) => from.map((share, axis) => pick(share, to[axis])));
      sheet.append(place(outline, box));
    };
    drag(event, move, () => add(page, box));
  });
  const on = (id, work) => $(id).addEventListener("click", work);
  on("#page-back", () => draw(page--));
  on("#page-on", () => draw(page++));
  on("#box-add", once(() => add(page, [0.3, 0.4, 0.7, 0.6])));
  // A read-only field would show no cursor.
  $("#box-text").addEventListener("beforeinput", (event) => event.preventDefault());
  on("#box-cut", once(cut));
  on("#box-merge", once(merge));
  on("#box-drop", once(() => session.editStep(selection.aim().key, () => ({ do: "drop" }))));
  $("#box-step").addEventListener("change", ({ target }) => {
    selection.choose(target.value);
    page = selection.step.page ?? page;
    draw();
  });
  dialog.addEventListener("open", () => {
    // Playback would move the selection behind the dialog.
    player.video.pause();
    page = selection.step.page ?? page;
    dialog.showModal();
    draw();
  });
  session.addEventListener("change", draw);
  selection.addEventListener("select", mark);
}
