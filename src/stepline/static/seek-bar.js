import { $, clock, element } from "./dom.js";

/** Adds a seek bar under the player's screen. Returns a function that marks some spans along it, for all of the video or the times `shown`. */
export function addSeekBar(player) {
  const slider = Object.assign(element("input"), { type: "range", step: "any", value: 0, disabled: true, ariaLabel: "Position in the video" });
  const track = element("div", "seek-track");
  let spans = [];
  let shown;

  function showTime() {
    slider.value = player.seconds;
    slider.ariaValueText = clock(player.seconds, 1);
    spans.forEach((span, index) => track.children[index]?.classList.toggle("current", span === player.span));
  }

  function draw() {
    const { duration } = player.video;
    slider.disabled = !Number.isFinite(duration);
    if (slider.disabled) return track.replaceChildren();
    const [from, to] = shown ?? [0, duration];
    const percent = (seconds) => `${(100 * seconds) / (to - from)}%`;
    Object.assign(slider, { min: from, max: to });
    const marks = spans.map(({ start, end }) => {
      const mark = element("span");
      Object.assign(mark.style, { left: percent(start - from), width: percent(end - start) });
      return mark;
    });
    track.replaceChildren(...marks);
    showTime();
  }

  $("#player .screen").after(element("div", "seek-bar", track, slider));
  slider.addEventListener("input", () => player.scrub(slider.valueAsNumber));
  player.addEventListener("time", showTime);
  for (const name of ["durationchange", "emptied"]) player.video.addEventListener(name, draw);
  return (newSpans, newShown) => {
    [spans, shown] = [newSpans, newShown];
    draw();
  };
}
