import { call } from "./api.js";
import { $, clamp, clock } from "./dom.js";

// A player may round a jump down into the last frame of the step before.
const NUDGE_SECONDS = 0.001;
const POLL_MILLISECONDS = 500;
const MARKUP = `
  <div class="screen">
    <video id="video" preload="auto" playsinline aria-label="The video"></video>
    <p id="video-note" role="status" hidden></p>
  </div>
  <div class="transport">
    <button class="icon previous" data-action="previous" aria-label="Previous step"></button>
    <button id="play" class="icon play primary" aria-label="Play"></button>
    <button class="icon next" data-action="next" aria-label="Next step"></button>
    <span id="clock" aria-label="Time">0:00.0</span>
    <label class="toggle"><input id="loop" type="checkbox">Loop step</label>
    <label class="toggle"><input id="wait" type="checkbox">Pause after each</label>
    <label class="toggle"><input id="mute" type="checkbox">Mute</label>
    <select id="speed" aria-label="Speed">
      <option value="0.5">0.5×</option>
      <option value="1" selected>1×</option>
      <option value="2">2×</option>
      <option value="4">4×</option>
    </select>
  </div>`;

/** Draws the player into `#player`. Elements that are already there are added to its controls. */
function drawPlayer() {
  const extras = [...$("#player").children];
  $("#player").insertAdjacentHTML("afterbegin", MARKUP);
  $("#mute").parentElement.before(...extras);
  return $("#video");
}

/**
 * The video and its controls. Dispatches "time" as it plays or seeks, and "source" when it has a new file.
 * `spanAt(seconds)` gives the span to loop, or to pause after. It always pauses after a span that `isLast`.
 * `leave(span)` is called when it plays on from the end of a span, and may seek to what comes next.
 * After a seek, `seconds` is exactly the time that was asked for.
 */
export class Player extends EventTarget {
  video = drawPlayer();
  seconds = 0;
  #url = null;
  #span = null;
  #pausedAfter = null;
  #isPlaying = false;
  #isSeekWaiting = false;

  constructor(spanAt, leave = () => {}) {
    super();
    this.spanAt = spanAt;
    this.leave = leave;
    const { video } = this;
    for (const target of [video, $("#play")]) target.addEventListener("click", () => this.toggle());
    for (const name of ["play", "pause", "emptied"]) video.addEventListener(name, () => this.#showState());
    video.addEventListener("play", () => this.#resume());
    video.addEventListener("pause", () => {
      this.#follow();
      this.#isPlaying = !video.paused;
    });
    video.addEventListener("seeked", () => this.#isSeekWaiting && this.#moveVideo());
    // A hidden tab gets no animation frames.
    video.addEventListener("timeupdate", () => this.#follow());
    video.addEventListener("error", () => this.#fallBack());
    // A new file stands at zero until "loadedmetadata" is handled, which can be a frame after it is ready.
    video.addEventListener("loadstart", () => (this.#isSeekWaiting = true));
    video.addEventListener("loadedmetadata", () => {
      if (!video.videoWidth) return this.#fallBack();
      this.seek(this.seconds, this.#span);
      this.dispatchEvent(new Event("source"));
    });
    $("#speed").addEventListener("change", ({ target }) => {
      video.defaultPlaybackRate = video.playbackRate = Number(target.value);
    });
    $("#mute").addEventListener("change", ({ target }) => (video.muted = target.checked));
  }

  /** The span that is playing, or that it has paused after. */
  get span() {
    return this.#pausedAfter ?? this.#span;
  }

  open(url, isThere) {
    if (url === this.#url) return;
    this.#url = url;
    this.#say(isThere ? "" : "The video's file has moved. The times still hold.");
    if (isThere) this.video.src = url;
    else {
      this.video.removeAttribute("src");
      this.video.load();
    }
  }

  seek(seconds, span = null) {
    this.#movePlayhead(seconds, span);
    this.#moveVideo();
  }

  /** A seek for dragging. The video finishes one seek before the next, or a long one would never show a frame. */
  scrub(seconds) {
    this.#movePlayhead(seconds);
    if (this.video.seeking) this.#isSeekWaiting = true;
    else this.#moveVideo();
  }

  play() {
    // A video that cannot play is explained by its error event.
    this.video.play().catch(() => {});
  }

  toggle() {
    if (this.video.paused) this.play();
    else this.video.pause();
  }

  #movePlayhead(seconds, span) {
    this.seconds = clamp(seconds, 0, this.duration ?? Infinity);
    this.#span = span ?? this.spanAt(this.seconds);
    this.#pausedAfter = null;
    this.#tell();
  }

  #moveVideo() {
    this.#isSeekWaiting = !this.video.readyState;
    if (this.video.readyState) this.video.currentTime = this.seconds + NUDGE_SECONDS;
  }

  #resume() {
    const shown = this.#latest(this.#pausedAfter);
    this.#pausedAfter = null;
    this.#isPlaying = true;
    if (shown && $("#loop").checked) this.seek(shown.start, shown);
    else if (shown) this.leave(shown);
    this.#watch();
  }

  /** A span as it is now. An edit replaces it with one that has the same start or the same end. */
  #latest(span) {
    if (!span) return null;
    const near = [this.seconds, span.start, span.end - NUDGE_SECONDS].map((seconds) => this.spanAt(seconds)).filter(Boolean);
    const sharing = (count) => near.find(({ start, end }) => (start === span.start) + (end === span.end) === count);
    return sharing(2) ?? sharing(1);
  }

  #watch() {
    this.#follow();
    // timeupdate comes only four times a second, which is late for a short step.
    if (!this.video.paused) requestAnimationFrame(() => this.#watch());
  }

  #follow() {
    const { video } = this;
    if (!video.readyState || video.seeking || this.#isSeekWaiting || this.#pausedAfter) return;
    if (video.paused && !(video.ended && this.#isPlaying)) return;
    const span = (this.#span = this.#latest(this.#span));
    if (span && (video.currentTime >= span.end || video.ended)) {
      this.#span = null;
      if ($("#loop").checked) {
        this.seek(span.start, span);
        return this.play();
      }
      // The step that has just ended stays displayed.
      if ($("#wait").checked || span.isLast) {
        this.#pausedAfter = span;
        return video.pause();
      }
      this.leave(span);
      if (this.#span) return;
    }
    // Until the video has moved on from a seek, the nudge is all that sets the two apart.
    if (Math.abs(video.currentTime - this.seconds) > 2 * NUDGE_SECONDS) this.seconds = video.currentTime;
    this.#span ??= this.spanAt(this.seconds);
    this.#tell();
  }

  #tell() {
    $("#clock").textContent = clock(this.seconds, 1);
    this.dispatchEvent(new Event("time"));
  }

  #showState() {
    $("#play").ariaLabel = this.video.paused ? "Play" : "Pause";
    $("#play").classList.toggle("playing", !this.video.paused);
  }

  #say(message) {
    $("#video-note").textContent = message;
    $("#video-note").hidden = !message;
  }

  async #fallBack() {
    const url = this.#url;
    if (this.video.getAttribute("src") !== url) return this.#say("This browser cannot play the video.");
    const kind = this.video.canPlayType('video/mp4; codecs="avc1.42E01E, mp4a.40.2"') ? "mp4" : "webm";
    const copy = url.replace(/^[^?]*/, `$&/${kind}`);
    try {
      while (url === this.#url) {
        const { ready, share } = await call(copy, {});
        if (url !== this.#url) return;
        this.#say(ready ? "" : `Making a copy that this browser can play: ${Math.round(100 * share)}%`);
        if (ready) return void (this.video.src = copy);
        await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
      }
    } catch (error) {
      this.#say(error.message);
    }
  }
}
