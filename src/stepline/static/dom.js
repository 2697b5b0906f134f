export const $ = (selector) => document.querySelector(selector);

/** Strings among the `children` become text, never markup. */
export function element(tag, className = "", ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export function button(className, label, action, ...children) {
  const made = element("button", className, ...(children.length ? children : [label]));
  if (children.length) made.title = made.ariaLabel = label;
  made.type = "button";
  made.addEventListener("click", action);
  return made;
}

export const link = (className, href, ...children) => Object.assign(element("a", className, ...children), { href });

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Text by a user, in whichever direction its script runs. */
export function words(className, text) {
  return Object.assign(element("span", className, text), { dir: "auto" });
}

export function clock(seconds, decimals = 0) {
  const units = Math.floor(seconds * 10 ** decimals + 1e-6);
  const text = new Date((units * 1000) / 10 ** decimals).toISOString().slice(11, decimals ? 20 + decimals : 19);
  return text.replace(/^00:/, "").replace(/^0/, "");
}

export function parseClock(text) {
  const units = text.replaceAll(",", ".").match(/^ *(?:([\d.]+) ?h)? *(?:([\d.]+) ?m)? *(?:([\d.]+) ?s)? *$/);
  if (units && text.trim()) return units.slice(1).reduce((sum, part) => 60 * sum + Number(part ?? 0), 0);
  if (!/^(\d+:){0,2}\d+([.,]\d+)?$/.test(text.trim())) return NaN;
  return text.replace(",", ".").split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Replaces an element's children. A keyboard's focus returns to the one with the same `data-key`. */
export function redraw(container, children) {
  const focused = document.activeElement;
  const key = container.contains(focused) && focused.dataset.key;
  container.replaceChildren(...children);
  if (key) container.querySelector(`[data-key="${key}"]`)?.focus({ preventScroll: true });
}

export function keyed(key, made) {
  made.dataset.key = key;
  return made;
}

/** Scrolls `container` alone, and not the page, until `child` shows below a `margin`. */
export function reveal(container, child, margin = 0) {
  if (!child) return;
  const [outer, inner] = [container, child].map((node) => node.getBoundingClientRect());
  container.scrollTop += Math.min(inner.top - outer.top - margin, 0) || Math.max(inner.bottom - outer.bottom + 12, 0);
}

/** Follows a pointer until it is let go. `finish` is not called if it hardly moved. */
export function drag(event, move, finish) {
  const handle = event.currentTarget;
  const stop = new AbortController();
  let hasMoved = false;
  handle.setPointerCapture(event.pointerId);
  const on = (name, listener) => handle.addEventListener(name, listener, { signal: stop.signal });
  on("pointermove", (now) => {
    hasMoved ||= Math.hypot(now.clientX - event.clientX, now.clientY - event.clientY) > 2;
    if (hasMoved) move(now);
  });
  on("lostpointercapture", () => {
    stop.abort();
    if (hasMoved) finish();
  });
}
