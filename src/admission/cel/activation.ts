import { holdsUnknown } from "../../crossplane/unknown.ts";
import { type Json, type JsonObject, objectAt } from "../../json/json.ts";
import { fromJson } from "../../schema/cel/from-json.ts";
import { MAX_RULE_COST } from "../../schema/cel/overload.ts";
import { CelFailure, Dictionary, UNDECIDED, type Value } from "../../schema/cel/values.ts";
import { type AdmissionRequest, attributesOf, type Cluster } from "../request.ts";
import { namespaceLabels } from "../selectors.ts";
import { unknownNamespace } from "./match.ts";
import type { CelPolicy, Expression } from "./policy.ts";

/** A map in which some members are worked out, or found to be unknowable, only when an expression reads them. */
class LazyDictionary extends Dictionary {
  readonly #member: (key: string) => Value | undefined;

  constructor(known: Iterable<readonly [Value, Value]>, member: (key: string) => Value | undefined) {
    super(known);
    this.#member = member;
  }

  override get(key: Value): Value | undefined {
    const found = typeof key === "string" ? this.#member(key) : undefined;
    return found === undefined ? super.get(key) : found;
  }
}

function unknowable(what: string): never {
  throw new CelFailure(what, true);
}

function celValue(value: Json): Value {
  return fromJson(value, undefined, holdsUnknown);
}

/** The values of one request, which every policy shares. */
export interface RequestValues {
  object: Value;
  oldObject: Value;
  request: Value;
  namespaceObject: Value;
}

export function requestValues(request: AdmissionRequest, cluster: Cluster): RequestValues {
  return {
    object: celValue(request.object),
    oldObject: celValue(request.oldObject),
    request: new LazyDictionary(
      Object.entries(attributesOf(request, cluster)).map(([key, member]) => [key, celValue(member)]),
      (key) =>
        key === "userInfo" || key === "options"
          ? unknowable(`\`request.${key}\`, which only the cluster knows`)
          : undefined,
    ),
    namespaceObject: request.namespace ? namespaceValue(request.namespace, cluster) : null,
  };
}

function namespaceValue(name: string, cluster: Cluster): Value {
  const namespace = cluster.namespace(name);
  if (namespace) {
    const labels = namespaceLabels(name, namespace);
    return celValue({ metadata: { ...objectAt(namespace, "metadata"), labels }, spec: objectAt(namespace, "spec") });
  }
  const metadata = new LazyDictionary([], (key) =>
    key === "name" ? name : unknowable(unknownNamespace(name).message),
  );
  return new Dictionary([["metadata", metadata]]);
}

/** Evaluates one policy's expressions for one request and one parameter. Throws a CelFailure or TooCostly. */
export function evaluator(
  policy: Pick<CelPolicy, "variables">,
  values: RequestValues,
  params: JsonObject | null,
): (expression: Expression) => Value {
  const known = new Map<string, Value>();
  const variableNames = [...policy.variables.keys()];
  const parameter = celValue(params);
  /** A variable sees only those before it, which rules out a cycle. */
  const evaluate = ({ program }: Expression, visible: readonly string[]): Value => {
    const variables = new LazyDictionary([], (name) => (visible.includes(name) ? variable(name) : undefined));
    const { object, oldObject, request, namespaceObject } = values;
    return program({
      variables: [object, oldObject, request, parameter, namespaceObject, variables],
      budget: MAX_RULE_COST,
    });
  };
  const variable = (name: string): Value | undefined => {
    const expression = policy.variables.get(name);
    if (!expression || known.has(name)) return known.get(name);
    try {
      known.set(name, evaluate(expression, variableNames.slice(0, variableNames.indexOf(name))));
    } catch (error) {
      if (!(error instanceof CelFailure) || error.isOurLimit || error === UNDECIDED) throw error;
      throw new CelFailure(`composited variable "${name}" fails to evaluate: ${error.message}`);
    }
    return known.get(name);
  };
  return (expression) => evaluate(expression, variableNames);
}
