import { call, notify } from "./api.js";
import { $, button, clamp, clock, counted, element, reveal, words } from "./dom.js";
import { bindActions } from "./keys.js";
import { Player } from "./player.js";
import { questionHalf } from "./question.js";
import { addSeekBar } from "./seek-bar.js";
import { runsOnInto } from "./stretch-player.js";

const MAX_LISTED_VIDEOS = 120;

const halves = { start: questionHalf($("#start")), goal: questionHalf($("#goal")) };
const player = new Player(stepAt, goOnFrom);
const drawSeekBar = addSeekBar(player);
let steps = [];
// The index of the step that was last on show. Its video is the one that is open.
let current = 0;

const isInOpenVideo = ({ id }) => id === steps[current].id;

/** Steps can overlap, and then the current one goes first. */
function stepAt(seconds) {
  const showing = steps.filter((step) => isInOpenVideo(step) && step.start <= seconds && seconds < step.end);
  return showing.includes(steps[current]) ? steps[current] : showing.at(-1);
}

/** Marks the card of the step that the player is in, and none outside the steps. */
function markCard() {
  const index = steps.indexOf(player.span);
  const [marked, card] = [$("#plan-steps [aria-current]"), $("#plan-steps").children[index]?.firstChild ?? null];
  if (card === marked) return;
  marked?.removeAttribute("aria-current");
  if (!card) return;
  current = index;
  card.ariaCurrent = "step";
  reveal($("#plan-steps"), card);
}

function goTo(index, plays = true) {
  if (!steps.length) return;
  current = clamp(index, 0, steps.length - 1);
  const step = steps[current];
  player.open(`videos/${step.id}`, !step.hasMoved);
  player.seek(step.start, step);
  drawSeekBar(steps.filter(isInOpenVideo));
  if (plays) player.play();
}

/** After the last step, Play starts the answer again. */
function goOnFrom(step) {
  const index = (steps.indexOf(step) + 1) % steps.length;
  if (steps[index].id === step.id && runsOnInto(player.video, step, steps[index])) current = index;
  else goTo(index);
}

/** Between steps, it counts from the playhead. */
function goBy(count) {
  if (player.span) return goTo(current + count);
  const passed = steps.findLastIndex((step) => isInOpenVideo(step) && step.start <= player.seconds);
  const next = passed < 0 ? steps.findIndex(isInOpenVideo) : passed + 1;
  goTo(count < 0 ? next - 1 : next);
}

function stepItem(step, index) {
  const picture = step.picture && Object.assign(element("img"), { alt: "", src: `data:image/jpeg;base64,${step.picture}` });
  const times = element("small", "", `${clock(step.start)} – ${clock(step.end)}`, step.isJoined && ` · ${step.file}`);
  const made = button("item", "", () => goTo(index));
  made.append(element("b", "", step.number), picture, element("span", "about", words("name", step.text ?? `Step ${step.number}`), times));
  return element("li", "", made);
}

function show(answer) {
  steps = answer.steps.map((step) => ({ ...step, isLast: step === answer.steps.at(-1), isJoined: answer.parts.length > 1 }));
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
  steps = [];
  $("#showing").hidden = true;
  player.video.pause();
}

async function showVideo(id) {
  try {
    show(await call(`api/library/${id}`));
    $("#answers [aria-pressed=true]")?.setAttribute("aria-pressed", false);
  } catch (error) {
    notify(error.message, "bad");
  }
}

function cover({ id, title, duration, stepCount, missing }) {
  const made = button("cover", "", () => showVideo(id));
  const [, folder, file] = title.match(/^(.*\/)(.*)$/s);
  made.append(
    Object.assign(element("img"), { loading: "lazy", alt: "", src: `covers/${id}` }),
    element("span", "name", words("folder", folder), words("file", file)),
    element("small", "", `${clock(duration)} · ${counted(stepCount, "step")}`, missing && element("span", "bad", " · file has moved")),
  );
  return element("li", "", made);
}

function listNote(foundCount, wanted) {
  if (!videos.length) return "This library has no videos yet.";
  if (!foundCount) return `No video has “${wanted}” in its name.`;
  return foundCount > MAX_LISTED_VIDEOS ? `And ${foundCount - MAX_LISTED_VIDEOS} more. Type a name to find one.` : "";
}

function listVideos() {
  const wanted = $("#filter").value.trim();
  // macOS stores an accent apart from its letter, and a keyboard types them as one.
  const folded = (text) => text.normalize().toLowerCase();
  const found = videos.filter(({ title }) => folded(title).includes(folded(wanted)));
  $("#covers").replaceChildren(...found.slice(0, MAX_LISTED_VIDEOS).map(cover));
  $("#more").textContent = listNote(found.length, wanted);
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
player.addEventListener("time", markCard);
bindActions({
  play: { label: "Play or pause", key: " ", run: () => steps.length && player.toggle() },
  previous: { label: "Previous step", key: "ArrowLeft", run: () => goBy(-1) },
  next: { label: "Next step", key: "ArrowRight", run: () => goBy(1) },
});

const { title, videos } = await call("api/library");
document.title = `${title} · stepline`;
$("#title").textContent = title;
$("#facts").textContent = counted(videos.length, "video");
$("#filter").addEventListener("input", listVideos);
listVideos();
