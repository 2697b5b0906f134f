import { makeActions } from "./actions.js";
import { mendManual } from "./boxes.js";
import { Checklist } from "./checklist.js";
import { drawCycles } from "./cycle-strip.js";
import { $, button, clock } from "./dom.js";
import { Drafts } from "./drafts.js";
import { offerExports } from "./exports.js";
import { isPressing } from "./gestures.js";
import { bindActions } from "./keys.js";
import { LaneEditor } from "./lane-editor.js";
import { Marker } from "./marker.js";
import { showMarking } from "./marking-panel.js";
import { makeNavigation } from "./navigation.js";
import { Player } from "./player.js";
import { showSaveState } from "./save-state.js";
import { Selection } from "./selection.js";
import { Session } from "./session.js";
import { listSteps } from "./step-list.js";
import { showStep } from "./step-panel.js";

const session = new Session();
const selection = new Selection(session);
const drafts = new Drafts(session);
const checklist = new Checklist(session);
// While steps are being marked, the old spans must neither loop nor pause the video.
const player = new Player((seconds) => (marker.isOn ? undefined : activeAt(seconds)?.span));
const marker = new Marker(session, selection, player);
const parts = { session, selection, player, marker, checklist };
const commands = makeActions({ ...parts, lanes: new LaneEditor(parts), navigation: makeNavigation(parts) });

/** The step and span at a time: the selected step if it is under way, or else the one that began last. */
function activeAt(seconds) {
  const candidates = session.timeline.steps
    .flatMap((step) => step.spans.map((span) => ({ step, span })))
    .filter(({ span }) => span.start <= seconds && seconds < span.end)
    .sort((one, other) => other.span.start - one.span.start);
  return candidates.find(({ step }) => step === selection.step) ?? candidates[0];
}

/** Says which step an edit at the playhead applies to, if that is not the displayed step. */
function showChoice() {
  const { step, stepLeftBehind } = selection;
  const label = stepLeftBehind ? `Step ${stepLeftBehind.number} is here` : "This step is here";
  if ($("[data-action=pin]").textContent !== label) $("[data-action=pin]").textContent = label;
  $("#choice").hidden = !stepLeftBehind;
  if (!stepLeftBehind) return;
  const instead = button("link", `Choose step ${step.number}`, () => selection.choose(step.key));
  $("#choice").replaceChildren(`Pin, start, end and add go to step ${stepLeftBehind.number}. `, instead);
}

// Only playback moves the selection, so that a person can select a step and then seek to where it belongs.
// It stays put while the pointer is down, so that a button applies to the step that was displayed when it was pressed.
player.addEventListener("time", () => {
  if (marker.isOn) return;
  const active = !player.video.paused && $("#follow").checked && !isPressing() && activeAt(player.seconds);
  if (active) selection.follow(active.step, active.span);
  else if (active === undefined && !selection.stepLeftBehind && !session.pending) followCycle();
});

let isFollowing = false;
async function followCycle() {
  const { cycles, cycle } = session.timeline;
  const number = cycles.findIndex(({ start, end }) => start <= player.seconds && player.seconds < end) + 1;
  if (isFollowing || !number || number === cycle) return;
  isFollowing = true;
  // After a failure it stays set, so that the request is not repeated for every frame.
  isFollowing = Boolean(await session.showCycle(() => number));
}

function showCycles() {
  const { cycles, cycle } = session.timeline;
  const isShift = cycles.length > 1;
  $("#cycles").hidden = !isShift;
  $("#first-split").hidden = isShift || session.timeline.isDraft;
  $("#cycle-title").textContent = `Cycle ${cycle} of ${cycles.length}`;
  drawCycles($(".cycle-strip"), session.timeline, (number) => commands.goToCycle(() => number));
}

session.addEventListener("change", () => {
  const { title, duration, steps, mismatch, videoStamp, hasEvidence, isDraft } = session.timeline;
  document.title = `${title} · stepline`;
  $("#title").textContent = title;
  $("#facts").textContent = `${clock(duration)} · ${steps.length} step${steps.length > 1 ? "s" : ""}`;
  $("#mismatch").hidden = !mismatch;
  $("#no-evidence").hidden = hasEvidence || isDraft;
  $("[data-action=join]").hidden = !isDraft;
  $("[data-action=split]").textContent = isDraft ? "Split the step" : "Split";
  $("[data-action=realign]").hidden = isDraft;
  for (const command of ["undo", "redo"]) $(`[data-action=${command}]`).disabled = !session.can(command);
  player.duration = duration;
  player.open(`videos/own?${videoStamp}`, Boolean(videoStamp));
  showChoice();
  showCycles();
});
selection.addEventListener("select", showChoice);
window.addEventListener("focus", () => session.timeline && session.refresh());

showSaveState(session, drafts);
showStep(session, selection, drafts, player, commands);
showMarking(parts);
listSteps(session, selection, checklist, commands);
mendManual(session, selection, player);
await session.refresh();
if (session.timeline) {
  bindActions(commands.actions);
  offerExports(session);
  $("[data-action=export]").disabled = false;
  drafts.restore();
  const last = drafts.all.at(-1);
  if (last) commands.goTo(last.key, last.spanName);
}
