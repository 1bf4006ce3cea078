import { code } from "../findings/code.ts";
import type { FieldFinding, Finding } from "../findings/finding.ts";
import { getAt, type Json, type JsonObject, listAt, stringAt, stringsAt } from "../json/json.ts";
import { identityOf } from "../manifest/identity.ts";
import { place } from "../manifest/locate.ts";
import type { Manifest } from "../manifest/manifest.ts";
import { type CelException, exceptionsTo, readCelException } from "./cel/exception.ts";
import { matchesResources } from "./cel/match.ts";
import { type Binding, type CelPolicy, ownBinding, readBinding, readCelPolicy, schemaFindings } from "./cel/policy.ts";
import { type BoundPolicy, picksParameter, validateWithCel } from "./cel/validate.ts";
import { policyKindOf } from "./kinds.ts";
import { type ApiResource, type KyvernoPolicy, readKyvernoPolicy } from "./kyverno/rewrite.ts";
import { KyvernoError, type RunKyverno, validateWithKyverno } from "./kyverno/validate.ts";
import { type AdmissionRequest, type Cluster, type Decision, Unknowable } from "./request.ts";

/** The admission policies of one side of a review. */
export interface Policies {
  cel: BoundPolicy[];
  kyverno: Map<KyvernoPolicy, Manifest>;
  kyvernoExceptions: JsonObject[];
  /** Policies of kinds that we cannot run, which make unknowable whatever they match. */
  unsupported: JsonObject[];
  /** In the policies themselves. */
  findings: Finding[];
}

const GATEKEEPER = "constraints.gatekeeper.sh";

export function readPolicies(manifests: readonly Manifest[], isKnown: (resource: ApiResource) => boolean): Policies {
  const policies: Policies = { cel: [], kyverno: new Map(), kyvernoExceptions: [], unsupported: [], findings: [] };
  const byName = new Map<string, CelPolicy>();
  const bindings = new Map<Binding, Manifest>();
  const selfBound = new Map<BoundPolicy, JsonObject>();
  const exceptions: CelException[] = [];
  for (const manifest of manifests) {
    const { value } = manifest;
    const kind = policyKindOf(value);
    // Such a policy of Kyverno's only reports on what is there already.
    if (kind === "kyverno-cel" && getAt(value, "spec", "evaluation", "admission", "enabled") === false) continue;
    const refused: FieldFinding[] = [];
    if (kind === "cel") {
      const policy = readCelPolicy(value, refused);
      const message = `Another policy is named ${code(policy.name)}. Remove one.`;
      if (byName.has(policy.name)) refused.push({ rule: "policy/invalid", at: ["metadata", "name"], message });
      byName.set(policy.name, policy);
    } else if (kind === "binding") bindings.set(readBinding(value, refused), manifest);
    else if (kind === "kyverno-cel")
      selfBound.set({ policy: readCelPolicy(value, refused), binding: ownBinding(value, refused) }, value);
    else if (kind === "kyverno-cel-exception") exceptions.push(readCelException(value, refused));
    else if (kind === "kyverno")
      policies.kyverno.set(readKyvernoPolicy(value, `policy-${policies.kyverno.size}`, isKnown), manifest);
    else if (kind === "kyverno-exception") policies.kyvernoExceptions.push(value);
    else if (kind === "unsupported" || identityOf(value).group === GATEKEEPER) policies.unsupported.push(value);
    if (kind && refused.length === 0) refused.push(...schemaFindings(value));
    policies.findings.push(...refused.map((finding) => place(manifest, finding)));
  }
  for (const [bound, value] of selfBound) policies.cel.push({ ...bound, exceptions: exceptionsTo(value, exceptions) });
  for (const [binding, manifest] of bindings) {
    const policy = byName.get(binding.policy);
    const message = `No policy under \`admission\` is named ${code(binding.policy)}. Correct the name, or list the policy's file.`;
    if (policy) policies.cel.push({ policy, binding });
    else if (binding.policy)
      policies.findings.push(place(manifest, { rule: "policy/invalid", at: ["spec", "policyName"], message }));
  }
  return policies;
}

/** Whether a policy takes an object as its parameter, or may look it up. */
export function isReadByPolicies(
  { cel, kyverno }: Policies,
  object: JsonObject,
  cluster: Pick<Cluster, "pluralsOf">,
): boolean {
  const { group, kind, namespace, name } = identityOf(object);
  const isIn = (wanted: string | undefined): boolean => !wanted || !namespace || wanted === namespace;
  const isParameter = ({ policy: { paramKind }, binding: { paramRef } }: BoundPolicy): boolean =>
    paramKind?.kind === kind &&
    paramKind.group === group &&
    isIn(stringAt(paramRef, "namespace")) &&
    picksParameter(paramRef, object);
  const isLookedUp = (one: ApiResource): boolean =>
    one.group === group &&
    (one.name ?? name) === name &&
    isIn(one.namespace) &&
    cluster.pluralsOf(group, kind).includes(one.plural);
  return cel.some(isParameter) || [...kyverno.keys()].some(({ lookups }) => lookups.some(isLookedUp));
}

/** Puts the requests to every policy. The findings are of policies that could not be run. */
export async function decide(
  policies: Policies,
  requests: readonly AdmissionRequest[],
  cluster: Cluster,
  runKyverno: RunKyverno,
): Promise<{ decisions: Decision[]; findings: Finding[] }> {
  const decisions = requests.flatMap((request) => [
    ...validateWithCel(policies.cel, request, cluster),
    ...policies.unsupported.flatMap((policy) => notRun(policy, request, cluster)),
  ]);
  if (policies.kyverno.size === 0) return { decisions, findings: [] };
  const at = (policy: KyvernoPolicy, rule: string, message: string): Finding[] => {
    const manifest = policies.kyverno.get(policy);
    return manifest ? [place(manifest, { rule, at: ["metadata", "name"], message })] : [];
  };
  const set = { policies: [...policies.kyverno.keys()], exceptions: policies.kyvernoExceptions };
  try {
    const kyverno = await validateWithKyverno(set, requests, cluster, runKyverno);
    const findings = kyverno.rejected.flatMap((policy) =>
      at(
        policy,
        "policy/invalid",
        `Kyverno does not accept ${code(policy.name)}, so nothing was held to it. Run \`kyverno apply\` on it to see why.`,
      ),
    );
    return { decisions: decisions.concat(kyverno.decisions), findings };
  } catch (error) {
    if (!(error instanceof KyvernoError)) throw error;
    return {
      decisions,
      findings: set.policies.slice(0, 1).flatMap((policy) => at(policy, "policy/not-run", error.message)),
    };
  }
}

function notRun(policy: JsonObject, request: AdmissionRequest, cluster: Cluster): Decision[] {
  const { group, kind, name } = identityOf(policy);
  try {
    const matches =
      group === GATEKEEPER
        ? constrains(policy, request)
        : matchesResources(getAt(policy, "spec", "matchConstraints"), request, cluster);
    if (!matches) return [];
  } catch (error) {
    if (!(error instanceof Unknowable)) throw error;
  }
  return [{ request, policy: name, action: "Unknown", message: `its ${kind}, a kind that a review does not run` }];
}

/** Whether a Gatekeeper constraint may deny a request, going by its kinds alone. */
function constrains({ spec }: JsonObject, { group, kind, object }: AdmissionRequest): boolean {
  const entries = listAt(spec, "match", "kinds");
  const lists = (entry: Json, field: string, wanted: string): boolean => {
    const listed = stringsAt(entry, field);
    return listed.length === 0 || listed.includes("*") || listed.includes(wanted);
  };
  return (
    object !== null &&
    !["dryrun", "warn"].includes(stringAt(spec, "enforcementAction") ?? "") &&
    (entries.length === 0 || entries.some((entry) => lists(entry, "apiGroups", group) && lists(entry, "kinds", kind)))
  );
}
