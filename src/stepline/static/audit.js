import { Screen } from "./clips.js";
import { $, button, clock } from "./dom.js";

const { texts, cycles } = JSON.parse($("#played").textContent);
const screens = [0, 1].map(() => new Screen(() => show(shown, "Elsewhere in the video")));
// The cycles on the screens, and the boxes that are ticked for a comparison.
let shown = [];
let ticked = [];

const cycleOf = (node) => cycles[node.closest("[data-cycle]").dataset.cycle];
const nameOf = (cycle) => `${cycle.name}, cycle ${cycle.cycle}`;

function finding({ verdict, marks, seconds }) {
  return [seconds === null ? verdict : `${seconds.toFixed(1)} s`, ...marks].join(", ");
}

function show(some, heading, number) {
  shown = some;
  screens.forEach((screen, at) => {
    screen.figure.hidden = at >= some.length;
    if (screen.figure.hidden) screen.video.pause();
  });
  $("#hint").hidden = true;
  $("#dock").classList.add("open");
  $("#dock").classList.toggle("pair", some.length > 1);
  $("#playing").textContent = heading;
  $("#step-buttons").querySelectorAll(".swatch").forEach((step, at) => (step.ariaCurrent = at + 1 === number ? "step" : null));
}

/** Two cycles go through the steps together: the quicker one waits, and then both go on. */
async function playStep(some, number, span) {
  show(some, `Step ${number}${texts[number - 1] ? `: ${texts[number - 1]}` : ""}`, number);
  await Promise.all(
    some.map((cycle, at) => {
      const step = cycle.steps[number - 1];
      return screens[at].play(cycle.url, span ?? step, nameOf(cycle), finding(step));
    }),
  );
  if (some.length > 1 && number < texts.length) playStep(some, number + 1);
}

function playCycle(cycle) {
  show([cycle], "The whole cycle");
  screens[0].play(cycle.url, cycle, nameOf(cycle), clock(cycle.end - cycle.start, 1));
}

function close() {
  for (const screen of screens) screen.video.pause();
  for (const box of ticked.splice(0)) box.checked = false;
  $("#hint").hidden = false;
  $("#dock").classList.remove("open", "pair");
}

/** On a narrow screen the player lies over the page's foot, and must not hide what was tapped. */
function keepAboveDock(node) {
  const [dock, row] = [$("#dock"), node.closest(".cycle") ?? node].map((part) => part.getBoundingClientRect());
  if (dock.height && dock.left < row.left) scrollBy(0, Math.max(row.bottom - dock.top, 0));
}

function tick(box) {
  ticked = ticked.filter((other) => other !== box);
  if (box.checked) ticked.push(box);
  if (ticked.length > screens.length) ticked.shift().checked = false;
  if (ticked.length === screens.length) playStep(ticked.map(cycleOf), 1);
}

$("#screens").append(...screens.map((screen) => screen.figure));
$("#step-buttons").append(...texts.map((_, at) => button(`swatch hue-${at % 8}`, at + 1, () => playStep(shown, at + 1))));
$("#close").addEventListener("click", close);
$("main").addEventListener("click", ({ target }) => {
  const pressed = target.closest("[data-cycle] :is(button, input), button[data-cycle]");
  if (!pressed) return;
  const { step, start, end } = pressed.dataset;
  if (pressed.matches("input")) tick(pressed);
  else if (step) playStep([cycleOf(pressed)], Number(step), start && { start: Number(start), end: Number(end) });
  else playCycle(cycleOf(pressed));
  keepAboveDock(pressed);
});
