const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const TICK_SPACING_PX = 70;

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function clock(seconds) {
  const text = new Date(Math.floor(seconds) * 1000).toISOString().slice(11, 19);
  return text.replace(/^00:/, "").replace(/^0/, "");
}

function isShowing(step, seconds) {
  return step.spans.some((span) => span.start <= seconds && seconds < span.end);
}

/**
 * Draws a ruler and a lane for each step into `container`. A click calls `seek(seconds)`.
 * Returns a function that moves the playhead to a time.
 */
function drawLanes(container, { duration, steps }, seek) {
  const percent = (seconds) => `${(100 * seconds) / duration}%`;

  function addRow(className, label) {
    const row = element("div", className);
    const track = element("div", "lane-track");
    track.addEventListener("click", (event) => {
      const { left, width } = track.getBoundingClientRect();
      seek((duration * (event.clientX - left)) / width);
    });
    row.append(element("span", "lane-label", label), track);
    container.append(row);
    return track;
  }

  function bar(step, span) {
    const button = element("button", "bar");
    button.title = `Step ${step.number}, ${clock(span.start)} to ${clock(span.end)}`;
    if (step.text) button.title += `: ${step.text}`;
    button.style.left = percent(span.start);
    button.style.width = percent(span.end - span.start);
    button.addEventListener("click", (event) => {
      event.stopPropagation();
      seek(span.start);
    });
    return button;
  }

  const ruler = addRow("ruler", "");
  const smallestTick = (duration * TICK_SPACING_PX) / ruler.clientWidth;
  const tickSeconds = TICK_SECONDS.find((seconds) => seconds >= smallestTick) ?? duration;
  for (let seconds = 0; seconds < duration - smallestTick / 2; seconds += tickSeconds) {
    const tick = element("span", "tick", clock(seconds));
    tick.style.left = percent(seconds);
    ruler.append(tick);
  }

  const lanes = steps.map((step) => {
    const track = addRow(`lane ${step.status}`, step.number);
    track.append(...step.spans.map((span) => bar(step, span)));
    if (!step.spans.length) track.append(element("span", "lane-note", "not seen"));
    return track.parentElement;
  });
  container.append(element("div", "playhead"));

  return (seconds) => {
    container.style.setProperty("--progress", Math.min(seconds / duration, 1));
    lanes.forEach((lane, index) => lane.classList.toggle("current", isShowing(steps[index], seconds)));
  };
}
