const waiting = new Set();
let isDown = false;

function release() {
  if (!isDown) return;
  isDown = false;
  // The click, or a drag's end, comes after the release.
  setTimeout(() => {
    if (isDown) return;
    for (const work of waiting) {
      waiting.delete(work);
      work();
    }
  });
}

// An open <select> menu swallows the pointerup event, so a press on one is not tracked.
addEventListener("pointerdown", ({ button, target }) => (isDown ||= !button && !target.closest("select")), true);
addEventListener("pointermove", ({ buttons }) => buttons || release(), true);
for (const name of ["pointerup", "pointercancel", "contextmenu"]) addEventListener(name, release, true);
addEventListener("blur", release);

export const isPressing = () => isDown;

/** Runs `work` now, or when the pointer is released: a click or a drag is lost if its element is replaced or moved. */
export function betweenGestures(work) {
  if (isDown) waiting.add(work);
  else work();
}

/** Wraps a listener so that it ignores a double click's second click and a held key's repeats. */
export const once = (listener) => (event) => event.detail > 1 || event.repeat || listener(event);

// A held Enter would click a button again and again.
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault(), true);
