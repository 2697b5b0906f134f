import { drawCycles } from "./cycle-strip.js";
import { $, clock } from "./dom.js";
import { drawLanes, isShowing } from "./lanes.js";

const timeline = JSON.parse(document.getElementById("timeline").textContent);
const video = document.querySelector("video");
const cards = [...document.querySelectorAll(".step")];
// A player may round a jump down into the last frame of the step before.
const NUDGE_SECONDS = 0.001;

const { cycles, texts, duration } = timeline;
let cycle;
let movePlayhead;

/** The lanes and the cards show one cycle at a time. */
function showCycle(number) {
  cycle = cycles[number - 1];
  const steps = cycle.steps.map((step, index) => ({ ...step, text: texts[index] }));
  movePlayhead = drawLanes($(".lanes"), { shown: cycle.shown, steps, cycle }, seek);
  if (cycles.length === 1) return;
  $("#cycle-title").textContent = `Cycle ${number} of ${cycles.length}, ${clock(cycle.start)} to ${clock(cycle.end)}`;
  drawCycles($(".cycle-strip"), { cycles, duration, cycle: number }, (chosen) => seek(cycles[chosen - 1].start));
  cards.forEach((card, index) => {
    const { status, spans } = steps[index];
    card.className = `step ${status}`;
    card.querySelector(".status").textContent = status;
    card.dataset.seconds = spans[0]?.start ?? cycle.start;
    for (const jump of card.querySelectorAll(".jump")) jump.hidden = Number(jump.dataset.cycle) !== number;
  });
}

function show(seconds) {
  const holder = cycles.findIndex(({ start, end }) => start <= seconds && seconds < end) + 1;
  if (!cycle || (holder && cycles[holder - 1] !== cycle)) showCycle(holder || 1);
  movePlayhead(seconds);
  cards.forEach((card, index) => card.classList.toggle("current", isShowing(cycle.steps[index], seconds)));
}

function seek(seconds) {
  video.currentTime = seconds + NUDGE_SECONDS;
  show(seconds + NUDGE_SECONDS);
}

function explainMissingVideo() {
  document.querySelector(".no-video").hidden = false;
  video.hidden = true;
}

document.querySelector(".steps").addEventListener("click", (event) => {
  const target = event.target.closest("[data-seconds]");
  if (target) seek(Number(target.dataset.seconds));
});
video.addEventListener("timeupdate", () => show(video.currentTime));
video.addEventListener("error", explainMissingVideo);
if (video.error) explainMissingVideo();
// A summary links to a moment as #t=SECONDS.
const linked = Number(new URLSearchParams(location.hash.slice(1)).get("t") ?? NaN);
if (linked >= 0) {
  seek(linked);
  document.querySelector(".step.current")?.scrollIntoView({ block: "nearest" });
} else show(0);
