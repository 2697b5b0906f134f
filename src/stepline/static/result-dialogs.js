import { notify } from "./api.js";
import { openDialog } from "./asking.js";
import { counted, element, words } from "./dom.js";
import { named, withSubtitles } from "./file-kinds.js";
import { changeJobs } from "./job-actions.js";
import { uploads } from "./uploading.js";

function choice(type, value, checked, ...label) {
  const input = Object.assign(element("input"), { type, value, checked, name: "choice" });
  return element("label", "choice", input, ...label);
}

const checkedValues = (list) => [...list.querySelectorAll(":checked")].map(({ value }) => value);

export function askForExample(example, procedure) {
  const others = procedure.results.filter((one) => one !== example && one.hasVideo && !one.isDraft);
  const list = element("div", "choices", ...others.map((one) => choice("checkbox", one.id, one.uncheckedCount > 0, words("name", one.name), words("hint name", one.place))));
  const files = Object.assign(element("input"), { type: "file", multiple: true });
  const fields = [
    element("p", "hint", words("", example.name), " shows stepline how each step looks and how long it takes. Times that you have set in the other videos stay."),
    example.uncheckedCount > 0 && element("ul", "notes", element("li", "", `It has ${counted(example.uncheckedCount, "step")} to check. Do that first, since all its times are taken as true.`)),
    others.length > 0 && list,
    element("label", "field", "New videos", files),
  ];
  const dialog = openDialog("Use as the example for these videos", fields, "Place the steps", async () => {
    const [results, videos] = [checkedValues(list), withSubtitles(named(files.files))];
    if (!results.length && !videos.length) throw new Error("Choose at least one video.");
    if (results.length) await changeJobs("api/jobs", { task: "realign", results, example: example.id });
    for (const video of videos) uploads.send({ ...video, example: example.id }).catch((error) => notify(error.message, "bad"));
  });
  dialog.addEventListener("drop", ({ dataTransfer }) => {
    const all = new DataTransfer();
    for (const file of [...files.files, ...dataTransfer.files]) all.items.add(file);
    files.files = all.files;
  });
}

export function askForLibrary(results, libraries) {
  const name = Object.assign(element("input"), { value: libraries.length ? "" : "How-to videos", dir: "auto" });
  const fresh = choice("radio", "", !libraries.length, "A new one");
  const list = element("div", "choices", ...libraries.map((one, index) => choice("radio", one.id, !index, words("name", one.name))), fresh);
  name.addEventListener("input", () => (fresh.firstChild.checked = true));
  const fields = [
    element("p", "hint", "A library answers “how do I get from here to there?” with the steps of its videos, at the times that they have now."),
    libraries.length > 0 && list,
    element("label", "field", "Name of the new library", name),
  ];
  openDialog("Add to a library", fields, `Add ${counted(results.length, "video")}`, () =>
    changeJobs("api/jobs", { task: "index", results: results.map(({ id }) => id), library: checkedValues(list)[0] || null, new_library: name.value }),
  );
}
