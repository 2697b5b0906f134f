import { $, counted, element, words } from "./dom.js";
import { droppedFiles, isPicture, isSubtitles, isVideo, named, withSubtitles } from "./file-kinds.js";
import { uploads } from "./uploading.js";

const MAX_NAMED_FILES = 2;
const OPTION_NAMES = ["quality", "pages", "section", "password"];

const form = $("#new");
const chosen = { video: [], manual: [] };

const isUntouched = () => !chosen.video.length && !chosen.manual.length && !$("#pasted").value;

function show() {
  for (const [kind, files] of Object.entries(chosen)) {
    const names = files.slice(0, MAX_NAMED_FILES).map(({ name }) => words("name", name));
    const restCount = files.length - names.length;
    $(`#${kind}-chosen`).replaceChildren(...names, ...(restCount ? [element("small", "", `and ${counted(restCount, "more file")}`)] : []));
    $(`#${kind}-zone`).classList.toggle("filled", files.length > 0);
    $(`#${kind}-zone .close`).hidden = !files.length;
  }
  $("#pasting").hidden = chosen.manual.length > 0;
  $("#pasted").rows = Math.min($("#pasted").value.split("\n").length, 10);
  const hasSteps = chosen.manual.length || $("#pasted").value.trim();
  $("#outlook").textContent = hasSteps ? "" : "With no manual, stepline drafts the steps from the video.";
}

function choose(kind, files) {
  chosen[kind] = files;
  // Otherwise the same file could not be chosen again after it has been cleared.
  $(`#${kind}`).value = "";
  $("#refusal").textContent = "";
  show();
}

/** Puts a refused job's files and options back into the form. */
function refill({ video, subtitles, manual = [], pasted = "", options = {} }) {
  $("#pasted").value = pasted;
  for (const name of OPTION_NAMES) if (options[name]) form.elements[name].value = options[name];
  choose("video", [video, subtitles].filter(Boolean));
  choose("manual", manual);
  $("#options").open = OPTION_NAMES.slice(1).some((name) => options[name]);
  form.scrollIntoView({ block: "nearest" });
  $("#manual").focus();
}

function start() {
  const videos = withSubtitles(chosen.video);
  if (!videos.length) throw new Error("Choose a video first.");
  $("#refusal").textContent = "";
  const options = Object.fromEntries(OPTION_NAMES.map((name) => [name, form.elements[name].value]).filter(([, value]) => value));
  const steps = { manual: chosen.manual, pasted: chosen.manual.length ? "" : $("#pasted").value, options, batch: crypto.randomUUID() };
  form.reset();
  $("#options").open = false;
  Object.assign(chosen, { video: [], manual: [] });
  show();
  const refusals = new Set();
  for (const order of videos.map((video) => ({ ...video, ...steps }))) {
    uploads.send(order).catch(({ message }) => {
      if (isUntouched()) refill(order);
      $("#refusal").textContent = [...refusals.add(message)].join("\n");
    });
  }
}

/** A file that is dropped again counts once. */
function joined(earlier, files) {
  return [...earlier.filter((old) => !files.some(({ name, file }) => name === old.name && file.size === old.file.size)), ...files];
}

async function takeDrop(event) {
  form.classList.remove("over");
  const files = await droppedFiles(event.dataTransfer).catch(() => []);
  const videos = files.filter((one) => isVideo(one) || isSubtitles(one));
  const manual = files.filter((one) => !videos.includes(one));
  if (videos.length) choose("video", joined(chosen.video, videos));
  // Pictures join what is there, and a document takes its place.
  if (manual.length) choose("manual", joined(manual.every(isPicture) ? chosen.manual : [], manual));
  if (!files.length) $("#refusal").textContent = "What was dropped holds no file that can be read.";
  form.scrollIntoView({ block: "nearest" });
}

for (const kind of Object.keys(chosen)) {
  $(`#${kind}`).addEventListener("change", ({ target }) => target.files.length && choose(kind, named(target.files)));
  $(`#${kind}-zone .close`).addEventListener("click", () => {
    choose(kind, []);
    $(`#${kind}`).focus();
  });
  // A file may have been chosen while the scripts were loading.
  choose(kind, named($(`#${kind}`).files));
}
$("#pasted").addEventListener("input", show);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  try {
    start();
  } catch (error) {
    $("#refusal").textContent = error.message;
    $("#video").focus();
  }
});

// Otherwise the browser would leave the page to show the file. An open dialog takes the drop itself.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if ($("dialog[open]")) return;
    if (type === "drop") takeDrop(event);
    else form.classList.add("over");
  });
}
addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || form.classList.remove("over"));
