/** The input for a start or a goal: words, or a picture that is chosen, dropped or pasted. Returns a function that reads it. */
export function questionHalf(container) {
  const [text, chooser, preview] = ["[type=text]", "[type=file]", "img"].map((selector) => container.querySelector(selector));
  let picture = null;

  function hold(url) {
    picture = url?.split(",")[1] ?? null;
    container.classList.toggle("pictured", Boolean(picture));
    if (picture) preview.src = url;
  }

  function read(file) {
    if (!file) return;
    const reader = new FileReader();
    reader.addEventListener("load", () => hold(reader.result));
    reader.readAsDataURL(file);
  }

  chooser.addEventListener("change", () => {
    read(chooser.files[0]);
    chooser.value = "";
  });
  container.querySelector(".choose").addEventListener("click", () => chooser.click());
  container.querySelector(".close").addEventListener("click", () => hold(null));
  container.addEventListener("paste", (event) => read(event.clipboardData.files[0]));
  for (const name of ["dragover", "dragleave", "drop"]) {
    container.addEventListener(name, (event) => {
      event.preventDefault();
      container.classList.toggle("over", name === "dragover");
      if (name === "drop") read(event.dataTransfer.files[0]);
    });
  }
  return () => (picture ? { picture } : { text: text.value });
}
