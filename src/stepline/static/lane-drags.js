import { $, clamp, drag, element } from "./dom.js";
import { MIN_SPAN_SECONDS, OTHER_SIDE, spansSharing, withEdge, withSpanAt } from "./span-edits.js";
import { spanNamed } from "./span-names.js";

const SNAP_PX = 6;

/** What dragging does in the lanes: to an edge, to a bar and to the ruler. The video follows each. */
export class LaneDrags {
  /** The time that is being dragged to, after snapping. */
  seconds = null;
  #session;
  #selection;
  #player;
  #scale;
  #steps = [];
  #bars = new Map();

  constructor({ session, selection, player }, scale) {
    [this.#session, this.#selection, this.#player, this.#scale] = [session, selection, player, scale];
  }

  /** `lanes` are the elements that were just drawn for these `steps`. */
  attach(steps, lanes) {
    [this.#steps, this.#bars] = [steps, new Map()];
    steps.forEach((step, index) => {
      lanes[index].querySelectorAll(".bar").forEach((bar, at) => {
        const span = step.spans[at];
        this.#bars.set(span, { bar, times: { start: span.start, end: span.end } });
        bar.addEventListener("pointerdown", (event) => this.#dragBar(event, step, span));
        bar.append(...["start", "end"].map((side) => this.#edge(step, span, side)));
      });
    });
  }

  scrubWith(track) {
    const finish = (_, wasPlaying) => wasPlaying && this.#player.play();
    track.addEventListener("pointerdown", (event) => this.#follow(event, (now) => this.#scale.secondsAt(now), finish));
  }

  #edge(step, span, side) {
    const edge = element("span", `edge ${side}`);
    edge.addEventListener("click", (event) => event.stopPropagation());
    edge.addEventListener("pointerdown", (event) => {
      event.stopPropagation();
      this.#dragEdge(event, step, span, side);
    });
    return edge;
  }

  #dragEdge(event, step, span, side) {
    const [{ from, to }, before] = [this.#scale.shown, this.#timesOf(span)[side]];
    const sharing = spansSharing(this.#steps, step, span, side).map((other) => ({ ...other, side: OTHER_SIDE[side] }));
    let moving = [];
    const move = (now) => {
      moving = [{ step, span, side }, ...(now.altKey ? [] : sharing)];
      const limits = (moved) => moving.filter((one) => one.side === moved).map((one) => this.#timesOf(one.span)[OTHER_SIDE[moved]]);
      const low = Math.max(from, ...limits("end").map((start) => start + MIN_SPAN_SECONDS));
      const high = Math.min(to, ...limits("start").map((end) => end - MIN_SPAN_SECONDS));
      const seconds = clamp(this.#snapped(now, step, this.#scale.secondsAt(now)), low, high);
      for (const other of sharing) this.#show(other.span, { [other.side]: before });
      for (const one of moving) this.#show(one.span, { [one.side]: seconds });
      return seconds;
    };
    this.#selection.choose(step.key, span.names[0]);
    this.#follow(event, move, async (seconds, wasPlaying) => {
      await this.#save(moving, (spans, moved, one) => withEdge(spans, moved, one.side, seconds));
      this.#keepLooping(moving[0], seconds, wasPlaying);
    });
  }

  #dragBar(event, step, span) {
    // A finger scrolls the lanes, unless it is on the selected bar.
    if (event.pointerType === "touch" && !event.currentTarget.matches(".selected")) return;
    const [{ from, to }, { start, end }] = [this.#scale.shown, this.#timesOf(span)];
    const length = end - start;
    const move = (now) => {
      const free = start + (now.clientX - event.clientX) / this.#scale.pxPerSecond;
      const byEnd = this.#edgeNear(now, step, free + length);
      const seconds = clamp(byEnd === undefined ? this.#snapped(now, step, free) : byEnd - length, from, to - length);
      if (this.seconds === null) this.#selection.choose(step.key, span.names[0]);
      this.#show(span, { start: seconds, end: seconds + length });
      return Math.round(1e6 * seconds) / 1e6;
    };
    this.#follow(event, move, async (seconds, wasPlaying) => {
      await this.#save([{ step, span }], (spans, moved) => withSpanAt(spans, moved, seconds));
      this.#keepLooping({ step, span }, seconds, wasPlaying);
    });
  }

  /** A dragged end leaves the playhead in the next step, but the loop stays with the span that was dragged. */
  #keepLooping(dragged, seconds, wasPlaying) {
    const [{ step }, player] = [this.#selection, this.#player];
    const span = step.key === dragged.step.key && spanNamed(step.spans, dragged.span.names[0]);
    const hasMovedOn = !player.video.paused || player.seconds !== seconds;
    if (!span || hasMovedOn || !$("#loop").checked) return;
    player.seek(seconds, span);
    if (wasPlaying) player.play();
  }

  /** `move` gives the time for a pointer's event. `finish` gets the last of those, and whether the drag paused the video. */
  #follow(event, move, finish) {
    if (event.button) return;
    const [handle, wasPlaying] = [event.currentTarget, !this.#player.video.paused];
    const show = (now) => {
      this.#player.video.pause();
      this.#player.scrub((this.seconds = move(now)));
    };
    drag(event, show, () => {
      // The click that ends a drag would seek elsewhere.
      const swallow = (click) => click.stopPropagation();
      handle.addEventListener("click", swallow, true);
      setTimeout(() => handle.removeEventListener("click", swallow, true));
      finish(this.seconds, wasPlaying);
      this.seconds = null;
    });
  }

  /** The nearest edge of another step that is close enough to snap to. */
  #edgeNear({ altKey }, step, seconds) {
    const distance = (edge) => Math.abs(edge - seconds);
    const edges = this.#steps.flatMap((other) => (other === step ? [] : other.spans.flatMap(({ start, end }) => [start, end])));
    const reach = altKey ? 0 : SNAP_PX / this.#scale.pxPerSecond;
    return edges.filter((edge) => distance(edge) < reach).sort((one, other) => distance(one) - distance(other))[0];
  }

  #snapped(event, step, seconds) {
    return this.#edgeNear(event, step, seconds) ?? Math.round(seconds * 100) / 100;
  }

  /** As its bar shows them, which is ahead of the timeline until an edit is saved. */
  #timesOf(span) {
    return this.#bars.get(span).times;
  }

  #show(span, times) {
    this.#scale.place(this.#bars.get(span).bar, Object.assign(this.#timesOf(span), times));
  }

  /** One edit for all that were `moving`. It changes only what was dragged, since a queued edit may have changed the rest. */
  #save(moving, change) {
    return this.#session.edit(() => {
      const [dragged, ...neighbours] = moving.map((one) => {
        const step = this.#session.stepWith(one.step.key);
        const span = step && spanNamed(step.spans, one.span.names[0]);
        if (!span) throw new Error("That span is no longer there, so it was not moved.");
        return { number: step.number, spans: change(step.spans, span, one) };
      });
      return { do: "spans", step: dragged.number, spans: dragged.spans, neighbours };
    });
  }
}
