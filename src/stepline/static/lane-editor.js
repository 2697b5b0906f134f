import { call } from "./api.js";
import { $, clamp, clock, drag, element, reveal } from "./dom.js";
import { betweenGestures, isPressing } from "./gestures.js";
import { drawLanes } from "./lanes.js";
import { inCycle } from "./session.js";
import { MIN_SPAN_SECONDS, withEdge } from "./span-edits.js";
import { spanNamed } from "./span-names.js";

const MAX_PX_PER_SECOND = 200;
const MAX_WIDTH_PX = 120000;
const SNAP_PX = 6;
const RULER_PX = 26;

/** The lanes with what the editor adds: zoom, heat strips, edges to drag, and a frame on hover. */
export class LaneEditor {
  #scroller = $("#lanes-scroller");
  #lanes = $("#lanes");
  #zoom = 1;
  // The steps in the lanes, which lag behind the timeline during a gesture.
  #drawn = [];
  #strips = [];
  #stripsKey = null;
  #movePlayhead = () => {};

  constructor(session, selection, player) {
    Object.assign(this, { session, selection, player });
    session.addEventListener("change", this.#draw);
    selection.addEventListener("select", () => this.#mark());
    player.addEventListener("time", () => this.#follow());
    player.addEventListener("source", () => ($("#peek video").src = player.video.src));
    window.addEventListener("resize", () => session.timeline && betweenGestures(this.#draw));
    this.#scroller.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(event.deltaY < 0 ? 1.3 : 1 / 1.3, this.#secondsAt(event));
    });
    this.#lanes.addEventListener("pointermove", (event) => this.#peek(event));
    this.#lanes.addEventListener("pointerleave", () => ($("#peek").hidden = true));
  }

  /** The time `around` stays where it is on the screen. */
  zoomBy(factor, around = this.player.seconds) {
    if (isPressing()) return;
    const widest = Math.min(MAX_PX_PER_SECOND * this.#shown.length, MAX_WIDTH_PX);
    const before = this.#pxAt(around);
    this.#zoom = clamp(this.#zoom * factor, 1, Math.max(widest / this.#scroller.clientWidth, 1));
    this.#lanes.style.width = `${100 * this.#zoom}%`;
    this.#draw();
    this.#scroller.scrollLeft += this.#pxAt(around) - before;
  }

  get #track() {
    return this.#lanes.querySelector(".lane-track").getBoundingClientRect();
  }

  get #shown() {
    const [from, to] = this.session.timeline.shown;
    return { from, to, length: to - from };
  }

  #pxAt(seconds) {
    return this.#track.left + (this.#track.width * (seconds - this.#shown.from)) / this.#shown.length;
  }

  #secondsAt({ clientX }) {
    return this.#shown.from + this.#shown.length * clamp((clientX - this.#track.left) / this.#track.width, 0, 1);
  }

  #draw = () => {
    const { session, selection, player } = this;
    this.#drawn = session.timeline.steps;
    const { shown, steps, cycles, cycle } = session.timeline;
    this.#movePlayhead = drawLanes(this.#lanes, { shown, steps, cycle: cycles[cycle - 1] }, (seconds, step, span) => {
      if (step) selection.choose(step.key, span?.names[0]);
      player.seek(seconds, span);
    });
    this.#lanes.querySelectorAll(".lane").forEach((lane, index) => {
      const step = session.timeline.steps[index];
      lane.classList.toggle("yours", step.edited.includes("times"));
      lane.querySelectorAll(".bar").forEach((bar, at) => {
        const shown = { ...step.spans[at] };
        bar.append(...["start", "end"].map((side) => this.#edge(step, shown, side, bar)));
      });
    });
    this.#placeStrips();
    this.#movePlayhead(player.seconds);
    this.#mark();
  };

  /** `shown` is the span as its `bar` shows it. */
  #edge(step, shown, side, bar) {
    const [{ steps }, { from, to, length }] = [this.session.timeline, this.#shown];
    const edge = element("span", `edge ${side}`);
    edge.addEventListener("click", (event) => event.stopPropagation());
    edge.addEventListener("pointerdown", (event) => {
      const others = steps.flatMap((other) => (other === step ? [] : other.spans.flatMap(({ start, end }) => [start, end])));
      const limits = side === "end" ? [shown.start + MIN_SPAN_SECONDS, to] : [from, shown.end - MIN_SPAN_SECONDS];
      const move = (now) => {
        const seconds = this.#secondsAt(now);
        const near = !now.altKey && others.find((other) => Math.abs(other - seconds) < (SNAP_PX * length) / this.#track.width);
        shown[side] = clamp(near || Math.round(seconds * 100) / 100, ...limits);
        bar.style.left = `${(100 * (shown.start - from)) / length}%`;
        bar.style.width = `${(100 * (shown.end - shown.start)) / length}%`;
      };
      this.player.video.pause();
      this.selection.choose(step.key, shown.names[0]);
      drag(event, move, () => this.#saveEdge(step.key, shown.names[0], side, shown[side]));
    });
    return edge;
  }

  /** Saves only that edge, since a queued edit may have changed the others. */
  #saveEdge(key, spanName, side, seconds) {
    this.session.editStep(key, ({ spans }) => {
      const span = spanNamed(spans, spanName);
      if (!span) throw new Error("That span is no longer there, so its edge was not moved.");
      return { do: "spans", spans: withEdge(spans, span, side, seconds) };
    });
  }

  async #placeStrips() {
    const { steps, cycle, shown } = this.session.timeline;
    const key = JSON.stringify([shown, ...steps.map((step) => step.origins)]);
    if (key !== this.#stripsKey) {
      this.#stripsKey = key;
      this.#strips = [];
      const rows = await call(inCycle("api/evidence", cycle)).catch(() => []);
      if (key === this.#stripsKey) this.#strips = rows.map(heatStrip);
    }
    const tracks = this.#lanes.querySelectorAll(".lane .lane-track");
    this.#strips.forEach((strip, index) => tracks[index]?.prepend(strip));
  }

  #mark() {
    const { step, span, stepLeftBehind } = this.selection;
    this.#lanes.querySelectorAll(".lane").forEach((lane, index) => {
      const { key, spans } = this.#drawn[index];
      lane.classList.toggle("selected", key === step.key);
      lane.classList.toggle("chosen", key === stepLeftBehind?.key);
      lane.querySelectorAll(".bar").forEach((bar, at) => {
        bar.classList.toggle("selected", key === step.key && Boolean(span?.names.includes(spans[at].names[0])));
      });
      if (key === step.key && !isPressing()) reveal(this.#scroller, lane, RULER_PX);
    });
  }

  #follow() {
    this.#movePlayhead(this.player.seconds);
    if (this.#zoom === 1) return;
    const { left, width } = this.#scroller.getBoundingClientRect();
    const offset = this.#pxAt(this.player.seconds) - left;
    if (offset < 40 || offset > width - 20) this.#scroller.scrollLeft += offset - width / 4;
  }

  #peek(event) {
    const [peek, video] = [$("#peek"), $("#peek video")];
    peek.hidden = event.pointerType === "touch" || !video.readyState;
    if (peek.hidden) return;
    const seconds = this.#secondsAt(event);
    $("#peek span").textContent = clock(seconds, 1);
    peek.style.left = `${clamp(event.clientX - peek.offsetWidth / 2, 4, innerWidth - peek.offsetWidth - 4)}px`;
    peek.style.top = `${this.#scroller.getBoundingClientRect().top - peek.offsetHeight - 4}px`;
    // One seek at a time, or a long video would never show a frame.
    video.onseeked = video.seeking ? () => ((video.onseeked = null), (video.currentTime = seconds)) : null;
    if (!video.seeking) video.currentTime = seconds;
  }
}

function heatStrip(base64) {
  const levels = atob(base64);
  const canvas = Object.assign(element("canvas", "heat"), { width: levels.length, height: 1, ariaHidden: true });
  const pixels = new ImageData(levels.length, 1);
  for (let at = 0; at < levels.length; at++) pixels.data.set([76, 128, 245, levels.charCodeAt(at)], 4 * at);
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}
