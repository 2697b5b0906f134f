import { $, element } from "./dom.js";

const NOTICE_MILLISECONDS = 7000;

// The token leaves the address bar, and is kept for this port's other tabs.
const given = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) {
  localStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname);
}

/** GETs, or with a `body` POSTs. A refusal is thrown, with its `status`. */
export async function call(path, body) {
  const headers = { "Content-Type": "application/json", "X-Stepline-Token": localStorage.getItem("token") };
  const response = await fetch(path, body && { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("stepline does not answer. Is `stepline view` still running?");
  });
  const content = await response.json().catch(() => ({}));
  if (response.ok) return content;
  throw Object.assign(new Error(content.error ?? response.statusText), { status: response.status });
}

export function notify(message, kind = "") {
  const notice = element("div", `notice ${kind}`, message);
  $("#notices").replaceChildren(notice);
  // Shown anew, so that it lies above any open dialog.
  $("#notices").togglePopover(false);
  $("#notices").togglePopover(true);
  setTimeout(() => notice.remove(), NOTICE_MILLISECONDS);
}
