import { makeActions } from "./actions.js";
import { mendManual } from "./boxes.js";
import { $, clock } from "./dom.js";
import { offerExports } from "./exports.js";
import { bindActions } from "./keys.js";
import { LaneEditor } from "./lane-editor.js";
import { Player } from "./player.js";
import { Session } from "./session.js";
import { listSteps } from "./step-list.js";
import { showStep } from "./step-panel.js";

const session = new Session();
const player = new Player((seconds) => takeAt(seconds)?.span);
const commands = makeActions(session, player, new LaneEditor(session, player));

/** The selected step if it is under way, and else the one that began last. */
function takeAt(seconds) {
  const takes = session.timeline.steps
    .flatMap((step) => step.spans.map((span, index) => ({ step, span, index })))
    .filter(({ span }) => span.start <= seconds && seconds < span.end)
    .sort((one, other) => other.span.start - one.span.start);
  return takes.find(({ step }) => step.number === session.number) ?? takes[0];
}

// Only playback moves the selection, so that a person can carry a step to another moment.
player.addEventListener("time", () => {
  const take = !player.video.paused && $("#follow").checked && takeAt(player.seconds);
  if (take) session.select(take.step.number, take.index);
});

session.addEventListener("change", () => {
  const { title, duration, steps, mismatch, canUndo, canRedo, hasVideo, hasEvidence } = session.timeline;
  document.title = `${title} · stepline`;
  $("#title").textContent = title;
  $("#facts").textContent = `${clock(duration)} · ${steps.length} step${steps.length > 1 ? "s" : ""}`;
  $("#mismatch").hidden = !mismatch;
  $("#no-evidence").hidden = hasEvidence;
  $("[data-action=undo]").disabled = !canUndo;
  $("[data-action=redo]").disabled = !canRedo;
  player.duration = duration;
  player.open("/videos/own", hasVideo);
});
session.addEventListener("saving", () => {
  $("#saved").textContent = session.pending ? "Saving…" : session.failed ? "Not saved" : "Saved";
  $("#saved").classList.toggle("bad", !session.pending && session.failed);
});
window.addEventListener("focus", () => session.refresh());
window.addEventListener("beforeunload", (event) => session.pending && event.preventDefault());

showStep(session, player, commands);
listSteps(session, commands);
mendManual(session);
await session.refresh();
if (session.timeline) {
  bindActions(commands.actions);
  offerExports(session.timeline.formats);
}
