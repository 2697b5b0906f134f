// A span's place in its step's list changes with every edit, so it is identified by its `names` instead:
// first its times, then every name that it had before this tab changed it.

const timesOf = ({ start, end }) => `${start}-${end}`;
const overlap = (one, other) => Math.min(one.end, other.end) - Math.max(one.start, other.start);

export const spanNamed = (spans, name) => spans.find((span) => span.names.includes(name));

export const newSpanName = () => crypto.randomUUID();

/** Each of the `earlier` spans passes its names to the new span that overlaps it most, if any. */
export function nameSpans(spans, earlier) {
  const taken = spans.map(timesOf);
  for (const span of spans) span.names = [timesOf(span)];
  for (const old of earlier) {
    const [nearest] = spans.toSorted((one, other) => overlap(other, old) - overlap(one, old));
    const isHeir = nearest && (overlap(nearest, old) > 0 || (spans.length === 1 && earlier.length === 1));
    if (isHeir) nearest.names.push(...old.names.filter((name) => !taken.includes(name)));
  }
}

/** Those of the `earlier` spans that are still among `spans`. */
export const unchangedSpans = (spans, earlier) => earlier.filter((old) => spans.some((span) => timesOf(span) === timesOf(old)));
