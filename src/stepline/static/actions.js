import { notify } from "./api.js";
import { $, clamp } from "./dom.js";
import { stepsToCheck } from "./session.js";

export const MIN_SPAN_SECONDS = 0.05;

/** Everything that the editor does, by name: its label, its key and its work. Buttons and keys share it. */
export function makeActions(session, player, lanes) {
  const now = () => Math.round(player.seconds * 1000) / 1000;
  const meanStep = () => session.timeline.duration / session.timeline.steps.length;

  /** `change` gets the step's spans as [start, end], the selected one's index, and the playhead. */
  function editSpans(change) {
    const { number, spanIndex } = session;
    const seconds = now();
    return session.edit(() => {
      const spans = session.timeline.steps[number - 1].spans.map(({ start, end }) => [start, end]);
      const changed = change(spans, spanIndex < spans.length ? spanIndex : 0, seconds);
      return changed && { do: "spans", step: number, spans: changed };
    });
  }

  const startingAt = (seconds) => {
    const start = Math.min(seconds, session.timeline.duration - MIN_SPAN_SECONDS);
    return [start, start + meanStep() / 2];
  };
  const endingAt = (seconds) => [Math.max(seconds - meanStep() / 2, 0), Math.max(seconds, MIN_SPAN_SECONDS)];

  function split(spans, _, seconds) {
    const at = spans.findIndex(([start, end]) => start + MIN_SPAN_SECONDS < seconds && seconds < end - MIN_SPAN_SECONDS);
    if (at < 0) return notify("Put the playhead inside one of this step's spans first.");
    return spans.toSpliced(at, 1, [spans[at][0], seconds], [seconds, spans[at][1]]);
  }

  function goTo(number, spanIndex = 0) {
    session.select(clamp(number, 1, session.timeline.steps.length), spanIndex);
    if (session.span) player.seek(session.span.start, session.span);
  }

  function nextToCheck() {
    const steps = stepsToCheck(session.timeline);
    const next = steps[(steps.findIndex((step) => step.number === session.number) + 1) % steps.length];
    if (next) goTo(next.number);
    else notify("Nothing is left to check.");
  }

  const atPlayhead = (name) => () => session.edit({ do: name, step: session.number, seconds: now() });
  const nudge = (seconds) => (event) => player.seek(player.seconds + seconds * (event.shiftKey ? 10 : 1) - 0.001);
  const action = (label, key, run) => ({ label, key, run });
  const actions = {
    play: action("Play or pause", " ", () => player.toggle()),
    back: action("Back a second (with Shift, ten)", "ArrowLeft", nudge(-1)),
    forward: action("On a second (with Shift, ten)", "ArrowRight", nudge(1)),
    littleBack: action("Back a tenth", ",", nudge(-0.1)),
    littleForward: action("On a tenth", ".", nudge(0.1)),
    previous: action("Previous step", "ArrowUp", () => goTo(session.number - 1)),
    next: action("Next step", "ArrowDown", () => goTo(session.number + 1)),
    check: action("Next step to check", "j", nextToCheck),
    loop: action("Loop the step", "l", () => $("#loop").click()),
    wait: action("Pause after each step", "w", () => $("#wait").click()),
    pin: action("This step is here", "p", atPlayhead("pin")),
    confirm: action("Looks right", "c", () => editSpans((spans) => spans)),
    start: action("Start here", "i", () =>
      editSpans((spans, at, seconds) =>
        spans.toSpliced(at, 1, seconds < spans[at]?.[1] ? [seconds, spans[at][1]] : startingAt(seconds)),
      ),
    ),
    end: action("End here", "o", () =>
      editSpans((spans, at, seconds) =>
        spans.toSpliced(at, 1, seconds > spans[at]?.[0] ? [spans[at][0], seconds] : endingAt(seconds)),
      ),
    ),
    add: action("Add a span", "n", () => editSpans((spans, _, seconds) => [...spans, startingAt(seconds)])),
    split: action("Split", "s", () => editSpans(split)),
    remove: action("Delete the span", "Delete", () => editSpans((spans, at) => spans.toSpliced(at, 1))),
    absent: action("Not shown", "a", () => editSpans(() => [])),
    still: action("Use this frame as its still", "f", atPlayhead("still")),
    rename: action("Rename", "r", () => $("#step-text").select()),
    release: action("Unpin", "u", () => session.edit({ do: "release", step: session.number })),
    realign: action("Re-align the other steps", "g", () => session.edit({ do: "realign" })),
    undo: action("Undo (also Ctrl+Z)", "z", () => session.edit({ do: "undo" })),
    redo: action("Redo (also Ctrl+Shift+Z)", "y", () => session.edit({ do: "redo" })),
    zoomIn: action("Zoom in", "+", () => lanes.zoomBy(2)),
    zoomOut: action("Zoom out", "-", () => lanes.zoomBy(0.5)),
    manual: action("Mend the manual", "m", () => $("#manual-dialog").dispatchEvent(new Event("open"))),
    export: action("Export", "e", () => $("#export-dialog").showModal()),
    help: action("These keys", "?", () => $("#help-dialog").showModal()),
  };
  return { actions, editSpans, goTo };
}
