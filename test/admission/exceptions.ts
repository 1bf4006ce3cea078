import { writeYaml } from "../../src/manifest/write.ts";
import { composed } from "../support/composites.ts";
import { reviewChange } from "../support/memory-store.ts";
import { DENIED, documents, on, one, open, UNKNOWN, verdicts } from "./support.ts";

const API = "policies.kyverno.io/v1";
const template = { metadata: { labels: { a: "b" } }, spec: { containers: [{ name: "app", image: "app" }] } };
const metadata = { name: "app", namespace: "shop", labels: { tier: "old" } };
const POD = { apiVersion: "v1", kind: "Pod", metadata, spec: template.spec };
const DEPLOYMENT = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata,
  spec: { selector: { matchLabels: { a: "b" } }, template },
};

const NAMED = "object.metadata.name == 'app'";
const OTHER = "object.metadata.name == 'other'";
const BROKEN = "object.metadata.absent == 'x'";
const exempting = (conditions, more = {}) => ({
  policyRefs: [{ kind: "ValidatingPolicy", name: "ours" }],
  matchConditions: conditions.map((expression, index) => ({ name: `c${index}`, expression })),
  ...more,
});
const ADMITTING = { validations: [{ expression: "true" }] };

/** Each has what it shows, the exceptions' specs, the review's verdicts, and what differs from a Pod that is denied. */
export const CASES = [
  ["that matches exempts", [exempting([NAMED])], []],
  ["with no conditions exempts all", [exempting([])], []],
  ["with one condition that fails does not", [exempting([NAMED, OTHER])], DENIED],
  ["that matches exempts beside one that does not", [exempting([OTHER]), exempting([NAMED])], []],
  ["for another policy does not", [exempting([], { policyRefs: [{ kind: "ValidatingPolicy", name: "x" }] })], DENIED],
  ["for another kind does not", [exempting([], { policyRefs: [{ kind: "MutatingPolicy", name: "ours" }] })], DENIED],
  ["with an error denies what the policy admits", [exempting([BROKEN])], DENIED, { spec: ADMITTING }],
  ["with an error and a false condition is passed over", [exempting([BROKEN, OTHER])], [], { spec: ADMITTING }],
  [
    "with an error that is ignored does not exempt",
    [exempting([BROKEN])],
    DENIED,
    { spec: { failurePolicy: "Ignore" } },
  ],
  [
    "cannot read the policy's variables",
    [exempting(["variables.yes == true"])],
    DENIED,
    { spec: { variables: [{ name: "yes", expression: "true" }] } },
  ],
  ["that matches a controller and its pod exempts", [exempting([NAMED])], [], { object: DEPLOYMENT }],
  ["with an error denies a controller too", [exempting([BROKEN])], DENIED, { object: DEPLOYMENT, spec: ADMITTING }],
  ["whose conditions are no list is unknowable", [exempting([], { matchConditions: { expression: OTHER } })], UNKNOWN],
  ["that matches neither a controller nor its pod does not", [exempting([OTHER])], DENIED, { object: DEPLOYMENT }],
  [
    "that matches only the controller is unknowable",
    [exempting(["'tier' in object.metadata.labels"])],
    UNKNOWN,
    { object: DEPLOYMENT },
  ],
  [
    "that matches each, but not the controller's labels with the pod's spec, is unknowable",
    [exempting(["'a' in object.metadata.labels || has(object.spec.template)"])],
    UNKNOWN,
    { object: DEPLOYMENT },
  ],
  ["for some images is unknowable", [exempting([NAMED], { images: ["app"] })], UNKNOWN],
  [
    "for some images has no bearing on what is admitted",
    [exempting([NAMED], { images: ["app"] })],
    [],
    { spec: ADMITTING },
  ],
  [
    "that the policy reads is unknowable",
    [exempting([NAMED], { images: ["app"] })],
    UNKNOWN,
    { spec: { validations: [{ expression: "'app' in exceptions.allowedImages" }] } },
  ],
  ["for some users is unknowable", [exempting(["request.userInfo.username == 'x'"])], UNKNOWN],
].map(([name, specs, expected, { spec, object = POD } = {}]) => ({
  name,
  expected,
  object,
  policy: writeYaml({
    apiVersion: API,
    kind: "ValidatingPolicy",
    metadata: { name: "ours" },
    spec: {
      validationActions: ["Deny"],
      matchConstraints: { resourceRules: [{ ...on("", "pods").resourceRules[0], apiVersions: ["v1"] }] },
      validations: [{ expression: "object.spec.containers.all(c, c.image != 'app')" }],
      ...spec,
    },
  }),
  exceptions: documents(
    ...specs.map((spec, index) => ({
      apiVersion: API,
      kind: "PolicyException",
      metadata: { name: `exception-${index}`, namespace: "kyverno" },
      spec,
    })),
  ),
}));

export const EXCEPTIONS = "policies/exceptions.yaml";

/** A platform whose XApps render the case's object. */
export function platformOf({ policy, object }, files) {
  const resource = composed("it", object.apiVersion, object.kind, {
    metadata: "name: app\n  namespace: shop\n  labels: { tier: old }",
    body: `spec: ${JSON.stringify(object.spec, null, 1).replaceAll("\n", "")}`,
  });
  return open(policy, files, resource);
}

export async function reviewed(given) {
  return verdicts(await reviewChange(platformOf(given, { [EXCEPTIONS]: given.exceptions }), one));
}
