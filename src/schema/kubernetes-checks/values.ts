/** Checks of the values that many of Kubernetes' own kinds have. */
import { isDnsLabel, isQualifiedName } from "../../manifest/names.ts";
import { parseAddress, parseNetwork } from "../addresses.ts";
import { LABEL_VALUE, NAME_RULES, QUALIFIED_NAME, type TextRule } from "../name-rules.ts";
import { show, showAll } from "../wording.ts";
import type { Check, Place } from "./place.ts";
import { all, anything, fields } from "./table.ts";

export function text({ test, need }: TextRule): Check {
  return (place) => test(place.text) || place.refuseValue(need);
}

export function key({ test, need }: TextRule): Check {
  return (place) =>
    test(String(place.step)) || place.refuse(`is not a valid key. It must be ${need}.`, "schema/format");
}

export function oneOf(...allowed: string[]): Check {
  return text({
    test: (value) => allowed.includes(value),
    need: allowed.length > 1 ? `one of ${showAll(allowed)}` : showAll(allowed),
  });
}

export function between(least: number, most = Infinity): Check {
  const need = most === Infinity ? `at least ${least}` : `from ${least} to ${most}`;
  return (place) => {
    const { number = least } = place;
    if (number < least || number > most) place.refuseValue(need);
  };
}

/** Go cannot tell a zero from a number that is left out. */
export function orZero(check: Check): Check {
  return (place) => place.number === 0 || check(place);
}

export const notNegative = between(0);
export const positive = between(1);
export const portNumber = between(1, 65535);
export const dnsLabel = text(NAME_RULES.label);
export const subdomain = text(NAME_RULES.subdomain);
export const pathSegment = text(NAME_RULES["path-segment"]);
export const qualifiedName = text(QUALIFIED_NAME);
export const labelValue = text(LABEL_VALUE);
const labelKey = key(QUALIFIED_NAME);

/** For a pointer whose schema lists its values: elsewhere an empty string stands for the default. */
export const filled = text({ test: (value) => value !== "", need: "one of its values, or left out" });

const CASELESS_NAME: TextRule = { ...QUALIFIED_NAME, test: (name) => isQualifiedName(name.toLowerCase()) };
export const caselessName = text(CASELESS_NAME);

export const finalizer = text({
  test: (name) => isQualifiedName(name) && /\/|^(?:kubernetes|orphan|foregroundDeletion)$/.test(name),
  need: "a name with a prefix, such as `example.com/cleanup`",
});

export function atMostLong(most: number): Check {
  return text({ test: (value) => Buffer.byteLength(value) <= most, need: `at most ${most} characters` });
}

export const DATA_KEY: TextRule = {
  test: (name) => /^(?!\.$|\.\.)[-\w.]{1,253}$/.test(name),
  need: "at most 253 letters, digits, `-`, `_` and `.`, and not start with `..`",
};

export const portName = text({
  test: (name) => name.length <= 15 && isDnsLabel(name) && /[a-z]/.test(name) && !name.includes("--"),
  need: "a port's name: at most 15 lower-case letters, digits and `-`, with at least one letter. A number takes no quotes",
});

export const port: Check = (place) => (place.number === undefined ? portName : portNumber)(place);

export const ipAddress = text({ test: (value) => parseAddress(value, true) !== undefined, need: "an IP address" });

export const cidr = text({
  test: (value) => parseNetwork(value, true) !== undefined,
  need: "a network such as `10.0.0.0/8`",
});

export const noBackSteps = text({ test: (path) => !path.split("/").includes(".."), need: "a path with no `..`" });

export const relativePath = text({
  test: (path) => !/^\/|(?:^|\/)\.\.(?:\/|$)/.test(path),
  need: "a relative path with no `..`",
});

export const amount: Check = (place) => (place.quantity ?? 0) >= 0 || place.refuseValue("at least 0");

export const aboveZero: Check = (place) => (place.quantity ?? 1) > 0 || place.refuseValue("more than 0");

export const labels = all(labelKey, labelValue);

/** That of a template. */
export const innerMetadata = fields({
  "labels[]": labels,
  "annotations[]": key(CASELESS_NAME),
});

/** The `values` of a selector's requirement. */
export function valuesForOperator(requirement: Place): void {
  const operator = requirement.get("operator").text;
  const when = ` with ${show(operator)}`;
  if (operator === "Exists" || operator === "DoesNotExist") requirement.forbid("values", when);
  else if (operator.endsWith("In")) requirement.require("values", when);
  else if (operator === "Gt" || operator === "Lt") requirement.require("values", when).ifSet("values", atMostItems(1));
}

export const labelSelector = fields({
  "matchLabels[]": labels,
  "matchExpressions[]": fields(
    { "key!": qualifiedName, "operator!": oneOf("In", "NotIn", "Exists", "DoesNotExist"), "values[]": labelValue },
    valuesForOperator,
  ),
});

export function required(names: string): Check {
  return fields({ [`${names}!`]: anything });
}

export function atMostItems(most: number): Check {
  return (list) =>
    list.members.length <= most || list.refuse(`has too many items. The limit is ${most}.`, "schema/size");
}

export function exactlyOne(...keys: string[]): Check {
  return (place) => place.setAmong(keys).length === 1 || place.refuse(`must have exactly one of ${showAll(keys)}.`);
}

export function atMostOne(...keys: string[]): Check {
  return (place) => {
    const [first = "", second] = place.setAmong(keys);
    if (second) place.forbid(second, ` beside ${show(first)}`);
  };
}

/** Refuses each text that an earlier one has too. */
export function distinct(places: readonly Place[]): void {
  const seen = new Set<string>();
  for (const place of places) {
    place.check(({ text }) => {
      if (seen.has(text)) place.refuse(`repeats ${show(text)} from an earlier item. Change one.`, "schema/format");
      if (text) seen.add(text);
    });
  }
}

/** For a list whose items differ in a field. */
export function distinctIn(field: string): Check {
  return (list) => distinct(fieldOfEach(list.members, field));
}

export function fieldOfEach(items: readonly Place[], field: string): Place[] {
  return items.map((item) => item.get(field));
}

/** Refuses a port that an earlier item has too, under the same protocol and address. */
export function distinctPorts(items: readonly Place[], field: string): void {
  const seen = new Set<string>();
  for (const item of items) {
    item.ifSet(field, (place) => {
      const socket = `${place.number} ${item.get("protocol").text || "TCP"} ${item.get("hostIP").text}`;
      if (place.number && seen.has(socket)) place.refuse("repeats an earlier item's. Change one.", "schema/format");
      seen.add(socket);
    });
  }
}

/** For a name that refers to an item of another list. `where` names that list. */
export function among(items: () => readonly Place[], where: string): Check {
  let names: Set<string> | undefined;
  return (name) => {
    names ??= new Set(items().map((item) => item.get("name").text));
    if (!names.has(name.text)) name.refuse(`is ${show(name.text)}, which is not among ${where}.`);
  };
}

/** A number of pods, or a percentage of them. It is undefined when left out, and negative when it is neither. */
export function podCount(place: Place): number | undefined {
  if (!place.isGiven) return undefined;
  return place.number ?? (/^\d+%$/.test(place.text) ? Number.parseInt(place.text, 10) : -1);
}

export const countOrPercent = all(
  (place) =>
    (podCount(place) ?? 0) >= 0 || place.refuseValue("a number from 0, with no quotes, or a percentage such as `25%`"),
  between(0, 2 ** 31 - 1),
);

export const countOrShare = all(
  countOrPercent,
  (place) => place.number !== undefined || (podCount(place) ?? 0) <= 100 || place.refuseValue("at most `100%`"),
);

/** A resource that Kubernetes does not define has a prefix, as `nvidia.com/gpu` does. */
function resourceRule(standard: RegExp, examples: string, takesPrefixed = true): TextRule {
  return {
    test: (name) => isQualifiedName(name) && ((takesPrefixed && name.includes("/")) || standard.test(name)),
    need: `a resource such as ${examples}${takesPrefixed ? ", or one with a prefix such as `nvidia.com/gpu`" : ""}`,
  };
}

export function resourceName(standard: RegExp, examples: string, takesPrefixed = true): Check {
  return key(resourceRule(standard, examples, takesPrefixed));
}

export const CONTAINER_RESOURCE = resourceRule(
  /^(?:cpu|memory|ephemeral-storage|hugepages-.*)$/,
  "`cpu`, `memory` or `ephemeral-storage`",
);
export const containerResource = key(CONTAINER_RESOURCE);

/** Refuses a quantity that is above another. */
export function atMost(low: Place, high: Place, highName: string): void {
  low.check(() => {
    const limit = high.quantity;
    if (limit !== undefined && (low.quantity ?? limit) > limit)
      low.refuse(`is more than its \`${highName}\`, ${show(high.number ?? high.text)}.`);
  });
}
