import { button, clock, keyed, redraw } from "./dom.js";

/** Draws all of a video's cycles along its length, with the current `cycle` marked. A click calls `choose(number)`. */
export function drawCycles(container, { cycles, duration, cycle }, choose) {
  const blocks = cycles.map(({ start, end, isUnsure }, index) => {
    const name = `Cycle ${index + 1}, ${clock(start)} to ${clock(end)}${isUnsure ? ", to check" : ""}`;
    const block = button(isUnsure ? "uncertain" : "found", name, () => choose(index + 1), index + 1);
    block.style.left = `${(100 * start) / duration}%`;
    block.style.width = `${(100 * (end - start)) / duration}%`;
    block.ariaCurrent = index + 1 === cycle ? "true" : null;
    return keyed(`cycle-${index}`, block);
  });
  redraw(container, blocks);
}
