import { notify } from "./api.js";
import { openDialog } from "./asking.js";
import { $, button, counted, element, link, words } from "./dom.js";
import { changeJobs } from "./job-actions.js";
import { JobPreview } from "./job-preview.js";
import { JobSteps } from "./job-steps.js";
import { uploads } from "./uploading.js";

const BADGES = { cancelled: ["absent", "Cancelled"], failed: ["failed", "Failed"], done: ["found", "Done"] };

const rows = new Map();

function timeLeft(seconds) {
  if (seconds < 55) return `about ${5 * Math.ceil(seconds / 5)} seconds left`;
  return `about ${counted(Math.round(seconds / 60), "minute")} left`;
}

function purpose({ task, example, libraryName }) {
  if (task === "index") return `to the library “${libraryName}”`;
  if (example) return `with the example “${example}”`;
  return { draft: "draft", realign: "again" }[task] ?? "";
}

function doings({ id, state, activity, leftSeconds }) {
  if (state === "uploading") return uploads.current?.id === id ? "Copying it into the folder" : "Being copied by another page";
  if (state === "running") return leftSeconds === null ? activity : `${activity} · ${timeLeft(leftSeconds)}`;
  return state === "waiting" ? "Waiting for its turn" : "";
}

/** With copies of the fields that the form has. */
function askForOptions(id, options) {
  const fields = $("#options .option-fields").cloneNode(true);
  const inputs = [...fields.querySelectorAll("[name]")];
  for (const input of inputs) input.value = options[input.name] ?? "";
  const typed = () => Object.fromEntries(inputs.filter(({ value }) => value).map(({ name, value }) => [name, value]));
  openDialog("Options", [fields], "Try again", () => changeJobs(`api/jobs/${id}/retry`, { options: typed() }));
}

function actionsOf({ id, state, task, result, library, options, hasSteps }) {
  const act = (verb) => changeJobs(`api/jobs/${id}/${verb}`).catch((error) => notify(error.message, "bad"));
  const stopCopying = () => (uploads.cancel(id), act("remove"));
  if (state === "uploading") return [button("button", "Cancel", stopCopying)];
  if (state === "waiting" || state === "running") return [button("button", "Cancel", () => act("cancel"))];
  if (state === "done") {
    const [label, page] = task === "index" ? ["Open the library", `libraries/${library}/`] : ["Open the editor", `results/${result}/`];
    return [link("button primary", page, label), button("button quiet", "Dismiss", () => act("remove"))];
  }
  return [
    state === "failed" && options && !hasSteps && button("button", "Change the options…", () => askForOptions(id, options)),
    button("button", state === "failed" ? "Try again" : "Resume", () => act("retry")),
    button("button quiet", "Remove", () => act("remove")),
  ].filter(Boolean);
}

/** It is changed in place, so that the focus and a step's half-typed text stay. */
class JobRow {
  constructor(job) {
    this.status = element("span");
    this.status.role = "status";
    this.doings = element("small");
    this.bar = Object.assign(element("progress"), { ariaLabel: "Progress" });
    this.actions = element("div", "row");
    this.error = Object.assign(element("p", "bad"), { role: "alert" });
    this.notes = element("ul", "notes");
    this.preview = new JobPreview();
    this.steps = new JobSteps(job.id);
    const title = element("div", "row", words("name title", job.name), element("small", "", purpose(job)), this.status);
    const heading = element("div", "heading", element("div", "about", title, this.doings), this.actions);
    // The preview comes last, so that it moves nothing under the hand of someone who is mending the steps.
    this.element = element("li", "card job", heading, this.bar, this.error, this.notes, this.steps.element, this.preview.element);
  }

  show(job) {
    const copying = uploads.current?.id === job.id ? uploads.current : {};
    this.doings.textContent = doings(job);
    this.bar.hidden = job.state in BADGES;
    this.bar.value = job.state === "running" ? job.doneShare : (copying.doneShare ?? 0);
    if (job.notes.length !== this.notes.children.length) this.notes.replaceChildren(...job.notes.map((note) => element("li", "", words("", note))));
    const phase = job.state === "running" ? "waiting" : job.state;
    if (phase !== this.phase) this.#enter(job);
    this.phase = phase;
    this.preview.show(job.preview);
    if (job.hasSteps) this.steps.follow(job.state);
  }

  #enter(job) {
    const [kind, label] = BADGES[job.state] ?? [];
    const hadFocus = this.actions.contains(document.activeElement);
    this.status.replaceChildren(label ? element("span", `badge ${kind}`, label) : "");
    this.error.textContent = job.error ?? "";
    this.actions.replaceChildren(...actionsOf(job));
    if (hadFocus) this.actions.firstChild.focus();
  }
}

export function showJobs(jobs) {
  for (const [id, row] of rows) {
    if (jobs.some((job) => job.id === id)) continue;
    row.element.remove();
    rows.delete(id);
  }
  $("#work").hidden = !jobs.length;
  for (const job of jobs) {
    const isNew = !rows.has(job.id);
    const row = rows.get(job.id) ?? new JobRow(job);
    row.show(job);
    if (!isNew) continue;
    rows.set(job.id, row);
    $("#jobs").append(row.element);
    // On a phone, the first job lies below the form and off the screen.
    if (rows.size === 1 && uploads.jobIds.has(job.id)) row.element.scrollIntoView({ block: "nearest" });
  }
  $("#unsent").textContent = uploads.waitingCount ? `${counted(uploads.waitingCount, "more video")} to copy. Keep this page open until then.` : "";
}
