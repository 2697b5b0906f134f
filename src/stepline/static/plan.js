import { $ } from "./dom.js";
import { runsOnInto, StretchPlayer } from "./stretch-player.js";

const video = $("video");
const player = new StretchPlayer(video);
const choices = [...document.querySelectorAll(".choices button")];
const lists = [...document.querySelectorAll(".steps")];
const moves = [...document.querySelectorAll("[data-move]")];
let steps = [];
let current = 0;
// False while a person has the video at a time that lies in no step.
let isInStep = true;

function mark(index, isShowing = true) {
  [current, isInStep] = [index, isShowing];
  steps.forEach(({ card }, at) => card.classList.toggle("current", isShowing && at === index));
  for (const move of moves) move.disabled = !steps[targetOf(move)];
}

/** From between steps, a button that points towards the current step goes to that one. */
function targetOf(move) {
  const count = Number(move.dataset.move);
  return !isInStep && count === Math.sign(steps[current].start - video.currentTime) ? current : current + count;
}

function cue(index) {
  mark(index);
  if (video.getAttribute("src") !== steps[index].url) showPlayer(true);
  player.cue(steps[index].url, steps[index]);
}

function play(index) {
  cue(index);
  player.play();
  revealCard();
}

function revealCard() {
  steps[current].card.scrollIntoView({ block: "nearest" });
}

function choose(index) {
  choices.forEach((choice, at) => choice.setAttribute("aria-pressed", at === index));
  lists.forEach((list, at) => (list.hidden = at !== index));
  steps = [...lists[index].querySelectorAll(".step")].map((card) => {
    const { url, seconds, end } = card.dataset;
    return { card, url, start: Number(seconds), end: Number(end) };
  });
  cue(0);
}

function showPlayer(works) {
  video.hidden = !works;
  $(".no-video").hidden = works;
}

function goOn() {
  const [step, next] = steps.slice(current);
  mark(current);
  if ($("#pausing").checked || !next) return;
  if (next.url !== step.url || !runsOnInto(video, step, next)) return play(current + 1);
  mark(current + 1);
  player.hold(next);
  revealCard();
}

/** After a person's seek, the step at that time takes over, or else the next one to come. */
function followSeek() {
  const seconds = video.currentTime;
  const isInVideo = ({ url }) => url === steps[current].url;
  const index = steps.findIndex((step) => isInVideo(step) && seconds < step.end);
  if (index < 0) return mark(steps.findLastIndex(isInVideo), false);
  const { start, end } = steps[index];
  mark(index, start <= seconds);
  player.hold({ start: Math.min(start, seconds), end });
}

choices.forEach((choice, index) => choice.addEventListener("click", () => choose(index)));
for (const move of moves) move.addEventListener("click", () => play(targetOf(move)));
for (const list of lists) {
  list.addEventListener("click", ({ target }) => {
    const index = steps.findIndex(({ card }) => card.contains(target));
    if (index >= 0) play(index);
  });
}
player.addEventListener("end", goOn);
player.addEventListener("resume", () => play((current + 1) % steps.length));
player.addEventListener("leave", followSeek);
video.addEventListener("timeupdate", () => {
  const { start, end } = steps[current];
  if (!isInStep && start <= video.currentTime && video.currentTime < end) followSeek();
});
video.addEventListener("error", () => showPlayer(false));
choose(0);
