import { $, element } from "./dom.js";

const NOTICE_MILLISECONDS = 7000;

/** Sends a GET, or a POST if there is a `body`. `path` is relative, so the URL includes the token. A refusal throws an error with its `status`. */
export async function call(path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, body && { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("stepline does not answer. Is it still running?");
  });
  if (response.ok) return response.json();
  throw Object.assign(new Error((await response.text()) || response.statusText), { status: response.status });
}

export function notify(message, kind = "") {
  const notice = element("div", `notice ${kind}`, message);
  $("#notices").replaceChildren(notice);
  // Shown anew, so that it lies above any open dialog.
  $("#notices").togglePopover(false);
  $("#notices").togglePopover(true);
  setTimeout(() => notice.remove(), NOTICE_MILLISECONDS);
}
