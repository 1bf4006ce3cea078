import { checkRenderedResources, type KindName } from "../../crossplane/check-rendered.ts";
import { inNestedXr, type RenderedResource } from "../../crossplane/rendering.ts";
import type { ClaimState, Examination, Hold } from "../../kinds/kind.ts";
import { identityOf } from "../../manifest/identity.ts";
import type { Manifest } from "../../manifest/manifest.ts";
import { type EarlierExaminations, type Examinations, examineNode } from "./examine.ts";
import type { RenderedClaim, StageContext } from "./render.ts";

export interface CheckedClaim extends Examination {
  holds: Hold[];
  /** The claims that it composes, each under its resource name. */
  nested: (ClaimState & { name: string })[];
  /** The kinds that it renders and that have no schema. */
  unvalidated: KindName[];
  /** Whether all of its resources are its Composition's own, and passed their schemas. */
  flawless: boolean;
  /** What was checked of the claim itself, for a later evaluation to reuse. */
  examinations: Examinations;
}

/** Holds every node of a rendered claim to the rules of its kind, and what it renders to the API server's. */
export function checkClaim(
  manifest: Manifest,
  rendered: RenderedClaim,
  context: StageContext,
  earlier?: EarlierExaminations,
): CheckedClaim {
  const root = examineNode(manifest, rendered.root, context, earlier);
  const { examination } = root;
  const { fieldFindings } = root;
  let { resources } = root;
  const findings = rendered.findings.concat(examination.findings);
  const caveats = rendered.caveats.concat(examination.caveats);
  const holds = examination.holds?.slice() ?? [];
  const nested: CheckedClaim["nested"] = [];

  const told = new Set(fieldFindings.map(({ message }) => message));
  for (const node of rendered.nested) {
    const { name, object } = node;
    const inner = examineNode({ ...manifest, value: object }, node, context);
    // A value that a claim hands down would otherwise be reported at every level.
    const fresh = inner.fieldFindings.filter(({ message }) => !told.has(message));
    for (const { message } of fresh) told.add(message);
    fieldFindings.push(...fresh.map((finding) => inNestedXr(finding, name)));
    findings.push(...inner.examination.findings);
    caveats.push(...inner.examination.caveats);
    for (const hold of inner.examination.holds ?? [])
      holds.push({ ...hold, fieldFinding: inNestedXr(hold.fieldFinding, name) });
    nested.push({ name, object, resources: inner.resources, facts: inner.examination.facts });
    if (!node.composed) resources = resources?.concat(below(name, inner.resources));
  }

  const { group, kind, namespace } = identityOf(manifest.value);
  if (namespace === "" && context.shapes.of(group, kind).namespaced) {
    const message = `This ${kind} names no namespace. Set \`metadata.namespace\`, or give its claims folder a \`namespace\` in the config.`;
    fieldFindings.push({ rule: "claim/no-namespace", at: ["metadata"], message });
  }

  // A bad name, namespace or label shows again in all that is rendered from it, which would be several findings for one fault.
  const sound = !fieldFindings.some((finding) => context.fails(finding));
  const schemas = { definitions: context.repository.definitions, schemaOf: context.schemaOf };
  const validated = checkRenderedResources(rendered.root.object, rendered.tree, schemas, earlier?.passed);
  return {
    fieldFindings: fieldFindings.concat(rendered.fieldFindings, sound ? validated.fieldFindings : []),
    findings: findings.concat(validated.findings),
    caveats,
    resources,
    holds,
    nested,
    delivery: examination.delivery,
    runsAs: examination.runsAs,
    facts: examination.facts,
    unvalidated: validated.unvalidated,
    flawless: validated.flawless && rendered.tree.length > 0 && rendered.nested.length === 0,
    examinations: root.examinations,
  };
}

function below(parent: string, resources: readonly RenderedResource[] = []): RenderedResource[] {
  return resources.map((resource) => ({ ...resource, name: `${parent}/${resource.name}` }));
}
