import { call } from "./api.js";
import { $, button, element } from "./dom.js";

/** A button for each format, and what came of the last export. */
export function offerExports(formats) {
  const result = $("#export-result");

  async function run(to) {
    $("#formats").disabled = true;
    result.replaceChildren(`Writing: ${formats[to]}…`);
    try {
      const { path, notes } = await call(`/api/exports/${to}`, {});
      const link = Object.assign(element("a", "button primary", "Download"), { href: `/exports/${to}`, download: "" });
      const noted = notes.map((note) => element("li", "", note));
      result.replaceChildren(element("p", "", "Saved as ", element("code", "", path)), element("ul", "", ...noted), link);
      link.focus();
    } catch (error) {
      result.replaceChildren(element("p", "bad", error.message));
    }
    $("#formats").disabled = false;
  }

  $("#formats").append(...Object.entries(formats).map(([to, label]) => button("button", label, () => run(to))));
}
