import { call } from "./api.js";
import { $, button, element, words } from "./dom.js";

const POLL_MILLISECONDS = 1000;

/** Names the steps that nobody has checked. It is empty if there are none. */
function uncheckedWarning(unchecked, { steps, cycles }) {
  if (!unchecked.length) return [];
  const count = `${unchecked.length} of ${steps.length} ${steps.length > 1 ? "steps" : "step"}`;
  const heading = `${count} ${unchecked.length > 1 ? "are" : "is"} not checked${cycles.length > 1 ? " in one cycle or more" : ""}.`;
  const items = unchecked.map(({ number, title }) => element("li", "", element("b", "", `Step ${number}`), title && " ", title && words("", title)));
  // It scrolls if it is long, so a keyboard must reach it.
  const list = Object.assign(element("ul", "", ...items), { tabIndex: 0, ariaLabel: "Steps that are not checked" });
  return [element("p", "", element("strong", "", heading), " An export holds stepline's guesses, and a guide marks them."), list];
}

/** A button for each format, and the last export's result for as long as it is up to date. */
export function offerExports(session) {
  const [dialog, result, { formats }] = [$("#export-dialog"), $("#export-result"), session.timeline];
  const warning = Object.assign(element("div"), { id: "export-unchecked", role: "status" });
  const fields = dialog.querySelectorAll("#front-matter [name]");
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

  async function nameUnchecked() {
    if (!dialog.open) return;
    const { revision } = session.timeline;
    const content = await call("api/unchecked").then(
      (unchecked) => uncheckedWarning(unchecked, session.timeline),
      (error) => [element("p", "", error.message)],
    );
    // A newer timeline has asked again, and its answer may have come first.
    if (revision === session.timeline.revision) warning.replaceChildren(...content);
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
  $("#formats").before(warning);
  $("#front-matter").addEventListener("change", ({ target: { name, value } }) => session.edit(() => ({ do: name, text: value }), { isTyped: true }));
  // Escape closes the dialog, and what was typed must not be lost with it.
  dialog.addEventListener("cancel", () => document.activeElement.blur());
  session.addEventListener("take", withdrawIfOutdated);
  session.addEventListener("take", nameUnchecked);
  dialog.addEventListener("open", () => {
    for (const field of fields) field.value = [session.timeline.frontMatter[field.name] ?? []].flat().join("\n");
    dialog.showModal();
    nameUnchecked();
    watch();
  });
}
