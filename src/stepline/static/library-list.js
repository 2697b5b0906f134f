import { call } from "./api.js";
import { $, counted, element, keyed, link, redraw, words } from "./dom.js";

const MAX_COVERS = 3;

function libraryCard({ id, name }) {
  const [covers, facts] = [element("span", "covers"), element("small", "", "Opening…")];
  const show = ({ videos }) => {
    facts.textContent = counted(videos.length, "video");
    covers.append(...videos.slice(0, MAX_COVERS).map((video) => Object.assign(element("img"), { alt: "", src: `libraries/${id}/covers/${video.id}` })));
  };
  call(`libraries/${id}/api/library`).then(show, (error) => facts.replaceChildren(element("span", "bad", error.message)));
  return element("li", "card", keyed(id, link("opener", `libraries/${id}/`, covers, element("span", "about", words("name title", name === "." ? "This folder" : name), facts))));
}

export function showLibraries(libraries) {
  $("#shelf").hidden = !libraries.length;
  redraw($("#libraries"), libraries.map(libraryCard));
}
