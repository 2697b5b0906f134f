import { $, button, clock, counted, element, keyed, link, redraw, words } from "./dom.js";
import { askForExample, askForLibrary } from "./result-dialogs.js";

const MAX_LISTED_RESULTS = 6;

const unfolded = new Set();

function badge({ mismatch, uncheckedCount, isDraft }) {
  if (mismatch) return element("span", "badge failed", "Does not seem to show these steps");
  if (uncheckedCount) return element("span", "badge uncertain", `${counted(uncheckedCount, "step")} to check`);
  return isDraft ? element("span", "badge yours", "Draft") : element("span", "badge found", "Nothing to check");
}

function resultRow(result, procedure, libraries) {
  const { id, name, place, duration, stepCount, cycleCount, hasVideo, stamp } = result;
  const picture = Object.assign(element("img"), { alt: "", loading: "lazy", src: `thumbnails/${id}?${stamp}` });
  const facts = [clock(duration), counted(stepCount, "step"), cycleCount > 1 && counted(cycleCount, "cycle"), !hasVideo && "the file has moved"];
  const about = element("span", "about", words("name title", name), element("small", "name", `${facts.filter(Boolean).join(" · ")} · in `, words("", place === "." ? "this folder" : `${place}/`)), badge(result));
  const actions = [
    keyed(`example-${id}`, button("button quiet", "Use as the example…", () => askForExample(result, procedure))),
    keyed(`library-${id}`, button("button quiet", "Add to a library…", () => askForLibrary([result], libraries))),
  ];
  return element("li", "result", keyed(id, link("opener", `results/${id}/`, picture, about)), hasVideo && element("div", "row", ...actions));
}

function procedureCard(procedure, contents) {
  const { id, title, results } = procedure;
  const listed = unfolded.has(id) ? results : results.slice(0, MAX_LISTED_RESULTS);
  const isMany = results.length > 1 || results[0].cycleCount > 1;
  const present = results.filter(({ hasVideo }) => hasVideo);
  const actions = [
    isMany && results.some(({ uncheckedCount }) => uncheckedCount) && link("button", `reviews/${id}/`, "Review"),
    link("button", `audits/${id}/`, "Audit"),
    present.length > 1 && keyed(`all-${id}`, button("button", "Add all to a library…", () => askForLibrary(present, contents.libraries))),
  ];
  const unfold = () => (unfolded.add(id), showResults(contents));
  return element(
    "article",
    "card procedure",
    element("div", "heading", element("h3", "", words("", title)), element("div", "row", ...actions)),
    element("ul", "", ...listed.map((result) => resultRow(result, procedure, contents.libraries))),
    listed.length < results.length && button("button quiet", `Show all ${results.length}`, unfold),
  );
}

export function showResults(contents) {
  const notes = [...contents.unreadable, !contents.isComplete && "This folder has too many subfolders to look into them all. Open stepline on one of them."];
  $("#no-results").hidden = contents.procedures.length > 0;
  redraw($("#procedures"), contents.procedures.map((procedure) => procedureCard(procedure, contents)));
  $("#passed-over").replaceChildren(...notes.filter(Boolean).map((note) => element("li", "", words("", note))));
}
