import { drawLanes, isShowing } from "./lanes.js";

const timeline = JSON.parse(document.getElementById("timeline").textContent);
const video = document.querySelector("video");
const cards = [...document.querySelectorAll(".step")];
// A player may round a jump down into the last frame of the step before.
const NUDGE_SECONDS = 0.001;

const movePlayhead = drawLanes(document.querySelector(".lanes"), timeline, seek);

function show(seconds) {
  movePlayhead(seconds);
  cards.forEach((card, index) =>
    card.classList.toggle("current", isShowing(timeline.steps[index], seconds)),
  );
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
