import { call } from "./api.js";
import { $ } from "./dom.js";
import { learnSuffixes } from "./file-kinds.js";
import { showJobs } from "./job-list.js";
import { showLibraries } from "./library-list.js";
import { showResults } from "./result-list.js";
import { uploads } from "./uploading.js";
import "./upload-form.js";

const BUSY_POLL_MILLISECONDS = 600;
const IDLE_POLL_MILLISECONDS = 3000;

let shownContents;
let doneJobs;
let contentsDue = 0;
let wake;

async function readContents(hasNewWork) {
  const began = Date.now();
  const contents = await call("api/contents");
  // Looking through a large folder must not keep the computer busy.
  contentsDue = Date.now() + Math.max(IDLE_POLL_MILLISECONDS, 10 * (Date.now() - began));
  // Drawing the same again would take away a text selection and a screen reader's place.
  if (!hasNewWork && JSON.stringify(contents) === shownContents) return;
  shownContents = JSON.stringify(contents);
  document.title = `${contents.title} · stepline`;
  $("#folder").textContent = contents.path;
  learnSuffixes(contents);
  showResults(contents);
  showLibraries(contents.libraries);
}

/** Whether a job is under way. */
async function update() {
  const jobs = await call("api/jobs");
  const done = String(jobs.filter(({ state }) => state === "done").map(({ id }) => id));
  // Results also change in the editor, in other tabs and at the command line.
  const isDue = !document.hidden && Date.now() >= contentsDue;
  if (isDue || done !== doneJobs) await readContents(done !== doneJobs);
  doneJobs = done;
  showJobs(jobs);
  return jobs.some(({ state }) => ["uploading", "waiting", "running"].includes(state));
}

function report(error) {
  const message = error.status === 403 ? "stepline has been started again. Open the new address that it printed." : error.message;
  // An alert is read out whenever its text is set.
  if ($("#trouble").textContent !== message) $("#trouble").textContent = message;
}

for (const name of ["pageshow", "focus"]) {
  addEventListener(name, () => {
    contentsDue = 0;
    wake?.();
  });
}
uploads.addEventListener("change", () => wake?.());
addEventListener("jobs-changed", () => wake?.());

while (true) {
  const woken = new Promise((resolve) => (wake = resolve));
  const isBusy = await update().catch(report);
  $("#trouble").hidden = isBusy !== undefined;
  await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, isBusy ? BUSY_POLL_MILLISECONDS : IDLE_POLL_MILLISECONDS))]);
}
