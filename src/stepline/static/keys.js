import { $, element } from "./dom.js";

const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };
const SAME_KEYS = { "=": "+", Backspace: "Delete" };
const TYPING = "textarea, input:not([type=checkbox], [type=range])";
const CHOOSERS = "select, [type=range]";

/** Whether a control that has the keyboard's focus uses this key itself. */
function usesKey(control, key) {
  if (key === " ") return control.matches("button, a, summary, select, [type=checkbox]");
  return control.matches(CHOOSERS) && /^(Arrow|Page|Home|End|Enter)/.test(key);
}

/** Ties each action to its key and to the buttons with its name in `data-action`, and lists them. */
export function bindActions(actions) {
  const nameOf = ({ key }) => KEY_NAMES[key] ?? (key.length > 1 ? key : key.toUpperCase());
  for (const control of document.querySelectorAll("[data-action]")) {
    const action = actions[control.dataset.action];
    control.title = `${action.label} · ${nameOf(action)}`;
    control.addEventListener("click", action.run);
  }
  $("#keys")?.append(
    ...Object.values(actions).map((action) => element("li", "", element("kbd", "", nameOf(action)), action.label)),
  );

  // After a click Space should play, and not press the same button again.
  document.addEventListener("click", ({ target, detail }) => {
    if (detail && !target.closest("dialog")) document.activeElement.closest("button, [type=checkbox]")?.blur();
  });
  // A menu would close if it lost the focus, so one that was clicked keeps it, and gives up its keys instead.
  let clickedChooser = null;
  document.addEventListener("pointerdown", ({ target }) => (clickedChooser = target.closest(CHOOSERS)));
  document.addEventListener("focusout", ({ target }) => target === clickedChooser && (clickedChooser = null));
  document.addEventListener("keydown", (event) => {
    const { target, ctrlKey, metaKey, altKey, shiftKey } = event;
    if (target.matches(TYPING) || altKey || event.defaultPrevented) return;
    let key = SAME_KEYS[event.key] ?? (event.key.length > 1 ? event.key : event.key.toLowerCase());
    const isHistory = (ctrlKey || metaKey) && ["z", "y"].includes(key);
    if (!isHistory && (ctrlKey || metaKey || $("dialog[open]"))) return;
    if (target !== clickedChooser && usesKey(target, key)) return;
    if (key === "z" && shiftKey) key = "y";
    const action = Object.values(actions).find((candidate) => candidate.key === key);
    if (!action) return;
    event.preventDefault();
    action.run(event);
  });
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.querySelector(".close").addEventListener("click", () => dialog.close());
  }
}
