import { call } from "./api.js";
import { $, clamp, clock, element, reveal } from "./dom.js";
import { Filmstrip } from "./filmstrip.js";
import { betweenGestures, isPressing } from "./gestures.js";
import { LaneDrags } from "./lane-drags.js";
import { LaneScale } from "./lane-scale.js";
import { drawLanes } from "./lanes.js";
import { inCycle, lookOf } from "./session.js";
import { Transcript } from "./transcript.js";

const MAX_PX_PER_SECOND = 200;
const MAX_WIDTH_PX = 120000;

/** The lanes with what the editor adds: names, zoom, a filmstrip, the transcript, heat strips, drags, and a frame on hover. */
export class LaneEditor {
  #scroller = $("#lanes-scroller");
  #lanes = $("#lanes");
  #zoom = 1;
  // The steps in the lanes, which lag behind the timeline during a gesture.
  #drawn = [];
  #heat = [];
  #heatKey = null;
  #movePlayhead = () => {};
  // How far the step that is being marked has run.
  #progress = element("span", "marked-so-far");
  #scale;
  #drags;
  #filmstrip;
  #transcript;

  constructor(parts) {
    const { session, selection, player, marker } = parts;
    Object.assign(this, { session, selection, player, marker });
    this.#scale = new LaneScale(session);
    this.#drags = new LaneDrags(parts, this.#scale);
    this.#filmstrip = new Filmstrip(player, this.#scale);
    this.#transcript = new Transcript(parts, this.#scale);
    this.#drags.scrubWith(this.#filmstrip.track);
    this.#filmstrip.track.addEventListener("click", (event) => player.seek(this.#scale.secondsAt(event)));
    session.addEventListener("change", this.#draw);
    selection.addEventListener("select", () => this.#mark());
    marker.addEventListener("change", () => this.#showProgress());
    player.addEventListener("time", () => this.#follow());
    player.addEventListener("source", () => ($("#peek video").src = player.video.src));
    window.addEventListener("resize", () => session.timeline && betweenGestures(this.#draw));
    this.#scroller.addEventListener("scroll", () => this.#drawStrips());
    this.#scroller.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(event.deltaY < 0 ? 1.3 : 1 / 1.3, this.#scale.secondsAt(event));
    });
    this.#lanes.addEventListener("pointermove", (event) => this.#peek(event));
    this.#lanes.addEventListener("pointerleave", () => ($("#peek").hidden = true));
  }

  /** The time `around` stays where it is on the screen. */
  zoomBy(factor, around = this.player.seconds) {
    if (isPressing()) return;
    const widest = Math.min(MAX_PX_PER_SECOND * this.#scale.shown.length, MAX_WIDTH_PX);
    const before = this.#scale.pxAt(around);
    this.#zoom = clamp(this.#zoom * factor, 1, Math.max(widest / this.#scroller.clientWidth, 1));
    this.#lanes.style.width = `${100 * this.#zoom}%`;
    this.#scroller.scrollLeft += this.#scale.pxAt(around) - before;
    this.#draw();
  }

  /** The height of the rows that stay above the lanes as they scroll. */
  get #headPx() {
    return [$("#lanes .ruler"), this.#filmstrip.row, this.#transcript.row].reduce((sum, row) => sum + row.offsetHeight, 0);
  }

  #draw = () => {
    const { session, selection, player } = this;
    const { shown, steps, cycles, cycle } = session.timeline;
    const strips = [this.#filmstrip.row, this.#transcript.row];
    this.#drawn = steps;
    this.#lanes.classList.toggle("named", steps.some(({ text }) => text));
    this.#movePlayhead = drawLanes(this.#lanes, { shown, steps, cycle: cycles[cycle - 1], strips }, (seconds, step, span) => {
      if (step) selection.choose(step.key, span?.names[0]);
      player.seek(seconds, span);
    });
    const lanes = this.#lanes.querySelectorAll(".lane");
    steps.forEach((step, index) => {
      const label = lanes[index].querySelector(".lane-label");
      lanes[index].className = `lane ${lookOf(step)}`;
      label.dataset.name = step.title ?? step.text ?? "";
      label.title = step.text ?? "";
    });
    this.#drags.attach(steps, lanes);
    this.#drags.scrubWith($("#lanes .ruler .lane-track"));
    this.#drawStrips();
    this.#placeHeat();
    this.#movePlayhead(player.seconds);
    this.#showProgress();
    this.#mark();
  };

  #drawStrips() {
    this.#filmstrip.draw();
    this.#transcript.draw();
  }

  async #placeHeat() {
    const { steps, cycle, shown } = this.session.timeline;
    const key = JSON.stringify([shown, ...steps.map((step) => step.origins)]);
    if (key !== this.#heatKey) {
      this.#heatKey = key;
      this.#heat = [];
      const rows = await call(inCycle("api/evidence", cycle)).catch(() => []);
      if (key === this.#heatKey) this.#heat = rows.map(heatStrip);
    }
    const tracks = this.#lanes.querySelectorAll(".lane .lane-track");
    this.#heat.forEach((strip, index) => tracks[index]?.prepend(strip));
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
      if (key === step.key && !isPressing()) reveal(this.#scroller, lane, this.#headPx);
    });
  }

  #showProgress() {
    const [{ running }, { seconds }] = [this.marker, this.player];
    const track = running && this.#lanes.querySelectorAll(".lane .lane-track")[this.#drawn.indexOf(running.step)];
    if (!track) return this.#progress.remove();
    if (this.#progress.parentElement !== track) track.append(this.#progress);
    this.#scale.place(this.#progress, { start: running.since, end: clamp(seconds, running.since, this.#scale.shown.to) });
  }

  #follow() {
    this.#movePlayhead(this.player.seconds);
    this.#showProgress();
    // Scrolling would move what is being dragged away from the pointer.
    if (this.#zoom === 1 || isPressing()) return;
    const left = $("#lanes .lane-label").getBoundingClientRect().right;
    const width = this.#scroller.getBoundingClientRect().right - left;
    const offset = this.#scale.pxAt(this.player.seconds) - left;
    if (offset < 0 || offset > width - 20) this.#scroller.scrollLeft += offset - width / 4;
  }

  #peek(event) {
    const [peek, video, dragged] = [$("#peek"), $("#peek video"), this.#drags.seconds];
    const isOnLabel = event.target.matches(".lane-label, .strip-label");
    peek.hidden = (event.pointerType === "touch" && dragged === null) || isOnLabel || !video.readyState;
    if (peek.hidden) return;
    const seconds = dragged ?? this.#scale.secondsAt(event);
    $("#peek span").textContent = clock(seconds, dragged === null ? 1 : 2);
    $("#peek p").textContent = this.#transcript.sentenceAt(seconds)?.text ?? "";
    peek.style.left = `${clamp(this.#scale.pxAt(seconds) - peek.offsetWidth / 2, 4, innerWidth - peek.offsetWidth - 4)}px`;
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
