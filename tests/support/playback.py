"""Watching a page's first video in ways that hold on a slow machine."""

VIDEO = "document.querySelector('video')"


def next_stop(page, start):
    """Calls `start`. Returns the times that the video jumps to, and the one where it pauses.

    The browser's rewind of a file that has ended is left out.
    """
    page.evaluate(
        """video => {
          const jumps = [];
          const note = () => video.currentTime && jumps.push(video.currentTime);
          const stop = () => video.paused && !video.seeking && (window.stopped ??= [
            [...new Set(jumps.map((seconds) => Math.round(10 * seconds) / 10))], video.currentTime,
          ]);
          window.stopped = null;
          window.watching?.abort();
          const { signal } = (window.watching = new AbortController());
          video.addEventListener("seeking", note, { signal });
          video.addEventListener("pause", stop, { signal });
        }""",
        page.evaluate_handle(VIDEO),
    )
    start()
    return tuple(page.wait_for_function("() => window.stopped").json_value())


def note_jumps(page):
    """From now on, the page's `jumps` lists the times that the video jumps to."""
    page.evaluate(
        "video => { window.jumps = []; video.onseeking = () => jumps.push(video.currentTime) }",
        page.evaluate_handle(VIDEO),
    )


def resume(page):
    """As the video's own play button does."""
    return next_stop(page, lambda: page.evaluate(f"void {VIDEO}.play()"))


def drag_to(page, seconds):
    """As the video's own seek bar does."""
    page.evaluate(f"{VIDEO}.currentTime = {seconds}")
    settle(page)


def settle(page):
    page.wait_for_function(f"() => {VIDEO}.readyState >= 2 && !{VIDEO}.seeking")
