import { referencedBy, referToTheSame } from "../access/referenced.ts";
import type { Caveat } from "../findings/caveat.ts";
import type { FieldFinding, Finding } from "../findings/finding.ts";
import type { JsonObject } from "../json/json.ts";
import type { ClaimState, Hold } from "../kinds/kind.ts";
import { clusterKey, type Identity, identityKey, identityOf } from "../manifest/identity.ts";
import { place } from "../manifest/locate.ts";
import type { Manifest } from "../manifest/manifest.ts";
import type { Admission } from "../schema/admit.ts";
import { credentialFindings } from "../secrets/credentials.ts";
import { claimedIdentities, claimTheSame } from "./shared-objects.ts";
import { admitObject } from "./stages/admit.ts";
import { type CheckedClaim, checkClaim } from "./stages/check.ts";
import { renderBaselines, renderClaim, type StageContext } from "./stages/render.ts";

/** All that the stages made of one claim, as plain data. */
export interface EvaluatedClaim extends ClaimState {
  identity: Identity;
  /** The claim's identity as text. */
  key: string;
  /** The server that its folder syncs to. Empty for the cluster that agents run on. */
  cluster: string;
  /** As it is applied. */
  manifest: Manifest;
  namespaced: boolean;
  /** Whether there was a schema to validate it against. */
  validated: boolean;
  /** Whether the API server would accept it, as far as we can tell. */
  admitted: boolean;
  /** What the schema refused. With `object`, the result of the admit stage. */
  schemaFindings: FieldFinding[];
  credentialFindings: FieldFinding[];
  nested: CheckedClaim["nested"];
  unvalidated: CheckedClaim["unvalidated"];
  flawless: CheckedClaim["flawless"];
  examinations: CheckedClaim["examinations"];
  referenced: JsonObject[];
  /** The keys that were read to find those, so that a later evaluation can tell whether they stand. */
  referenceReads: readonly string[];
  /** The identities of the objects that it renders, which another claim may render too. */
  claimed: readonly string[];
  holds: readonly Hold[];
  /** Some are in other files, such as its Composition or its Product. */
  findings: Finding[];
  caveats: Caveat[];
}

/** What is known of a claim from before. */
export interface History {
  /** A claim's stored version, by its key. */
  stored?: ((key: string) => JsonObject | undefined) | undefined;
  /** What the same text came to under the same schemas, by its document's number. */
  earlier?: ReadonlyMap<number, EvaluatedClaim> | undefined;
  /** The keys whose answers may have changed since then. */
  spoiled?: ReadonlyMap<string, unknown> | undefined;
}

/** One claim's path through the stages: admit, render, check, access. */
export async function evaluateClaim(
  manifest: Manifest,
  context: StageContext,
  history: History = {},
): Promise<EvaluatedClaim> {
  const named = identityOf(manifest.value);
  const { namespaced, definition } = context.shapes.of(named.group, named.kind);
  const identity = namespaced ? named : { ...named, namespace: "" };
  const key = identityKey(identity);

  const stored = history.stored?.(clusterKey({ key, cluster: context.cluster }));
  const isAdded = history.stored !== undefined && stored === undefined;
  const earlier = history.earlier?.get(manifest.document);
  const admission: Admission = earlier
    ? { object: earlier.object, fieldFindings: earlier.schemaFindings }
    : admitObject(manifest.value, definition, stored);
  const passed = earlier?.flawless ? earlier.resources : undefined;
  const admitted = !admission.fieldFindings.some((finding) => context.fails(finding));
  const rendered = await renderClaim(admission, admitted, context, passed);
  const { revision } = rendered;
  const checked = checkClaim(
    manifest,
    rendered,
    context,
    earlier && { examinations: earlier.examinations, passed, revision },
  );
  const { fieldFindings, resources, runsAs } = checked;
  // What a kind's rules make of the claim's text decides whom it runs as, and what it holds.
  const isRevised = revision && checked.examinations.written === earlier?.examinations.written;
  const refersToTheSame = isRevised && revision.every(({ before, after }) => referToTheSame(before, after));
  const references = context.reads.unlessKnown(
    refersToTheSame ? { result: earlier.referenced, reads: earlier.referenceReads } : undefined,
    () => referencedBy({ object: admission.object, resources, runsAs }, context.repository.find),
  );
  const credentials = earlier?.credentialFindings ?? credentialFindings(manifest.value);
  fieldFindings.push(...credentials);
  const claim: EvaluatedClaim = {
    identity,
    key,
    cluster: context.cluster,
    manifest,
    namespaced,
    validated: definition !== undefined,
    admitted,
    object: admission.object,
    schemaFindings: admission.fieldFindings,
    credentialFindings: credentials,
    resources,
    nested: checked.nested,
    unvalidated: checked.unvalidated,
    flawless: checked.flawless,
    examinations: checked.examinations,
    delivery: checked.delivery,
    facts: checked.facts,
    referenced: references.result,
    referenceReads: references.reads,
    holds: checked.holds,
    findings: fieldFindings.map((finding) => place(manifest, finding)).concat(checked.findings),
    caveats: checked.caveats,
    claimed: [],
  };
  claim.claimed = isRevised && claimTheSame(claim, revision) ? earlier.claimed : claimedIdentities(claim);
  if (isAdded && definition && rendered.root.composed)
    claim.baselines = await renderBaselines(admission.object, definition, context);
  return claim;
}

/** Where a claim is written, which tells it from its namesakes. */
export function placeOf({ manifest }: EvaluatedClaim): string {
  return `${manifest.file.path}#${manifest.document}`;
}
