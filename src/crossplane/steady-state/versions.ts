import { getAt, isObject, type Json, jsonEqual } from "../../json/json.ts";
import { looksRandom } from "../managed.ts";
import { holdsUnknown, UNKNOWN } from "../unknown.ts";

/** What a template prints for a value that is not set yet, with the quotes around it. */
const UNSET = /<no value>|%!\w\(<nil>\)|<nil>|\bnull\b|"/g;

/**
 * Whether `general` shows all that `specific` does: they differ only where `general` is unknown and `specific` is
 * empty or random. An unknown never hides a value that is written out, since that may be the very one that a rule looks for.
 */
function covers(general: Json | undefined, specific: Json | undefined): boolean {
  if (general === specific) return true;
  if (isEmpty(specific) && isOnlyUnknown(general)) return true;
  if (general === UNKNOWN && typeof specific === "string" && isRandom(specific)) return true;
  if (typeof general === "string") {
    if (typeof specific !== "string" || !general.includes(UNKNOWN)) return false;
    return (
      knownText(general) === knownText(specific) && general.split(UNKNOWN).length >= specific.split(UNKNOWN).length
    );
  }
  if (Array.isArray(general) && Array.isArray(specific)) {
    let matched = 0;
    const fits = general.every((item) =>
      matched < specific.length && covers(item, specific[matched]) ? ++matched : isOnlyUnknown(item),
    );
    return fits && matched === specific.length;
  }
  if (!isObject(general) || !isObject(specific)) return jsonEqual(general, specific);
  return [...new Set([...Object.keys(general), ...Object.keys(specific)])].every((key) =>
    covers(getAt(general, key), getAt(specific, key)),
  );
}

/** The items that no other covers. Of two that cover each other, the first is kept. */
export function uncovered<Item>(items: readonly Item[], contentOf: (item: Item) => Json): Item[] {
  const kept: Item[] = [];
  for (const item of items) {
    const content = contentOf(item);
    if (kept.some((other) => covers(contentOf(other), content))) continue;
    const covered = kept.map((other) => covers(content, contentOf(other)));
    const place = covered.indexOf(true);
    const rest = kept.filter((_, index) => !covered[index]);
    kept.splice(0, kept.length, ...rest.toSpliced(place < 0 ? rest.length : place, 0, item));
  }
  return kept;
}

function knownText(text: string): string {
  return text.replaceAll(UNKNOWN, "").replace(UNSET, "").trim();
}

/** A Secret's `data` holds a password in base64. */
function isRandom(text: string): boolean {
  return looksRandom(text) || looksRandom(Buffer.from(text, "base64").toString("latin1"));
}

function isEmpty(value: Json | undefined): boolean {
  if (typeof value === "string") return knownText(value) === "";
  return !value || (typeof value === "object" && Object.values(value).every(isEmpty));
}

function isOnlyUnknown(value: Json | undefined): boolean {
  if (typeof value !== "object" || value === null)
    return typeof value === "string" && value.includes(UNKNOWN) && isEmpty(value);
  return holdsUnknown(value) && Object.values(value).every(isOnlyUnknown);
}
