import { code } from "../../findings/code.ts";
import { type FieldPath, getAt, type Json, type JsonObject, stringAt } from "../../json/json.ts";
import { identityOf } from "../../manifest/identity.ts";
import { TooCostly } from "../../schema/cel/overload.ts";
import { CelFailure, hasUnknown, UNDECIDED, type Value } from "../../schema/cel/values.ts";
import { type AdmissionRequest, type Cluster, type Decision, inUnnamedNamespace, Unknowable } from "../request.ts";
import { labelsOf, selects } from "../selectors.ts";
import { evaluator, type RequestValues, requestValues } from "./activation.ts";
import { asPodRequest, withControllerMetadata } from "./controllers.ts";
import { type CelException, type Exemption, exemption } from "./exception.ts";
import { matchesResources } from "./match.ts";
import type { Binding, CelPolicy, Expression, Validation } from "./policy.ts";

export interface BoundPolicy {
  policy: CelPolicy;
  binding: Binding;
  exceptions?: CelException[];
}

type Objection = Pick<Decision, "message" | "at">;
type Evaluate = (expression: Expression) => Value;

const MAX_MESSAGE_BYTES = 5 * 1024;
/** Kyverno matches exceptions before it works out a policy's variables. */
const NO_VARIABLES: Pick<CelPolicy, "variables"> = { variables: new Map() };

/** The binding cannot be applied to this request. Its policy's `failurePolicy` says what follows. */
class BindingError extends Error {}

/** What the API server's ValidatingAdmissionPolicy plugin would say of one request. */
export function validateWithCel(
  policies: readonly BoundPolicy[],
  request: AdmissionRequest,
  cluster: Cluster,
): Decision[] {
  let asPod: AdmissionRequest | undefined;
  const known = new Map<AdmissionRequest, RequestValues>();
  const values = (form: AdmissionRequest): RequestValues => {
    const found = known.get(form) ?? requestValues(form, cluster);
    known.set(form, found);
    return found;
  };
  return policies.flatMap((bound): Decision[] => {
    const { policy, binding, exceptions = [] } = bound;
    let seen = request;
    if (binding.podControllers?.includes(`${request.kind}.${request.group}`)) {
      asPod ??= asPodRequest(request);
      seen = asPod;
    }
    const exempts = (): Exemption =>
      exemption(
        exceptions,
        (seen === request ? [request] : [seen, request, withControllerMetadata(seen, request)]).map(
          (form) => (condition) => attempt(condition, evaluator(NO_VARIABLES, values(form), null)),
        ),
      );
    const decisions = verdicts(bound, seen, cluster, () => values(seen), exempts).map((one) => ({
      ...one,
      request,
      policy: policy.name,
    }));
    return binding.lacksNamespace ? decisions.flatMap(inUnnamedNamespace) : decisions;
  });
}

function verdicts(
  { policy, binding }: BoundPolicy,
  request: AdmissionRequest,
  cluster: Cluster,
  values: () => RequestValues,
  exempts: () => Exemption,
): (Objection & Pick<Decision, "action">)[] {
  try {
    const matches = [policy.matchConstraints, binding.matchResources];
    if (!matches.every((match) => matchesResources(match, request, cluster))) return [];
    const exempt = exempts();
    if (exempt === true) return [];
    const found =
      exempt && !exempt.isOurLimit && !policy.ignoresErrors
        ? [{ message: exempt.message }]
        : paramsFor(policy, binding.paramRef, request, cluster).flatMap((params) =>
            objections(policy, evaluator(policy, values(), params)),
          );
    if (found.length > 0 && exempt && exempt.isOurLimit) throw new Unknowable(exempt.message);
    return found.flatMap((objection) => binding.actions.slice(0, 1).map((action) => ({ action, ...objection })));
  } catch (error) {
    if (error instanceof BindingError) {
      // The server denies for a binding that it cannot configure, whatever the binding's actions.
      return policy.ignoresErrors ? [] : [{ action: "Deny", message: `failed to configure binding: ${error.message}` }];
    }
    if (!(error instanceof Unknowable)) throw error;
    return binding.actions.includes("Deny") ? [{ action: "Unknown", message: error.message }] : [];
  }
}

/** Whether a `paramRef` picks an object of its kind, by name or by labels. */
export function picksParameter(ref: Json | undefined, object: JsonObject): boolean {
  const name = stringAt(ref, "name");
  return name ? identityOf(object).name === name : selects(getAt(ref, "selector"), labelsOf(object));
}

/** The policy runs once for each. Throws a BindingError or Unknowable. */
function paramsFor(
  { paramKind }: CelPolicy,
  ref: Json | undefined,
  request: AdmissionRequest,
  cluster: Cluster,
): (JsonObject | null)[] {
  if (!paramKind || ref === undefined) return [null];
  const isNamespaced = cluster.isNamespaced(paramKind.group, paramKind.kind);
  const [name, ownNamespace] = [stringAt(ref, "name"), stringAt(ref, "namespace")];
  const namespace = isNamespaced ? ownNamespace || request.namespace : "";
  if (isNamespaced && !namespace) {
    throw new BindingError("cannot use namespaced paramRef in policy binding that matches cluster-scoped resources");
  }
  const picked = cluster
    .objectsOf(paramKind.group, (kind) => kind === paramKind.kind)
    .filter((object) => picksParameter(ref, object));
  // One that names no namespace gets it from whatever applies it, which is meant to be where the binding looks.
  const found = picked.filter((object) => !isNamespaced || [namespace, ""].includes(identityOf(object).namespace));
  if (found.length > 0) return found;
  if (getAt(ref, "parameterNotFoundAction") !== "Allow") {
    throw new BindingError("no params found for policy binding with `Deny` parameterNotFoundAction");
  }
  // One fixed object is meant to exist, so its absence here says only that the config does not list it.
  if (name && (ownNamespace || !isNamespaced)) {
    throw new Unknowable(
      `the ${paramKind.kind} ${code(name)}, which the repository lacks. List its manifest under \`admission\``,
    );
  }
  return [];
}

/** Throws Unknowable. */
function objections(policy: CelPolicy, evaluate: Evaluate): Objection[] {
  const conditions = policy.matchConditions.map((condition) => attempt(condition, evaluate));
  if (conditions.includes(false)) return [];
  const failed = conditions.filter((outcome) => outcome instanceof CelFailure);
  const outcomes = failed.length > 0 ? [] : policy.validations.map((validation) => attempt(validation, evaluate));
  const unknown = [...failed, ...outcomes].find((outcome) => outcome instanceof CelFailure && outcome.isOurLimit);
  if (failed.length > 0 && !unknown)
    return policy.ignoresErrors ? [] : failed.slice(0, 1).map(({ message }) => ({ message }));

  const found = policy.validations.flatMap((validation, index): Objection[] => {
    const outcome = outcomes[index] ?? true;
    if (outcome === true) return [];
    const at = fieldOf(validation.source);
    if (outcome instanceof CelFailure)
      return outcome.isOurLimit || policy.ignoresErrors ? [] : [{ message: outcome.message, at }];
    return [{ message: messageOf(validation, evaluate), at }];
  });
  if (found.length > 0 || !(unknown instanceof CelFailure)) return found;
  // Whoever makes the request, a policy that has nothing against the object lets it in.
  if (failed.length > 0 && policy.validations.every((validation) => attempt(validation, evaluate) === true)) return [];
  throw new Unknowable(unknown.message);
}

function attempt(expression: Expression, evaluate: Evaluate): Value | CelFailure {
  try {
    const value = evaluate(expression);
    if (hasUnknown(value)) throw UNDECIDED;
    return value;
  } catch (error) {
    // A RangeError is JavaScript's own limit on the stack or on a string's length.
    if (error instanceof TooCostly || error instanceof RangeError)
      return new CelFailure("an expression that costs more than the limit", true);
    if (!(error instanceof CelFailure)) throw error;
    if (error === UNDECIDED) return new CelFailure("a value that is known only after apply", true);
    return error.isOurLimit
      ? error
      : new CelFailure(`expression '${expression.source}' resulted in error: ${error.message}`);
  }
}

/** The server falls back on `message` when the expression fails, or gives anything but one line of text. */
function messageOf({ source, message, messageExpression }: Validation, evaluate: Evaluate): string {
  const result = messageExpression && attempt(messageExpression, evaluate);
  const text = typeof result === "string" ? result.trim() : "";
  const isUsable = text !== "" && !text.includes("\n") && Buffer.byteLength(text) <= MAX_MESSAGE_BYTES;
  return isUsable ? text : (message ?? `failed expression: ${source.trim()}`);
}

/** The longest chain of the object's fields that an expression reads. */
function fieldOf(source: string): FieldPath | undefined {
  const chains = [...source.matchAll(/\bobject((?:\.\??\w+\b(?!\())+)/g)].map(([, chain = ""]) =>
    chain.split(/\.\??/).slice(1),
  );
  return chains.sort((one, other) => other.length - one.length)[0];
}
