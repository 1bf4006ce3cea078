import { code } from "../../findings/code.ts";
import type { FieldFinding } from "../../findings/finding.ts";
import {
  type FieldPath,
  getAt,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  stringAt,
  stringsAt,
} from "../../json/json.ts";
import { identityOf, splitApiVersion } from "../../manifest/identity.ts";
import { compile, type Program, Unsupported } from "../../schema/cel/evaluate.ts";
import { parseRule } from "../../schema/cel/syntax.ts";
import { CelFailure } from "../../schema/cel/values.ts";
import { checkInstalled } from "../../schema/client-side.ts";
import { kubernetesKind } from "../../schema/kubernetes.ts";
import type { Decision } from "../request.ts";
import { NAMESPACE_NAME_LABEL } from "../selectors.ts";
import { podControllersOf } from "./controllers.ts";

/** The names that an expression may use, in the order of their values. */
const SCOPE = ["object", "oldObject", "request", "params", "namespaceObject", "variables"] as const;

export interface Expression {
  source: string;
  program: Program;
}

export interface Validation extends Expression {
  message: string | undefined;
  messageExpression: Expression | undefined;
}

/** A ValidatingAdmissionPolicy, or Kyverno's ValidatingPolicy, which has the same fields and is its own binding. */
export interface CelPolicy {
  name: string;
  matchConstraints: Json | undefined;
  matchConditions: Expression[];
  variables: ReadonlyMap<string, Expression>;
  validations: Validation[];
  paramKind: { group: string; kind: string } | undefined;
  ignoresErrors: boolean;
}

export interface Binding {
  policy: string;
  actions: Exclude<Decision["action"], "Unknown">[];
  matchResources: Json | undefined;
  paramRef: Json | undefined;
  /** For a Kyverno policy: the kinds, as `Kind.group`, that are judged by their pod templates. */
  podControllers?: string[];
  /** The policy is a namespaced one of Kyverno's, and names no namespace. */
  lacksNamespace?: boolean;
}

const ACTIONS = ["Deny", "Warn", "Audit"] as const;

const RULE_FIELDS = ["apiGroups", "apiVersions", "operations", "resources"];

type Refuse = (at: FieldPath, message: string) => void;

function refusing(findings: FieldFinding[]): Refuse {
  return (at, message) => findings.push({ rule: "policy/invalid", at: ["spec", ...at], message });
}

/** What the API server refuses or drops in a policy or a binding, by its schema. */
export function schemaFindings(document: JsonObject): FieldFinding[] {
  const { group, kind } = identityOf(document);
  const definition = document.apiVersion === `${group}/v1` ? kubernetesKind(group, kind) : undefined;
  return (definition ? checkInstalled(definition, document) : []).map((finding) =>
    finding.rule === "definitions/stray-field" ? finding : { ...finding, rule: "policy/invalid" },
  );
}

/** What the API server would refuse in it goes into `findings`. */
export function readCelPolicy(document: JsonObject, findings: FieldFinding[]): CelPolicy {
  const spec = objectAt(document, "spec");
  const refuse = refusing(findings);
  const expressionAt = (...at: FieldPath): Expression => readExpression(spec, at, refuse);
  const rules = listAt(spec, "matchConstraints", "resourceRules");
  if (rules.length === 0) {
    refuse(["matchConstraints"], "The policy needs `matchConstraints.resourceRules`, to say what it judges.");
  }
  for (const [index, rule] of rules.entries()) {
    const lacking = RULE_FIELDS.find((field) => listAt(rule, field).length === 0);
    if (lacking) refuse(["matchConstraints", "resourceRules", index], `This rule needs a list of ${code(lacking)}.`);
  }
  if (listAt(spec, "validations").length + listAt(spec, "auditAnnotations").length === 0) {
    refuse(["validations"], "The policy needs at least one entry under `validations`.");
  }
  const paramKind = stringAt(spec, "paramKind", "kind");
  return {
    name: identityOf(document).name,
    matchConstraints: getAt(spec, "matchConstraints"),
    matchConditions: readMatchConditions(spec, findings),
    variables: new Map(
      listAt(spec, "variables").map((variable, index) => [
        stringAt(variable, "name") ?? "",
        expressionAt("variables", index, "expression"),
      ]),
    ),
    validations: listAt(spec, "validations").map((validation, index) => ({
      ...expressionAt("validations", index, "expression"),
      message: stringAt(validation, "message")?.trim() || undefined,
      messageExpression: getAt(validation, "messageExpression")
        ? expressionAt("validations", index, "messageExpression")
        : undefined,
    })),
    paramKind: paramKind
      ? { group: splitApiVersion(stringAt(spec, "paramKind", "apiVersion") ?? "").group, kind: paramKind }
      : undefined,
    ignoresErrors: spec.failurePolicy === "Ignore",
  };
}

export function readMatchConditions(spec: JsonObject, findings: FieldFinding[]): Expression[] {
  return listAt(spec, "matchConditions").map((_, index) =>
    readExpression(spec, ["matchConditions", index, "expression"], refusing(findings)),
  );
}

export function readBinding(document: JsonObject, findings: FieldFinding[]): Binding {
  const spec = objectAt(document, "spec");
  const written = stringsAt(spec, "validationActions");
  const actions = ACTIONS.filter((action) => written.includes(action));
  if (actions.length === 0 || actions.length !== written.length) {
    refusing(findings)(
      ["validationActions"],
      "`validationActions` must list `Deny`, `Warn` or `Audit`, each at most once.",
    );
  }
  const policy = stringAt(spec, "policyName") ?? "";
  if (policy === "") refusing(findings)(["policyName"], "The binding needs a `policyName`.");
  return {
    policy,
    actions,
    matchResources: getAt(spec, "matchResources"),
    paramRef: getAt(spec, "paramRef") ?? undefined,
  };
}

/** Kyverno's ValidatingPolicy names its own actions. A namespaced one judges only its own namespace. */
export function ownBinding(document: JsonObject, findings: FieldFinding[]): Binding {
  const { name, namespace, kind } = identityOf(document);
  const inOwnNamespace = {
    resourceRules: [{ operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], scope: "Namespaced" }],
    namespaceSelector: { matchLabels: { [NAMESPACE_NAME_LABEL]: namespace } },
  };
  const isNamespaced = kind === "NamespacedValidatingPolicy";
  const spec = {
    policyName: name,
    validationActions: getAt(document, "spec", "validationActions") ?? ["Deny"],
    ...(isNamespaced && namespace && { matchResources: inOwnNamespace }),
  };
  const lacksNamespace = isNamespaced && !namespace;
  return { ...readBinding({ spec }, findings), podControllers: podControllersOf(document), lacksNamespace };
}

/** What the server may run and we cannot becomes a program that says so, and fails only the requests that reach it. */
function readExpression(spec: JsonObject, at: FieldPath, refuse: Refuse): Expression {
  const source = stringAt(spec, ...at) ?? "";
  try {
    return { source, program: compile(parseRule(source), SCOPE) };
  } catch (error) {
    if (error instanceof Error) refuse(at, `${code(source.trim().slice(0, 200))} is not valid CEL: ${error.message}.`);
    else if (!(error instanceof CelFailure)) throw error;
    const reason = error instanceof Unsupported ? `${error.construct}, which a review does not have` : error.message;
    const failure = new CelFailure(reason, true);
    const program = (): never => {
      throw failure;
    };
    return { source, program };
  }
}
