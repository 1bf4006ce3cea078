import { code } from "../../findings/code.ts";
import type { FieldFinding } from "../../findings/finding.ts";
import { type JsonObject, listAt, objectAt, stringAt } from "../../json/json.ts";
import { identityOf } from "../../manifest/identity.ts";
import { CelFailure, type Value } from "../../schema/cel/values.ts";
import { type Expression, readMatchConditions } from "./policy.ts";

/** Kyverno's PolicyException for its ValidatingPolicies. */
export interface CelException {
  name: string;
  policyRefs: { kind: string | undefined; name: string | undefined }[];
  matchConditions: Expression[];
  /** A field that is malformed, or that narrows it, such as `images`. */
  proviso: string | undefined;
}

/** Whether a request is exempt. A failure is an error in a condition or, if it is our limit, what keeps us from knowing. */
export type Exemption = boolean | CelFailure;

const LISTS = ["policyRefs", "matchConditions"];

export function readCelException(document: JsonObject, findings: FieldFinding[]): CelException {
  const spec = objectAt(document, "spec");
  return {
    name: identityOf(document).name,
    policyRefs: listAt(spec, "policyRefs").map((ref) => ({ kind: stringAt(ref, "kind"), name: stringAt(ref, "name") })),
    matchConditions: readMatchConditions(spec, findings),
    proviso: Object.keys(spec).find(
      (field) => field !== "reportResult" && !(LISTS.includes(field) && Array.isArray(spec[field] ?? [])),
    ),
  };
}

export function exceptionsTo(policy: JsonObject, exceptions: readonly CelException[]): CelException[] {
  const { kind, name } = identityOf(policy);
  return exceptions.filter(({ policyRefs }) => policyRefs.some((ref) => ref.kind === kind && ref.name === name));
}

/**
 * `views` each evaluate a condition on one form of the request. A pod controller has several, since releases of
 * Kyverno differ in how much of its pod an exception sees.
 */
export function exemption(
  exceptions: readonly CelException[],
  views: readonly ((condition: Expression) => Value | CelFailure)[],
): Exemption {
  const outcomes = exceptions.map(({ name, matchConditions, proviso }): Exemption => {
    const [first = false, ...others] = views.map((attempt) => allHold(matchConditions.map(attempt)));
    const unknown = (what: string): CelFailure => new CelFailure(`the PolicyException ${code(name)}, ${what}`, true);
    const agrees = (other: Exemption): boolean =>
      other === first || (other instanceof CelFailure && first instanceof CelFailure);
    if (!others.every(agrees)) return unknown("which may see the controller or its pod");
    return first === true && proviso ? unknown(`whose ${code(proviso)} a review does not apply`) : first;
  });
  // Kyverno may meet an error before the exception that would have applied.
  const error = outcomes.find((outcome) => outcome instanceof CelFailure && !outcome.isOurLimit);
  return error ?? (outcomes.includes(true) || (outcomes.find((outcome) => outcome !== false) ?? false));
}

function allHold(conditions: readonly (Value | CelFailure)[]): Exemption {
  const failures = conditions.filter((one) => one instanceof CelFailure);
  return conditions.every((one) => one === true || one instanceof CelFailure) && (failures[0] ?? true);
}
