import { call } from "./api.js";
import { $, button, element } from "./dom.js";

const POLL_MILLISECONDS = 1000;

/** A button for each format, and the last export's result for as long as it is up to date. */
export function offerExports(session) {
  const [dialog, result, { formats }] = [$("#export-dialog"), $("#export-result"), session.timeline];
  let offeredRevision = null;
  let timer = null;

  function withdrawIfOutdated() {
    if (!offeredRevision || offeredRevision === session.timeline.revision) return;
    offeredRevision = null;
    result.replaceChildren(element("p", "", "The timeline has changed since the last export. Choose a format again."));
  }

  /** Another tab or `align` may save while the dialog is open. */
  async function watch() {
    if (!dialog.open || !offeredRevision || (await session.refresh())) return;
    clearTimeout(timer);
    timer = setTimeout(watch, POLL_MILLISECONDS);
  }

  async function run(to) {
    $("#formats").disabled = true;
    offeredRevision = null;
    result.replaceChildren(`Writing: ${formats[to]}…`);
    try {
      // Queued edits must be saved first, so that the export includes them.
      await session.refresh();
      const { revision, path, notes } = await call(`api/exports/${to}`, {});
      await session.refresh();
      const link = Object.assign(element("a", "button primary", "Download"), { href: `exports/${to}`, download: "" });
      const noted = notes.map((note) => element("li", "", note));
      result.replaceChildren(element("p", "", "Saved as ", element("code", "", path)), element("ul", "", ...noted), link);
      link.focus();
      offeredRevision = revision;
      withdrawIfOutdated();
      watch();
    } catch (error) {
      result.replaceChildren(element("p", "bad", error.message));
    }
    $("#formats").disabled = false;
  }

  $("#formats").append(...Object.entries(formats).map(([to, label]) => button("button", label, () => run(to))));
  session.addEventListener("take", withdrawIfOutdated);
  dialog.addEventListener("open", () => {
    dialog.showModal();
    watch();
  });
}
