const video = document.querySelector("video");
const choices = [...document.querySelectorAll(".choices button")];
const lists = [...document.querySelectorAll(".steps")];
const moves = [...document.querySelectorAll("[data-move]")];
// A player may round a jump down into the last frame of the step before.
const NUDGE_SECONDS = 0.001;
let cards = [];
let current = 0;
// False once a step has ended, or a person has dragged past it, so that the video plays on freely.
let isFollowing = false;

function goTo(index, play) {
  current = index;
  cards.forEach((card, at) => card.classList.toggle("current", at === index));
  for (const move of moves) move.disabled = !cards[index + Number(move.dataset.move)];
  if (video.getAttribute("src") !== cards[index].dataset.url) {
    showPlayer(true);
    video.src = cards[index].dataset.url;
  }
  video.currentTime = Number(cards[index].dataset.seconds) + NUDGE_SECONDS;
  isFollowing = true;
  // A video that cannot play is explained by its error event.
  if (play) video.play().catch(() => {});
}

function choose(index) {
  choices.forEach((choice, at) => choice.setAttribute("aria-pressed", at === index));
  lists.forEach((list, at) => (list.hidden = at !== index));
  cards = [...lists[index].querySelectorAll(".step")];
  goTo(0, false);
}

function showPlayer(works) {
  video.hidden = !works;
  document.querySelector(".no-video").hidden = works;
}

function watch() {
  if (isFollowing && (video.ended || video.currentTime >= Number(cards[current].dataset.end))) {
    isFollowing = false;
    if (document.getElementById("pausing").checked || !cards[current + 1]) video.pause();
    else goTo(current + 1, true);
  }
  // timeupdate comes only four times a second, which is late for a short step.
  if (!video.paused) requestAnimationFrame(watch);
}

choices.forEach((choice, index) => choice.addEventListener("click", () => choose(index)));
for (const move of moves) {
  move.addEventListener("click", () => goTo(current + Number(move.dataset.move), true));
}
for (const list of lists) {
  list.addEventListener("click", (event) => {
    const card = event.target.closest(".step");
    if (card) goTo(cards.indexOf(card), true);
  });
}
video.addEventListener("play", watch);
video.addEventListener("error", () => showPlayer(false));
choose(0);
