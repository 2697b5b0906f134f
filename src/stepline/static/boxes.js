import { $, button, clamp, drag, element, keyed, redraw } from "./dom.js";
import { pictureUrl } from "./session.js";

const KEY_SHARE = 0.01;
const MIN_SHARE = 0.02;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** The dialog in which a manual's steps are moved, added, merged and dropped. */
export function mendManual(session) {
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
    return box.map((own, side) => clamp(own + (moves(side) ? clamp(shift[side % 2], low[side % 2], high[side % 2]) : 0), 0, 1));
  }

  function boxOf(step) {
    const corners = ["first", "last"].map((part) => element("span", `corner ${part}`));
    const made = button("box", `Box of step ${step.number}`, () => session.select(step.number), element("b", "", step.number), ...corners);
    made.addEventListener("pointerdown", (event) => {
      event.stopPropagation();
      const [from, part] = [shares(event), ["first", "last"][corners.indexOf(event.target)] ?? "whole"];
      let box = step.box;
      const move = (now) => place(made, (box = shifted(step.box, part, shares(now).map((own, axis) => own - from[axis]))));
      drag(event, move, () => session.edit({ do: "box", step: step.number, page, box }));
    });
    made.addEventListener("keydown", (event) => {
      const shift = ARROWS[event.key]?.map((own) => own * KEY_SHARE);
      if (!shift) return;
      event.preventDefault();
      const part = event.shiftKey ? "last" : "whole";
      session.edit(() => ({ do: "box", step: step.number, page, box: shifted(session.timeline.steps[step.number - 1].box, part, shift) }));
    });
    made.classList.toggle("selected", step.number === session.number);
    return keyed(`box-${step.number}`, place(made, step.box));
  }

  /** It follows the last step that is printed before it. */
  async function add(box) {
    const isBefore = (step) => step.page < page || (step.page === page && (step.box[3] <= (box[1] + box[3]) / 2 || (step.box[1] < box[3] && step.box[0] < box[0])));
    const after = session.timeline.steps.findLast((step) => step.box && isBefore(step))?.number ?? 0;
    await session.edit({ do: "add", step: after, page, box });
    if (!session.failed) session.select(after + 1);
  }

  function draw() {
    if (!dialog.open) return;
    const { steps, pageCount } = session.timeline;
    for (const part of dialog.querySelectorAll(".paged")) part.hidden = !pageCount;
    if (pageCount) $("#page-picture").src = `/pages/${page}`;
    $("#page-number").textContent = `Page ${page} of ${pageCount}`;
    [$("#page-back").disabled, $("#page-on").disabled] = [page === 1, page === pageCount];
    redraw(sheet, steps.filter((step) => step.page === page && step.box).map(boxOf));
    $("#box-step").replaceChildren(...steps.map(({ number, text }) => new Option(`Step ${number}${text ? `: ${text}` : ""}`)));
    $("#box-step").selectedIndex = session.number - 1;
    $("#box-picture").hidden = !session.step.picture;
    if (session.step.picture) $("#box-picture").src = pictureUrl(session.step, "large");
    $("#box-merge").disabled = session.number === steps.length;
  }

  sheet.addEventListener("pointerdown", (event) => {
    const [from, outline] = [shares(event), element("div", "box selected")];
    let box;
    const move = (now) => {
      const to = shares(now);
      box = [Math.min, Math.max].flatMap((pick) => from.map((own, axis) => pick(own, to[axis])));
      sheet.append(place(outline, box));
    };
    drag(event, move, () => add(box));
  });
  const on = (id, work) => $(id).addEventListener("click", work);
  on("#page-back", () => draw(page--));
  on("#page-on", () => draw(page++));
  on("#box-add", () => add([0.3, 0.4, 0.7, 0.6]));
  on("#box-merge", () => session.edit({ do: "merge", step: session.number }));
  on("#box-drop", () => session.edit({ do: "drop", step: session.number }));
  $("#box-step").addEventListener("change", ({ target }) => {
    page = session.timeline.steps[target.selectedIndex].page ?? page;
    session.select(target.selectedIndex + 1);
  });
  dialog.addEventListener("open", () => {
    page = session.step.page ?? page;
    dialog.showModal();
    draw();
  });
  for (const name of ["change", "select"]) session.addEventListener(name, draw);
}
