import { MIN_SPAN_SECONDS } from "./actions.js";
import { call } from "./api.js";
import { $, clamp, clock, drag, element, reveal } from "./dom.js";
import { drawLanes } from "./lanes.js";

const MAX_PX_PER_SECOND = 200;
const MAX_WIDTH_PX = 120000;
const SNAP_PX = 6;
const RULER_PX = 26;

/** The lanes with what the editor adds: zoom, heat strips, edges to drag, and a frame on hover. */
export class LaneEditor {
  #scroller = $("#lanes-scroller");
  #lanes = $("#lanes");
  #zoom = 1;
  #strips = [];
  #stripsKey = null;
  #movePlayhead = () => {};

  constructor(session, player) {
    Object.assign(this, { session, player });
    session.addEventListener("change", () => this.#draw());
    session.addEventListener("select", () => this.#mark());
    player.addEventListener("time", () => this.#follow());
    player.addEventListener("source", () => ($("#peek video").src = player.video.src));
    window.addEventListener("resize", () => session.timeline && this.#draw());
    this.#scroller.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(event.deltaY < 0 ? 1.3 : 1 / 1.3, this.#secondsAt(event));
    });
    this.#lanes.addEventListener("pointermove", (event) => this.#peek(event));
    this.#lanes.addEventListener("pointerleave", () => ($("#peek").hidden = true));
  }

  /** The moment `around` stays where it is on the screen. */
  zoomBy(factor, around = this.player.seconds) {
    const widest = Math.min(MAX_PX_PER_SECOND * this.session.timeline.duration, MAX_WIDTH_PX);
    const before = this.#pxAt(around);
    this.#zoom = clamp(this.#zoom * factor, 1, Math.max(widest / this.#scroller.clientWidth, 1));
    this.#lanes.style.width = `${100 * this.#zoom}%`;
    this.#draw();
    this.#scroller.scrollLeft += this.#pxAt(around) - before;
  }

  get #track() {
    return this.#lanes.querySelector(".lane-track").getBoundingClientRect();
  }

  #pxAt(seconds) {
    return this.#track.left + (this.#track.width * seconds) / this.session.timeline.duration;
  }

  #secondsAt({ clientX }) {
    return this.session.timeline.duration * clamp((clientX - this.#track.left) / this.#track.width, 0, 1);
  }

  #draw() {
    const { session, player } = this;
    this.#movePlayhead = drawLanes(this.#lanes, session.timeline, (seconds, step, span) => {
      if (step) session.select(step.number, span ? step.spans.indexOf(span) : 0);
      player.seek(seconds, span);
    });
    this.#lanes.querySelectorAll(".lane").forEach((lane, index) => {
      const step = session.timeline.steps[index];
      lane.classList.toggle("yours", step.edited.includes("times"));
      lane.querySelectorAll(".bar").forEach((bar, at) => bar.append(...[0, 1].map((side) => this.#edge(step, at, side, bar))));
    });
    this.#placeStrips();
    this.#movePlayhead(player.seconds);
    this.#mark();
  }

  #edge(step, at, side, bar) {
    const { duration, steps } = this.session.timeline;
    const edge = element("span", `edge ${side ? "end" : "start"}`);
    edge.addEventListener("click", (event) => event.stopPropagation());
    edge.addEventListener("pointerdown", (event) => {
      const spans = step.spans.map(({ start, end }) => [start, end]);
      const span = spans[at];
      const others = steps.flatMap((own) => (own === step ? [] : own.spans.flatMap(({ start, end }) => [start, end])));
      const limits = side ? [span[0] + MIN_SPAN_SECONDS, duration] : [0, span[1] - MIN_SPAN_SECONDS];
      const move = (now) => {
        const seconds = this.#secondsAt(now);
        const near = !now.altKey && others.find((own) => Math.abs(own - seconds) < (SNAP_PX * duration) / this.#track.width);
        span[side] = clamp(near || Math.round(seconds * 100) / 100, ...limits);
        bar.style.left = `${(100 * span[0]) / duration}%`;
        bar.style.width = `${(100 * (span[1] - span[0])) / duration}%`;
      };
      this.player.video.pause();
      this.session.select(step.number, at);
      drag(event, move, () => this.session.edit({ do: "spans", step: step.number, spans }));
    });
    return edge;
  }

  async #placeStrips() {
    const key = JSON.stringify(this.session.timeline.steps.map((step) => step.origins));
    if (key !== this.#stripsKey) {
      this.#stripsKey = key;
      this.#strips = [];
      const rows = await call("/api/evidence").catch(() => []);
      if (key === this.#stripsKey) this.#strips = rows.map(heatStrip);
    }
    const tracks = this.#lanes.querySelectorAll(".lane .lane-track");
    this.#strips.forEach((strip, index) => tracks[index]?.prepend(strip));
  }

  #mark() {
    for (const marked of this.#lanes.querySelectorAll(".selected")) marked.classList.remove("selected");
    const { number, step, span } = this.session;
    const lane = this.#lanes.querySelectorAll(".lane")[number - 1];
    lane.classList.add("selected");
    lane.querySelectorAll(".bar")[step.spans.indexOf(span)]?.classList.add("selected");
    reveal(this.#scroller, lane, RULER_PX);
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
    // One seek at a time, or a long video would never show any.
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
