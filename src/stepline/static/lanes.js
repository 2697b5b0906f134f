import { button, clamp, clock, element, keyed, redraw } from "./dom.js";

const TICK_SECONDS = [0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const TICK_SPACING_PX = 70;

export function isShowing(step, seconds) {
  return step.spans.some((span) => span.start <= seconds && seconds < span.end);
}

export function describeSpan(step, span) {
  const name = `Step ${step.number}, ${clock(span.start)} to ${clock(span.end)}`;
  return step.text ? `${name}: ${step.text}` : name;
}

/**
 * Draws a ruler and a lane for each step into `container`, for the stretch of time that is `shown`.
 * What lies outside the times of the `cycle`, if one is given, is shaded. A click calls `seek(seconds, step, span)`.
 * The `strips` are rows to put below the ruler. Returns a function that moves the playhead to a time.
 */
export function drawLanes(container, { shown: [from, to], steps, cycle, strips = [] }, seek) {
  const duration = to - from;
  const percent = (seconds) => `${(100 * seconds) / duration}%`;

  function shade(start, end) {
    const made = element("span", "outside");
    Object.assign(made.style, { left: percent(start - from), width: percent(end - start) });
    return start < end && made;
  }

  function row(className, step, ...children) {
    const track = element("div", "lane-track", ...children, ...(cycle ? [shade(from, cycle.start), shade(cycle.end, to)] : []));
    track.addEventListener("click", (event) => {
      const { left, width } = track.getBoundingClientRect();
      if (!event.target.closest(".bar")) seek(from + (duration * (event.clientX - left)) / width, step);
    });
    return element("div", className, element("span", "lane-label", step?.number), track);
  }

  function bar(step, span, index) {
    const made = button("bar", describeSpan(step, span), () => seek(span.start, step, span), "");
    made.style.left = percent(span.start - from);
    made.style.width = percent(span.end - span.start);
    return keyed(`bar-${step.number}-${index}`, made);
  }

  const smallestTick = (duration * TICK_SPACING_PX) / container.clientWidth;
  const tickSeconds = TICK_SECONDS.find((seconds) => seconds >= smallestTick) ?? duration;
  const ticks = [];
  for (let seconds = Math.ceil(from / tickSeconds) * tickSeconds; seconds < to - smallestTick / 2; seconds += tickSeconds) {
    ticks.push(element("span", "tick", clock(seconds, tickSeconds < 1 ? 1 : 0)));
    ticks.at(-1).style.left = percent(seconds - from);
  }
  const lanes = steps.map((step) => {
    const bars = step.spans.map((span, index) => bar(step, span, index));
    return row(`lane ${step.status}`, step, ...bars, !bars.length && element("span", "lane-note", "not seen"));
  });
  const playhead = element("div", "playhead");
  redraw(container, [row("ruler", undefined, ...ticks), ...strips, ...lanes, playhead]);

  return (seconds) => {
    container.style.setProperty("--progress", clamp((seconds - from) / duration, 0, 1));
    lanes.forEach((lane, index) => lane.classList.toggle("current", isShowing(steps[index], seconds)));
  };
}
