import { $ } from "./dom.js";
import { once } from "./gestures.js";
import { Hint } from "./session.js";
import { withEdgeAtPlayhead, withSpanAdded, withSpanSplit, withoutSpan } from "./span-edits.js";
import { spanNamed } from "./span-names.js";

/**
 * Everything that the editor does, by name: its label, its key and its function. Buttons and keys both use it.
 * An edit records its step, its span and the playhead when it is asked for, since it may wait in the queue while they move.
 */
export function makeActions({ session, selection, player, marker, checklist, lanes, navigation }) {
  const { goBy, goToCycle, nextToCheck } = navigation;
  const now = () => Math.round(player.seconds * 1000) / 1000;

  /** `change` gets the step's spans, and the selected span if it still exists. */
  function editSpans({ key, spanName }, change) {
    return session.editStep(key, ({ spans }) => {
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

  async function goBack(command) {
    let running = null;
    await session.edit(() => {
      ({ running } = marker);
      if (session.can(command)) return { do: command };
      if (session.timeline[`${command}Tab`] === null) return null;
      throw new Hint(`That edit was made in another tab, and only that tab can ${command} it.`);
    });
    if (command === "undo") marker.replay(running);
  }

  function editCycle(verb) {
    const seconds = now();
    marker.stop();
    session.edit(() => ({ do: `${verb} cycle`, seconds }));
  }

  /** Gives the displayed step the spans that `change` returns, and goes on without waiting for the server. A refusal comes back to it. */
  async function settle(change) {
    const aim = selection.aim();
    const saving = checklist.settle(aim.key, editSpans(aim, change));
    nextToCheck(saving);
    const next = selection.step.key;
    if ((await saving) && next !== aim.key && next === selection.step.key) navigation.goTo(aim.key);
  }

  function rename() {
    marker.stop();
    $("#step-text").select();
  }

  function setSpeed(speed) {
    $("#speed").value = speed;
    $("#speed").dispatchEvent(new Event("change"));
  }

  const open = (dialog) => () => $(dialog).dispatchEvent(new Event("open"));
  const nudge = (seconds) => (event) => player.seek(player.seconds + seconds * (event.shiftKey ? 10 : 1));
  const action = (label, key, run) => ({ label, key, run });
  const editing = (label, key, run) => action(label, key, once(run));
  // Two quick clicks are two marks, so only a held key is ignored.
  const marking = (label, key, verb) => action(label, key, (event) => event.repeat || marker.advance(verb, event));
  const actions = {
    mark: marking("The next step starts here", "t", "mark"),
    skip: marking("Skip the next step", "h", "skip"),
    stop: action("Stop marking", "Escape", () => marker.stop()),
    play: action("Play or pause", " ", () => player.toggle()),
    ...Object.fromEntries(["1", "2", "4"].map((speed) => [`speed${speed}`, action(`Play at ${speed}×`, speed, () => setSpeed(speed))])),
    back: action("Back a second (with Shift, ten)", "ArrowLeft", nudge(-1)),
    forward: action("On a second (with Shift, ten)", "ArrowRight", nudge(1)),
    littleBack: action("Back a tenth", ",", nudge(-0.1)),
    littleForward: action("On a tenth", ".", nudge(0.1)),
    previous: action("Previous step", "ArrowUp", () => goBy(-1)),
    next: action("Next step", "ArrowDown", () => goBy(1)),
    check: action("Next step to check", "j", () => nextToCheck()),
    loop: action("Loop the step", "l", () => $("#loop").click()),
    wait: action("Pause after each step", "w", () => $("#wait").click()),
    pin: editing("This step is here", "p", () => editStep(selection.aimAtChosen(), { do: "pin", seconds: now() })),
    confirm: editing("Looks right", "c", () => settle((spans) => spans)),
    start: editing("Start here", "i", () => setEdge("start")),
    end: editing("End here", "o", (event) => (marker.isOn ? marker.finish(event) : setEdge("end"))),
    add: editing("Add a span", "n", add),
    split: editing("Split", "s", split),
    join: editing("Join a drafted step with the next", "b", join),
    remove: editing("Delete the span", "Delete", () => removeSpan(selection.aim())),
    absent: editing("Not shown", "a", () => settle(() => [])),
    still: editing("Use this frame as its still", "f", () => editStep(selection.aim(), { do: "still", seconds: now() })),
    rename: action("Rename", "r", rename),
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
  return { actions, removeSpan, ...navigation };
}
