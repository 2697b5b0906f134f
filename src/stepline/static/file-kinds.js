/** Telling dropped and chosen files apart. Each is `{ file, name }`, with its folders in `name`. */

const suffixes = { video: [], subtitles: [] };

export function learnSuffixes({ videoSuffixes, subtitleSuffixes }) {
  Object.assign(suffixes, { video: videoSuffixes, subtitles: subtitleSuffixes });
}

const endsIn = (kind, { name }) => suffixes[kind].some((suffix) => name.toLowerCase().endsWith(suffix));
export const isVideo = (one) => endsIn("video", one) || one.file.type.startsWith("video/");
export const isSubtitles = (one) => endsIn("subtitles", one);
export const isPicture = ({ file }) => file.type.startsWith("image/");
export const named = (files) => [...files].map((file) => ({ file, name: file.name }));

/** Each video with the subtitles that have its name. A single video takes any. Throws if some fit no video. */
export function withSubtitles(files) {
  const [videos, subtitles] = [files.filter((one) => !isSubtitles(one)), files.filter(isSubtitles)];
  const fits = (one, video) => videos.length === 1 || one.name.startsWith(video.name.replace(/(\.[^./]*)?$/, "."));
  const stray = subtitles.find((one) => !videos.some((video) => fits(one, video)));
  if (stray && videos.length) throw new Error(`${stray.name}: give these subtitles the name of their video.`);
  subtitles.sort((one, other) => one.name.length - other.name.length);
  return videos.map((video) => ({ video, subtitles: subtitles.find((one) => fits(one, video)) }));
}

/** The files of a drop, with those in its folders, but not the hidden ones. */
export async function droppedFiles(transfer) {
  // The browser empties the transfer as soon as its event has been handled.
  const items = [...transfer.items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  return (await Promise.all(items.map(([entry, file]) => (entry?.isDirectory ? filesIn(entry) : named([file]))))).flat();
}

async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return [{ file: await new Promise((...settle) => entry.file(...settle)), name: entry.fullPath.slice(1) }];
  const [reader, found] = [entry.createReader(), []];
  // A reader gives a long folder in parts.
  for (let part; (part = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    found.push(...(await Promise.all(part.map(filesIn))).flat());
  }
  return found;
}
