import { button, element } from "./dom.js";

/** A small form in a dialog. It closes once `submit` has gone through, and shows the error if that throws. */
export function openDialog(title, fields, verb, submit) {
  const refusal = Object.assign(element("p", "bad"), { role: "alert" });
  const send = element("button", "button primary", verb);
  const form = element("form", "asking", ...fields, refusal, element("div", "row", send, button("button quiet", "Cancel", () => dialog.close())));
  const dialog = Object.assign(element("dialog", "", element("h2", "", title), form), { ariaLabel: title });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    send.disabled = true;
    try {
      await submit();
      dialog.close();
      scrollTo({ top: 0 });
    } catch (error) {
      refusal.textContent = error.message;
    }
    send.disabled = false;
  });
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
