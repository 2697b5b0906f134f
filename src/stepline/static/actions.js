import { notify } from "./api.js";
import { $, clamp } from "./dom.js";
import { once } from "./gestures.js";
import { Hint, stepsToCheck } from "./session.js";
import { withEdgeAtPlayhead, withSpanAdded, withSpanSplit, withoutSpan } from "./span-edits.js";
import { spanNamed } from "./span-names.js";

/**
 * Everything that the editor does, by name: its label, its key and its function. Buttons and keys both use it.
 * An edit records its step, its span and the playhead when it is asked for, since it may wait in the queue while they move.
 */
export function makeActions(session, selection, player, lanes) {
  const now = () => Math.round(player.seconds * 1000) / 1000;

  /** `change` gets the step's spans, and the selected span if it still exists. */
  function editSpans({ key, spanName }, change) {
    session.editStep(key, ({ spans }) => {
      const changed = change(spans, spanName ? spanNamed(spans, spanName) : spans[0]);
      return changed && { do: "spans", spans: changed };
    });
  }

  function editStep({ key }, edit) {
    session.editStep(key, () => edit);
  }

  function setEdge(side) {
    const [aim, seconds, name] = [selection.aimAtChosen(), now(), selection.expectSpan()];
    editSpans(aim, (spans, span) => withEdgeAtPlayhead(spans, span, side, seconds, name, session.timeline));
    // This step is finished, so the next edit applies to whichever step is playing then.
    if (side === "end") selection.forgetChoice();
  }

  function add() {
    const [aim, seconds, name] = [selection.aimAtChosen(), now(), selection.expectSpan()];
    editSpans(aim, (spans) => withSpanAdded(spans, seconds, name, session.timeline));
  }

  function split() {
    if (session.timeline.isDraft) return editStep(selection.aim(), { do: "divide", seconds: now() });
    const [aim, seconds, name] = [selection.aim(), now(), selection.expectSpan()];
    editSpans(aim, (spans) => withSpanSplit(spans, seconds, name));
  }

  function join() {
    session.editStep(selection.aim().key, ({ number }) => {
      if (!session.timeline.isDraft) throw new Hint("A manual's steps are merged under Mend the manual.");
      if (number === session.timeline.steps.length) throw new Hint("This is the last step.");
      return { do: "join" };
    });
  }

  const removeSpan = (aim) => editSpans(aim, withoutSpan);

  function goBack(command) {
    session.edit(() => {
      if (session.can(command)) return { do: command };
      if (session.timeline[`${command}Tab`] === null) return null;
      throw new Hint(`That edit was made in another tab, and only that tab can ${command} it.`);
    });
  }

  function goTo(key, spanName) {
    const step = session.stepWith(key);
    if (!step) return;
    const span = spanNamed(step.spans, spanName) ?? step.spans[0];
    selection.choose(key, span?.names[0]);
    if (span) player.seek(span.start, span);
  }

  function goBy(count) {
    const { steps } = session.timeline;
    goTo(steps[clamp(selection.step.number + count, 1, steps.length) - 1].key);
  }

  async function goToCycle(choose) {
    await session.showCycle((number) => clamp(choose(number), 1, session.timeline.cycles.length));
    const { cycles, cycle } = session.timeline;
    player.seek(cycles[cycle - 1].start);
  }

  function editCycle(verb) {
    const seconds = now();
    session.edit(() => ({ do: `${verb} cycle`, seconds }));
  }

  function nextToCheck() {
    const steps = stepsToCheck(session.timeline);
    const next = steps[(steps.indexOf(selection.step) + 1) % steps.length];
    const { cycles, cycle } = session.timeline;
    const unsure = cycles.flatMap(({ isUnsure }, index) => (isUnsure ? [index + 1] : []));
    const other = unsure.find((number) => number > cycle) ?? unsure[0];
    if (next) goTo(next.key);
    else if (other && other !== cycle) goToCycle(() => other).then(nextToCheck);
    else notify("Nothing is left to check.");
  }

  const open = (dialog) => () => $(dialog).dispatchEvent(new Event("open"));
  const nudge = (seconds) => (event) => player.seek(player.seconds + seconds * (event.shiftKey ? 10 : 1));
  const action = (label, key, run) => ({ label, key, run });
  const editing = (label, key, run) => action(label, key, once(run));
  const actions = {
    play: action("Play or pause", " ", () => player.toggle()),
    back: action("Back a second (with Shift, ten)", "ArrowLeft", nudge(-1)),
    forward: action("On a second (with Shift, ten)", "ArrowRight", nudge(1)),
    littleBack: action("Back a tenth", ",", nudge(-0.1)),
    littleForward: action("On a tenth", ".", nudge(0.1)),
    previous: action("Previous step", "ArrowUp", () => goBy(-1)),
    next: action("Next step", "ArrowDown", () => goBy(1)),
    check: action("Next step to check", "j", nextToCheck),
    loop: action("Loop the step", "l", () => $("#loop").click()),
    wait: action("Pause after each step", "w", () => $("#wait").click()),
    pin: editing("This step is here", "p", () => editStep(selection.aimAtChosen(), { do: "pin", seconds: now() })),
    confirm: editing("Looks right", "c", () => editSpans(selection.aim(), (spans) => spans)),
    start: editing("Start here", "i", () => setEdge("start")),
    end: editing("End here", "o", () => setEdge("end")),
    add: editing("Add a span", "n", add),
    split: editing("Split", "s", split),
    join: editing("Join a drafted step with the next", "b", join),
    remove: editing("Delete the span", "Delete", () => removeSpan(selection.aim())),
    absent: editing("Not shown", "a", () => editSpans(selection.aim(), () => [])),
    still: editing("Use this frame as its still", "f", () => editStep(selection.aim(), { do: "still", seconds: now() })),
    rename: action("Rename", "r", () => $("#step-text").select()),
    release: editing("Unpin", "u", () => editStep(selection.aim(), { do: "release" })),
    realign: editing("Re-align the other steps", "g", () => session.edit(() => ({ do: "realign" }))),
    previousCycle: action("Previous cycle", "[", () => goToCycle((number) => number - 1)),
    nextCycle: action("Next cycle", "]", () => goToCycle((number) => number + 1)),
    startCycle: editing("The cycle starts here", "{", () => editCycle("start")),
    endCycle: editing("The cycle ends here", "}", () => editCycle("end")),
    splitCycle: editing("Split the cycle here", "x", () => editCycle("split")),
    joinCycle: editing("Join the cycle with the next", "k", () => editCycle("join")),
    addCycle: editing("Add a cycle from here", "v", () => editCycle("add")),
    removeCycle: editing("Remove the cycle", "d", () => editCycle("remove")),
    undo: action("Undo (also Ctrl+Z)", "z", () => goBack("undo")),
    redo: action("Redo (also Ctrl+Shift+Z)", "y", () => goBack("redo")),
    zoomIn: action("Zoom in", "+", () => lanes.zoomBy(2)),
    zoomOut: action("Zoom out", "-", () => lanes.zoomBy(0.5)),
    manual: action("Mend the manual", "m", open("#manual-dialog")),
    export: action("Export", "e", open("#export-dialog")),
    help: action("These keys", "?", () => $("#help-dialog").showModal()),
  };
  return { actions, goTo, goToCycle, removeSpan };
}
