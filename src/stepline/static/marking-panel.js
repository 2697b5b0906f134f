import { $, clock, element } from "./dom.js";
import { showPicture } from "./step-panel.js";

/** The buttons that mark and skip, and during a pass the step that comes next, in place of the displayed one. */
export function showMarking({ session, selection, player, marker }) {
  function drawButtons() {
    const { next } = marker;
    const name = next?.after ? "A new step" : `${next?.cycle ? "Cycle" : "Step"} ${next?.cycle ?? next?.step.number}`;
    const label = next ? `${name} starts here` : "No step is left";
    if ($("#mark-label").textContent !== label) $("#mark-label").textContent = label;
    $("[data-action=mark]").disabled = !next;
    $("[data-action=skip]").disabled = !next?.step;
  }

  function drawNext() {
    const { next, running } = marker;
    const [step, { steps }] = [next?.step, session.timeline];
    const among = element("small", "", next?.cycle ? ` of cycle ${next.cycle}` : ` of ${steps.length}`);
    $("#next-title").replaceChildren(...(step ? [`Next: step ${step.number}`, among] : ["Every step is marked"]));
    showPicture($("#next-picture"), step);
    $("#next").classList.toggle("unpictured", !step?.picture);
    $("#next-text").textContent = step ? step.text : running && `Step ${running.step.number} runs to the end, unless you end it sooner.`;
    $("#running").textContent = running ? `Step ${running.step.number} began at ${clock(running.since)}` : "No step is running";
    $("#finish").disabled = !running;
    const span = running?.step.spans.findLast(({ start }) => start <= running.since) ?? running?.step.spans[0];
    if (span) selection.follow(running.step, span);
  }

  function draw() {
    $("#step").hidden = marker.isOn;
    $("#next").hidden = !marker.isOn;
    drawButtons();
    if (marker.isOn) drawNext();
  }

  for (const source of [session, marker]) source.addEventListener("change", draw);
  selection.addEventListener("select", drawButtons);
  player.addEventListener("time", drawButtons);
}
