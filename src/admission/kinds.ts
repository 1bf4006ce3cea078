import type { JsonObject } from "../json/json.ts";
import { identityOf } from "../manifest/identity.ts";

export type PolicyKind =
  "cel" | "binding" | "kyverno-cel" | "kyverno-cel-exception" | "kyverno" | "kyverno-exception" | "unsupported";

const KINDS: Record<string, Record<string, PolicyKind>> = {
  "admissionregistration.k8s.io": {
    ValidatingAdmissionPolicy: "cel",
    ValidatingAdmissionPolicyBinding: "binding",
    MutatingAdmissionPolicy: "unsupported",
  },
  "kyverno.io": { ClusterPolicy: "kyverno", Policy: "kyverno", PolicyException: "kyverno-exception" },
  "policies.kyverno.io": {
    ValidatingPolicy: "kyverno-cel",
    NamespacedValidatingPolicy: "kyverno-cel",
    PolicyException: "kyverno-cel-exception",
    ImageValidatingPolicy: "unsupported",
    NamespacedImageValidatingPolicy: "unsupported",
    MutatingPolicy: "unsupported",
    NamespacedMutatingPolicy: "unsupported",
  },
};

/** Undefined for an object that is no admission policy, binding or exception. */
export function policyKindOf(object: JsonObject): PolicyKind | undefined {
  const { group, kind } = identityOf(object);
  const kinds = Object.hasOwn(KINDS, group) ? KINDS[group] : undefined;
  return kinds && Object.hasOwn(kinds, kind) ? kinds[kind] : undefined;
}
