import { call, notify } from "./api.js";
import { $, button, clamp, clock, element, reveal, words } from "./dom.js";
import { bindActions } from "./keys.js";
import { Player } from "./player.js";
import { questionHalf } from "./question.js";

const MAX_LISTED_VIDEOS = 120;

const halves = { start: questionHalf($("#start")), goal: questionHalf($("#goal")) };
const player = new Player((seconds) => steps[indexAt(seconds)]);
let steps = [];
let current = 0;

/** Of the step at a time of the video that is open, or -1. */
function indexAt(seconds) {
  return steps.findLastIndex(({ id, start, end }) => id === steps[current].id && start <= seconds && seconds < end);
}

function mark(index) {
  current = index;
  const items = [...document.querySelectorAll("#plan-steps .item")];
  items.forEach((item, at) => (item.ariaCurrent = at === index ? "step" : null));
  reveal($("#plan-steps"), items[index]);
}

function goTo(index, plays = true) {
  if (!steps.length) return;
  mark(clamp(index, 0, steps.length - 1));
  player.open(`videos/${steps[current].id}`, !steps[current].hasMoved);
  player.seek(steps[current].start, steps[current]);
  if (plays) player.play();
}

function stepItem(step, index) {
  const picture = step.picture && Object.assign(element("img"), { alt: "", src: `data:image/jpeg;base64,${step.picture}` });
  const times = element("small", "", `${clock(step.start)} – ${clock(step.end)}`, step.isJoined && ` · ${step.file}`);
  const made = button("item", "", () => goTo(index));
  made.append(element("b", "", step.number), picture, element("span", "about", words("name", step.text ?? `Step ${step.number}`), times));
  return element("li", "", made);
}

function show(answer) {
  current = 0;
  steps = answer.steps.map((step, index) => ({ ...step, isLast: step.id !== answer.steps[index + 1]?.id, isJoined: answer.parts.length > 1 }));
  $("#showing").hidden = false;
  $("#showing-title").textContent = answer.parts.map(({ title }) => title).join(", then ");
  $("#remarks").replaceChildren(...answer.remarks.map((remark) => element("li", "", remark)));
  $("#plan-steps").replaceChildren(...steps.map(stepItem));
  goTo(0, false);
  $("#showing").scrollIntoView({ block: "nearest" });
}

function offer(answers) {
  const choices = answers.map((answer) => {
    const parts = answer.parts.map(({ title, start, end }) => `${title} · ${clock(start)} – ${clock(end)}`);
    const label = `${answer.isNearest ? "Nearest: " : ""}${parts.join(", then ")} · ${Math.round(100 * answer.confidence)}%`;
    return button("button", label, ({ currentTarget }) => {
      for (const choice of choices) choice.ariaPressed = choice === currentTarget;
      show(answer);
    });
  });
  $("#answers").replaceChildren(...choices);
  if (answers.every(({ isNearest }) => isNearest)) $("#answers").prepend(element("p", "unanswered", "Nothing in this library leads from that start to that goal."));
  if (choices.length) return choices[0].click();
  $("#showing").hidden = true;
  player.video.pause();
}

function card({ id, title, duration, stepCount, missing }) {
  const made = button("cover", "", () => call(`api/library/${id}`).then(show, (error) => notify(error.message, "bad")));
  made.append(
    Object.assign(element("img"), { loading: "lazy", alt: "", src: `covers/${id}` }),
    words("name", title),
    element("small", "", `${clock(duration)} · ${stepCount} steps`, missing && " · file has moved"),
  );
  return element("li", "", made);
}

function listVideos() {
  const wanted = $("#filter").value.toLowerCase();
  const found = videos.filter((video) => video.title.toLowerCase().includes(wanted));
  $("#covers").replaceChildren(...found.slice(0, MAX_LISTED_VIDEOS).map(card));
  $("#more").textContent = found.length > MAX_LISTED_VIDEOS ? `And ${found.length - MAX_LISTED_VIDEOS} more. Type a name to find one.` : "";
}

$("#question").addEventListener("submit", async (event) => {
  event.preventDefault();
  $("#ask").disabled = true;
  $("#answers").replaceChildren("Looking… The first question loads the models.");
  try {
    offer(await call("api/plan", { start: halves.start(), goal: halves.goal() }));
  } catch (error) {
    $("#answers").replaceChildren(element("span", "bad", error.message));
  }
  $("#ask").disabled = false;
});
player.addEventListener("time", () => {
  const index = indexAt(player.seconds);
  if (!player.video.paused && index >= 0 && index !== current) mark(index);
});
// The steps in one video are over, so the next video takes over.
player.addEventListener("finish", () => steps[current + 1] && goTo(current + 1, !$("#wait").checked));
bindActions({
  play: { label: "Play or pause", key: " ", run: () => player.toggle() },
  previous: { label: "Previous step", key: "ArrowLeft", run: () => goTo(current - 1) },
  next: { label: "Next step", key: "ArrowRight", run: () => goTo(current + 1) },
});

const { title, videos } = await call("api/library");
document.title = `${title} · stepline`;
$("#title").textContent = title;
$("#facts").textContent = `${videos.length} video${videos.length === 1 ? "" : "s"}`;
$("#filter").addEventListener("input", listVideos);
listVideos();
