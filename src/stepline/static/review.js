import { call, notify } from "./api.js";
import { $, clamp, clock, reveal } from "./dom.js";
import { once } from "./gestures.js";
import { bindActions } from "./keys.js";
import { drawLanes } from "./lanes.js";
import { Player } from "./player.js";
import { addSeekBar } from "./seek-bar.js";

const STATUSES = { done: "found", unsure: "uncertain", skipped: "absent" };
const MARGIN_SHARE = 0.08;

let queue = [];
// The unsure step on show. Its `spans` include the edges that were moved but are not saved yet.
let item = null;
let isBusy = false;
let movePlayhead = () => {};
const answered = [];
const player = new Player((seconds) => (item && item.start <= seconds && seconds < item.end ? item : null));
const drawSeekBar = addSeekBar(player);

const keyOf = ({ video, cycle, step }) => [video, cycle.cycle, step];
const isBefore = (one, other) => (one.map((part, at) => part - other[at]).find(Boolean) ?? 0) < 0;
const now = () => Math.round(player.seconds * 1000) / 1000;

function reason({ doubt, spans, start, end, standard }) {
  const rule = standard ? ` The manual says: ${standard}.` : "";
  if (!spans.length) return `It was not seen. If it was done, choose “Done here” while it shows.${rule}`;
  const times = `${clock(start, 1)} to ${clock(end, 1)} (${(end - start).toFixed(1)} s)`;
  return doubt === "time" ? `Its time decides. Is it really ${times}?${rule}` : `It may be at ${times}.${rule}`;
}

function draw() {
  const { cycle, duration } = item;
  const margin = MARGIN_SHARE * (cycle.end - cycle.start);
  const shown = [Math.max(Math.min(cycle.start - margin, item.start), 0), Math.min(Math.max(cycle.end + margin, item.end), duration)];
  const steps = item.steps.map(({ number, verdict, spans }) => ({
    number,
    status: STATUSES[verdict],
    spans: (number === item.number ? item.spans : spans).map(([start, end]) => ({ start, end })),
  }));
  movePlayhead = drawLanes($("#lanes"), { shown, steps }, (seconds) => player.seek(seconds));
  movePlayhead(player.seconds);
  drawSeekBar(item.spans.length ? [item] : [], shown);
  const lane = $("#lanes").querySelectorAll(".lane")[item.number - 1];
  lane.classList.add("selected");
  reveal($("#timeline"), lane);
  $("#reason").textContent = reason(item);
  $("[data-action=done]").disabled = !item.spans.length;
}

function show(next) {
  item = next && structuredClone(next);
  $("main").hidden = !item;
  $("#finished").hidden = Boolean(item);
  if (!item) return player.video.pause();
  const cycle = item.cycleCount > 1 ? `, cycle ${item.cycle.cycle} of ${item.cycleCount}` : "";
  $("#place").textContent = `${queue.indexOf(next) + 1} of ${queue.length} · ${item.name}${cycle}`;
  $("#step-title").textContent = `Was step ${item.number} done?`;
  $("#step-text").textContent = item.text ?? "";
  $("#step-picture").hidden = !item.hasPicture;
  if (item.hasPicture) $("#step-picture").src = `steps/${item.video}/${item.step}`;
  player.duration = item.duration;
  player.open(`videos/${item.video}`, item.isThere);
  player.seek(item.start, item);
  player.play();
  draw();
}

/** Shows the first unsure step from `key` on. After the last comes the first. */
function take({ title, results, reviewedCount, canUndo, queue: newQueue }, key) {
  queue = newQueue;
  document.title = `${title} · stepline`;
  $("#title").textContent = title;
  $("#facts").textContent = `${queue.length} to review · cycles: ${Object.entries(results).map(([name, count]) => `${count} ${name}`).join(", ")}`;
  $("[data-action=undo]").disabled = !canUndo;
  $("[data-action=learn]").disabled = !reviewedCount || !queue.length;
  show((key && queue.find((one) => !isBefore(keyOf(one), key))) ?? queue[0]);
}

/** One request at a time. A key that is pressed meanwhile would answer for a step that nobody has seen. */
async function work(doing, request, key = item && keyOf(item)) {
  if (isBusy) return;
  isBusy = true;
  $("#state").textContent = doing;
  try {
    take(await request(), key);
    $("#state").textContent = doing && "Saved";
  } catch (error) {
    notify(error.message, "bad");
    $("#state").textContent = doing && "Not saved";
    if (error.status === 409) take(await call("api/review"), key);
  } finally {
    isBusy = false;
  }
}

function answer(edit) {
  if (!item) return;
  const [{ video, revision, cycle, step }, key] = [item, keyOf(item)];
  work("Saving…", async () => {
    const state = await call("api/answer", { video, revision, cycle: cycle.cycle, edit: { ...edit, step } });
    answered.push(key);
    return state;
  });
}

async function learn() {
  const [before, videos] = [queue.length, await call("api/examples", {})];
  for (const [done, video] of videos.entries()) {
    $("#state").textContent = `Placing video ${done + 1} of ${videos.length} again…`;
    await call(`api/examples/${video}`, {});
  }
  const state = await call("api/review");
  notify(`To review: ${before} before, and ${state.queue.length} now.`);
  return state;
}

function setEdge(side) {
  if (!item) return;
  const { start, end } = { ...item, [side]: now() };
  if (start >= end) return notify(`The ${side} would be on the wrong side of the other edge.`);
  const others = item.spans.filter(([first, last]) => first !== item.start || last !== item.end);
  Object.assign(item, { start, end, spans: [...others, [start, end]] });
  // The playhead may have been outside the step, where nothing loops.
  player.seek(player.seconds, item);
  draw();
}

function goBy(count) {
  if (!item || isBusy) return;
  const index = queue.findIndex((one) => !isBefore(keyOf(one), keyOf(item)));
  show(queue.at((index + count) % queue.length));
}

const nudge = (seconds) => (event) => player.seek(clamp(player.seconds + seconds * (event.shiftKey ? 10 : 1), 0, Infinity));
const action = (label, key, run) => ({ label, key, run });
bindActions({
  play: action("Play or pause", " ", () => player.toggle()),
  back: action("Back a second", "ArrowLeft", nudge(-1)),
  forward: action("On a second", "ArrowRight", nudge(1)),
  previous: action("The one before", "ArrowUp", () => goBy(-1)),
  next: action("Leave it for later", "ArrowDown", () => goBy(1)),
  done: action("Done, as shown", "d", once(() => item?.spans.length && answer({ do: "settle", spans: item.spans }))),
  skipped: action("Skipped", "s", once(() => answer({ do: "settle", spans: [] }))),
  here: action("Done here, at the playhead", "p", once(() => answer({ do: "pin", seconds: now() }))),
  start: action("Start here", "i", () => setEdge("start")),
  end: action("End here", "o", () => setEdge("end")),
  undo: action("Undo", "z", once(() => isBusy || work("Undoing…", () => call("api/undo", {}), answered.pop()))),
  learn: action("Use reviewed cycles as examples", "e", once(() => $("[data-action=learn]").disabled || work("Placing…", learn))),
});
$("#loop").checked = true;
$("#wait").parentElement.hidden = true;
// A browser lets only a silent video start by itself.
$("#mute").checked = player.video.muted = true;
player.addEventListener("time", () => movePlayhead(player.seconds));
player.addEventListener("source", () => item && player.play());
window.addEventListener("resize", () => item && draw());
work("", () => call("api/review"));
