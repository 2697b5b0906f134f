/** Inside the app, a page has the way back. `stepline view` serves the same pages without. */
import { $, link } from "./dom.js";

const [, kind, id] = location.pathname.match(/^\/[^/]+\/(results|reviews|libraries)\/(\w+)\/$/) ?? [];
if (kind) $(".top img").after(link("button quiet home", "../../", "‹ All results"));
if (kind === "reviews") $("#finished code").replaceWith(link("", `../../audits/${id}/`, "The audit"));
