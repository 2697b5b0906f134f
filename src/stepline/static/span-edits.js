// Each function takes a step's spans and returns them as they should be.
import { Hint } from "./session.js";

export const MIN_SPAN_SECONDS = 0.05;
export const OTHER_SIDE = { start: "end", end: "start" };

const SHARED_EDGE_SECONDS = 0.02;

const without = (spans, gone) => spans.filter((span) => span !== gone);

/** A short span that has its `side`, "start" or "end", at `seconds`, and runs into none of the `others`. */
function spanAt(others, side, seconds, { duration, shown: [from, to], steps }) {
  const length = (to - from) / steps.length / 2;
  if (side === "start") {
    const start = Math.min(seconds, duration - MIN_SPAN_SECONDS);
    return { start, end: Math.min(start + length, ...others.map((span) => span.start).filter((edge) => edge > start)) };
  }
  const end = Math.max(seconds, MIN_SPAN_SECONDS);
  return { start: Math.max(end - length, 0, ...others.map((span) => span.end).filter((edge) => edge < end)), end };
}

export function withSpanAdded(spans, seconds, name, timeline) {
  const added = { ...spanAt(spans, "start", seconds, timeline), names: [name] };
  if (spans.some(({ start, end }) => start <= added.start && added.start < end)) {
    throw new Hint("The playhead is inside one of this step's spans. Move it, or split the span.");
  }
  return [...spans, added];
}

/** The later part is the new one. */
export function withSpanSplit(spans, seconds, name) {
  const whole = spans.find(({ start, end }) => start + MIN_SPAN_SECONDS < seconds && seconds < end - MIN_SPAN_SECONDS);
  if (!whole) throw new Hint("Put the playhead inside one of this step's spans first.");
  return [...without(spans, whole), { ...whole, end: seconds }, { start: seconds, end: whole.end, names: [name] }];
}

export const withoutSpan = (spans, span) => span && without(spans, span);

/** The span under the playhead, or else the `selected` one, starts or ends there. */
export function withEdgeAtPlayhead(spans, selected, side, seconds, name, timeline) {
  const isUnder = ({ start, end }) => (side === "start" ? start <= seconds && seconds < end : start < seconds && seconds <= end);
  const span = spans.find(isUnder) ?? selected;
  const others = without(spans, span);
  const moved = { ...span, [side]: seconds };
  const times = moved.start < moved.end ? moved : spanAt(others, side, seconds, timeline);
  return [...others, { ...times, names: [name, ...(span?.names ?? [])] }];
}

/** The other steps' spans that end where this `span` starts, or start where it ends, each with its `step`. */
export function spansSharing(steps, owner, span, side) {
  const isShared = (other) => Math.abs(other[OTHER_SIDE[side]] - span[side]) < SHARED_EDGE_SECONDS;
  return steps.flatMap((step) => (step === owner ? [] : step.spans.filter(isShared).map((other) => ({ step, span: other }))));
}

export const withSpanAt = (spans, span, start) => [...without(spans, span), { ...span, start, end: Math.round(1e6 * (start + span.end - span.start)) / 1e6 }];

/** A start past the end, or an end before the start, moves the whole span. */
export function withEdge(spans, span, side, seconds) {
  const length = span.end - span.start;
  const moved = { ...span, [side]: seconds };
  if (moved.start >= moved.end) {
    Object.assign(moved, side === "start" ? { end: seconds + length } : { start: Math.max(seconds - length, 0) });
  }
  return [...without(spans, span), moved];
}
