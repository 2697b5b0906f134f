// Where the list of steps has no column of its own, it would push the guide off the screen.
const wide = matchMedia("(min-width: 1000px)");
const fitContents = () => (document.querySelector("nav details").open = wide.matches);
wide.addEventListener("change", fitContents);
fitContents();

// One clip plays at a time. The event does not bubble, so it is caught on its way down.
addEventListener(
  "play",
  ({ target }) => document.querySelectorAll("video").forEach((video) => video !== target && video.pause()),
  true,
);
