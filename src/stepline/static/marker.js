import { Hint } from "./session.js";

// Real time, so that there is as long to get ready at any speed.
const REPLAY_SECONDS = 2;

/**
 * A pass in which the steps are marked one after the other while the video plays. Dispatches "change".
 * The server knows how far the pass has come, so a mark that waits in the queue finds its step when its turn comes.
 */
export class Marker extends EventTarget {
  #session;
  #selection;
  #player;
  #name = null;
  #firstKey = null;
  // The step that the person has put before the others that are waiting.
  #chosenKey = null;
  // The marks and skips that are not saved yet, each with the `key` that was chosen for it, if any.
  #queued = [];
  #failures = 0;
  #hasMarked = false;
  // The revision for which the server was last told that the cycle has played to its end.
  #playedOutRevision = null;

  constructor(session, selection, player) {
    super();
    [this.#session, this.#selection, this.#player] = [session, selection, player];
    player.video.addEventListener("ended", () => {
      if (this.isOn) this.#playOut();
      if (!this.next) this.stop();
    });
    player.addEventListener("time", () => {
      if (!this.#name || player.video.paused || session.pending || !this.running?.step.openEnds.length) return;
      const { cycles, cycle, revision } = session.timeline;
      if (player.seconds >= cycles[cycle - 1].end && revision !== this.#playedOutRevision) this.#playOut();
    });
  }

  get isOn() {
    return Boolean(this.#name && (this.#queued.length || this.#marking));
  }

  /** The step that the next mark ends, and `since` when it runs. */
  get running() {
    const step = this.#marking && this.#session.stepWith(this.#marking.running);
    return step ? { step, since: this.#marking.since } : null;
  }

  /** What the next mark starts: a `step`, perhaps in another `cycle`, or a new one `after` a drafted step. Null if nothing is left. */
  get next() {
    if (!this.isOn) return this.#aimAt(this.#stepToBeginWith()?.key);
    const keys = this.#session.timeline.steps.map(({ key }) => key);
    let waiting = this.#marking?.waiting ?? keys.slice(keys.indexOf(this.#firstKey));
    for (const { key } of this.#queued) waiting = waiting.slice(key ? waiting.indexOf(key) + 1 : 1);
    return this.#aimAt(this.#chosenKey ?? waiting[0]);
  }

  /** `verb` is "mark" or "skip". */
  async advance(verb, event) {
    const seconds = this.#secondsAt(event);
    const queued = { key: this.isOn ? this.#chosenKey : this.#begin() };
    // Only the first mark starts the video: steps may be skipped before it, and later ones marked while it is paused.
    if (verb === "mark" && !this.#hasMarked && this.#firstKey && !this.#player.video.ended) this.#player.play();
    this.#hasMarked ||= verb === "mark";
    this.#chosenKey = null;
    this.#queued.push(queued);
    this.#changed();
    const firstKey = this.#firstKey;
    await this.#save(seconds, (marking) => {
      const aim = this.#aimAt(queued.key ?? (marking ? marking.waiting[0] : firstKey), marking);
      if (!aim || (aim.after && verb === "skip")) throw new Hint("No step is left. Choose one to mark it again.");
      return { do: aim.after ? "mark new" : verb, step: (aim.step ?? aim.after).number, cycle: aim.cycle };
    });
    this.#queued = this.#queued.filter((other) => other !== queued);
    this.#changed();
  }

  /** Ends the running step, and starts no other. */
  finish(event) {
    this.#save(this.#secondsAt(event), (marking) => {
      if (!marking?.running) throw new Hint("No step is running.");
      return { do: "finish", step: this.#session.stepWith(marking.running).number };
    });
  }

  choose(key) {
    this.#chosenKey = key;
    this.#changed();
  }

  /** Marks that are waiting in the queue are still saved. */
  stop() {
    if (!this.#name) return;
    this.#name = this.#chosenKey = null;
    this.#changed();
  }

  /** After an undo of the mark that began this `running`, its moment is played again. */
  replay(running) {
    if (!this.#name) return;
    if (!this.isOn && running) this.#selection.choose(this.#firstKey);
    const { video } = this.#player;
    if (!running || video.paused || (this.running?.since ?? -1) >= running.since) return;
    this.#player.seek(running.since - REPLAY_SECONDS * video.playbackRate);
  }

  /** The server decides whether that confirms the running step's end. */
  #playOut() {
    const [name, seconds] = [this.#name, this.#player.video.ended ? this.#session.timeline.duration : this.#player.seconds];
    this.#playedOutRevision = this.#session.timeline.revision;
    this.#session.edit(() => {
      const step = this.#session.stepWith(this.#markingNamed(name)?.running);
      return step?.openEnds.length && { do: "play out", step: step.number, seconds, marking: name };
    });
  }

  get #marking() {
    return this.#markingNamed(this.#name);
  }

  #markingNamed(name) {
    const { marking, cycle } = this.#session.timeline;
    return marking?.name === name && marking.cycle === cycle ? marking : null;
  }

  #begin() {
    this.#firstKey = this.#stepToBeginWith()?.key;
    this.#name = crypto.randomUUID();
    this.#selection.forgetChoice();
    this.#hasMarked = false;
    return this.#firstKey;
  }

  /** The chosen step, or else the first that is unchecked or mostly ahead. A pass that broke off goes on after its last mark. */
  #stepToBeginWith() {
    const isAhead = ({ start, end }) => (start + end) / 2 > this.#player.seconds;
    const hasBegun = ({ spans, openEnds }) => spans.some(({ start, end }) => openEnds.includes(end) && start < this.#player.seconds);
    const isToMark = (step) => (step.isUnchecked || step.spans.some(isAhead)) && !hasBegun(step);
    return this.#selection.chosenStep ?? this.#session.timeline.steps.find(isToMark);
  }

  #aimAt(key, marking = this.#marking) {
    const { steps, cycle, cycles, isDraft } = this.#session.timeline;
    const step = this.#session.stepWith(key);
    if (step) return { step };
    if (cycle < cycles.length) return { step: steps[0], cycle: cycle + 1 };
    return isDraft && marking?.running ? { after: this.#session.stepWith(marking.running) } : null;
  }

  /** Where the video was when the key went down, even if the page was too busy to hear of it then. */
  #secondsAt({ timeStamp }) {
    const { video, seconds } = this.#player;
    const late = (video.playbackRate * (performance.now() - timeStamp)) / 1000;
    const isMoving = !video.paused && !video.seeking && video.readyState > video.HAVE_CURRENT_DATA;
    return Math.round(100 * (isMoving ? Math.max(video.currentTime - late, 0) : seconds)) / 100;
  }

  /** `make` gets the pass as it is when the mark's turn comes. */
  async #save(seconds, make) {
    const [name, failures] = [this.#name, this.#failures];
    // After a mark that failed, those behind it would go to the wrong steps.
    const isDropped = () => failures !== this.#failures;
    const error = await this.#session.edit(() => !isDropped() && { ...make(this.#markingNamed(name)), seconds, marking: name });
    if (!error || error instanceof Hint || isDropped()) return;
    this.#failures++;
    this.#player.video.pause();
    this.#player.seek(seconds);
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
