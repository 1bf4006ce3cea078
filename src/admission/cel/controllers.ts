import { getAt, type JsonObject, jsonEqual, listAt, objectAt, stringsAt } from "../../json/json.ts";
import type { AdmissionRequest } from "../request.ts";
import { selectorKeys } from "../selectors.ts";

/* Kyverno applies a ValidatingPolicy that is written for Pods alone to the pod templates of their controllers too. */

const CONTROLLERS: Record<string, string> = {
  daemonsets: "DaemonSet.apps",
  deployments: "Deployment.apps",
  replicasets: "ReplicaSet.apps",
  statefulsets: "StatefulSet.apps",
  jobs: "Job.batch",
  cronjobs: "CronJob.batch",
};

/** The kinds, as `Kind.group`, whose pod templates a ValidatingPolicy judges. */
export function podControllersOf(policy: JsonObject): string[] {
  const match = getAt(policy, "spec", "matchConstraints");
  const [rule, other] = listAt(match, "resourceRules");
  const target = ["apiGroups", "apiVersions", "resources", "resourceNames"].map((field) => listAt(rule, field));
  const isNarrowed =
    listAt(match, "excludeResourceRules").length + selectorKeys(getAt(match, "objectSelector")).length > 0;
  if (other || isNarrowed || !jsonEqual(target, [[""], ["v1"], ["pods"], []])) return [];
  const chosen = getAt(policy, "spec", "autogen", "podControllers", "controllers");
  return Object.entries(CONTROLLERS).flatMap(([plural, kind]) =>
    !chosen || stringsAt(chosen).includes(plural) ? kind : [],
  );
}

/** A controller's request, as if it were for the Pod in its template. */
export function asPodRequest(request: AdmissionRequest): AdmissionRequest {
  const podOf = (controller: JsonObject | null): JsonObject | null => {
    const template = objectAt(
      controller,
      "spec",
      ...(request.kind === "CronJob" ? ["jobTemplate", "spec"] : []),
      "template",
    );
    const metadata = { name: request.name, namespace: request.namespace, ...objectAt(template, "metadata") };
    return controller && { ...controller, ...template, metadata };
  };
  return { ...request, group: "", kind: "Pod", object: podOf(request.object), oldObject: podOf(request.oldObject) };
}

/** What newer releases of Kyverno show an exception: the pod's spec, under the controller's own metadata. */
export function withControllerMetadata(pod: AdmissionRequest, controller: AdmissionRequest): AdmissionRequest {
  const mixed = (side: "object" | "oldObject"): JsonObject | null =>
    pod[side] && { ...pod[side], metadata: objectAt(controller[side], "metadata") };
  return { ...pod, object: mixed("object"), oldObject: mixed("oldObject") };
}
