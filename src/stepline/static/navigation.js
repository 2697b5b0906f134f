import { notify } from "./api.js";
import { $, clamp } from "./dom.js";
import { spanNamed } from "./span-names.js";

/** Going to a step or a cycle. While steps are being marked, this chooses the next one and the video plays on. */
export function makeNavigation({ session, selection, player, marker, checklist }) {
  function goTo(key, spanName) {
    const step = session.stepWith(key);
    if (!step) return;
    if (marker.isOn) return marker.choose(key);
    const span = spanNamed(step.spans, spanName) ?? step.spans[0];
    selection.choose(key, span?.names[0]);
    if (span) player.seek(span.start, span);
  }

  /** `direction` is 1 or -1. */
  function goBy(direction) {
    const { steps } = session.timeline;
    const number = marker.isOn ? numberToMark() : selection.step.number;
    const beyond = direction > 0 ? steps.slice(number) : steps.slice(0, number - 1).reverse();
    // The page would return from an absent step to the one that is playing, and never get past it.
    const isFollowing = !marker.isOn && !player.video.paused && $("#follow").checked;
    const step = beyond.find(({ spans }) => spans.length || !isFollowing) ?? steps[number - 1];
    if (step) goTo(step.key);
  }

  function numberToMark() {
    const { next } = marker;
    return next?.step && !next.cycle ? next.step.number : session.timeline.steps.length + 1;
  }

  async function goToCycle(choose) {
    marker.stop();
    await session.showCycle((number) => clamp(choose(number), 1, session.timeline.cycles.length));
    const { cycles, cycle } = session.timeline;
    player.seek(cycles[cycle - 1].start);
  }

  function goToCheck(step) {
    // The page would follow the video away from an absent step, and the next answer would go to another.
    if (!step.spans.length) player.video.pause();
    goTo(step.key);
  }

  /** Leaves a cycle only once the last answer, which is `saving`, is saved. */
  async function nextToCheck(saving) {
    marker.stop();
    const next = checklist.after(selection.step.key);
    if (next) return goToCheck(next);
    if ((await saving) || session.pending || checklist.steps.length) return;
    const { cycles, cycle } = session.timeline;
    const unsure = cycles.flatMap(({ isUnsure }, index) => (isUnsure ? [index + 1] : []));
    const other = unsure.find((number) => number > cycle) ?? unsure[0];
    if (!other) return notify("Nothing is left to check.");
    await goToCycle(() => other);
    if (checklist.steps.length) goToCheck(checklist.steps[0]);
  }

  return { goTo, goBy, goToCycle, nextToCheck };
}
