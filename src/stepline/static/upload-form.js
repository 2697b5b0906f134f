import { $, counted, element, words } from "./dom.js";
import { droppedFiles, isSubtitles, isVideo, named, withSubtitles } from "./file-kinds.js";
import { uploads } from "./uploading.js";

const MAX_NAMED_FILES = 2;
const OPTION_NAMES = ["quality", "pages", "section", "password"];

const form = $("#new");
const chosen = { video: [], manual: [] };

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

/** Puts a job's files and options back into the form. */
export function refill({ video, subtitles, manual = [], pasted = "", options = {} }) {
  $("#pasted").value = pasted;
  for (const name of OPTION_NAMES) if (options[name]) form.elements[name].value = options[name];
  choose("video", [video, subtitles].filter(Boolean));
  choose("manual", manual);
  $("#options").open = true;
  form.scrollIntoView({ block: "nearest" });
  $("#manual").focus();
}

async function start() {
  const videos = withSubtitles(chosen.video);
  $("#refusal").textContent = videos.length ? "" : "Choose a video first.";
  if (!videos.length) return $("#video").focus();
  const options = Object.fromEntries(OPTION_NAMES.map((name) => [name, form.elements[name].value]).filter(([, value]) => value));
  const steps = { manual: chosen.manual, pasted: chosen.manual.length ? "" : $("#pasted").value, options };
  form.reset();
  $("#options").open = false;
  Object.assign(chosen, { video: [], manual: [] });
  show();
  const refusals = new Set();
  for (const order of videos.map((video) => ({ ...video, ...steps }))) {
    uploads.send(order).catch(({ message }) => {
      const isUntouched = !chosen.video.length && !chosen.manual.length && !$("#pasted").value;
      if (isUntouched) refill(order);
      $("#refusal").textContent = [...refusals.add(message)].join("\n");
    });
  }
}

async function takeDrop(event) {
  event.preventDefault();
  form.classList.remove("over");
  const files = await droppedFiles(event.dataTransfer).catch(() => []);
  const [videos, subtitles] = [files.filter(isVideo), files.filter(isSubtitles)];
  const manual = files.filter((one) => !isVideo(one) && !isSubtitles(one));
  // Subtitles that come alone join the videos that are there.
  if (videos.length || subtitles.length) choose("video", [...(videos.length ? videos : chosen.video.filter((one) => !isSubtitles(one))), ...subtitles]);
  if (manual.length) choose("manual", manual);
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
  start();
});

// An open dialog's own input takes what is dropped on it.
const isForForm = (event) => event.dataTransfer.types.includes("Files") && !event.target.closest?.("dialog input");
addEventListener("dragover", (event) => {
  if (!isForForm(event)) return;
  event.preventDefault();
  form.classList.add("over");
});
addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || form.classList.remove("over"));
addEventListener("drop", (event) => isForForm(event) && takeDrop(event));
