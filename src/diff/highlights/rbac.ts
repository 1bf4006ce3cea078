import {
  isBinding,
  isBuiltIn,
  isRole,
  type Permission,
  permissionsOf,
  type RbacRule,
  type RoleGrant,
  readRbac,
  roleOf,
} from "../../access/rbac.ts";
import { type Footprint, mention, OWN, type Resource } from "../../access/resource.ts";
import { code } from "../../findings/code.ts";
import { asIdle, type Highlight, type Risk } from "../../findings/highlight.ts";
import { groupBy } from "../../json/group-by.ts";
import { jsonEqual } from "../../json/json.ts";
import { isSameThing } from "../resource.ts";
import {
  bundles,
  gainHighlights,
  grantsHeld,
  isEscalating,
  missingFrom,
  newPermissionTest,
  rulesHeld,
} from "./rbac-permissions.ts";
import { ownRoleHighlights } from "./rbac-roles.ts";
import { type Change, type Topic, wordGains } from "./topic.ts";

/** Kubernetes' own ClusterRoles, in words. The name of any other role says nothing of what it allows. */
const BUILT_IN_ABILITIES = new Map([
  ["view", "read most objects"],
  ["edit", "change most objects and read Secrets"],
  ["admin", "change most objects, read Secrets and grant roles"],
  ["cluster-admin", "do anything"],
]);
const EVERYONE = /^system:(?:(?:un)?authenticated|serviceaccounts|anonymous)$/;
const MAX_RULES_SHOWN = 3;
/** All that a role may allow whose rules are not known. */
const ANYTHING: Permission[] = [false, true].map((isUrl) => ({
  verb: "*",
  group: "*",
  resource: "*",
  isUrl,
  names: [],
}));

export const RBAC: Topic = {
  concerns: (resource) => isBinding(resource) || isRole(resource),
  highlights(change) {
    const { before, after, baselines } = change;
    const [had, has] = [byKey(readRbac(before)), byKey(readRbac(after))];
    const kept = [...has].flatMap(([key, now]) => (had.has(key) ? [{ old: had.get(key) ?? now, now }] : []));
    const gained = [...has].flatMap(([key, grant]) => (had.has(key) ? [] : grant));
    const lost = [...had].flatMap(([key, grant]) => (has.has(key) ? [] : grant));
    const stuck = after.resources.filter((binding) => isBinding(binding) && changesRole(binding, before));
    const held = kept.map(({ old }) => old);
    const [oldGrants, newGrants] = [[...had.values()], [...has.values()]];
    const wordGrants = (grants: readonly RoleGrant[]): Highlight[] => {
      const inherited = groupBy(
        grants.filter(({ isInherited }) => isInherited),
        (grant) => {
          if (gainsOf(grant, held)?.length === 0 && !grant.isOpenEnded) return "held";
          return grantsAnythingNew(grant, oldGrants) ? "new" : "idle";
        },
      );
      return [
        ...grants.filter(({ isInherited }) => !isInherited).map((grant) => gainedBinding(grant, held, oldGrants)),
        ...inheritance("escalates", "inherits", inherited.get("new") ?? []),
        ...inheritance("escalates", "inherits", inherited.get("idle") ?? []).map(asIdle),
        ...inheritance("changes", "inherits", inherited.get("held") ?? []),
      ];
    };
    return [
      ...wordGains(gained, baselines.map(readRbac), isStandard, wordGrants),
      ...(stuck.length > 0 ? [] : lost.filter(({ isInherited }) => !isInherited).map(lostBinding)),
      ...inheritance("narrows", "no longer inherits", lost),
      ...stuck.map((binding): Highlight => {
        const why = "Kubernetes refuses a change of `roleRef`";
        return { risk: "changes", text: `keeps its old role until ${mention(binding)} is re-created: ${why}` };
      }),
      ...after.resources.filter(isRole).flatMap((role) => ownRoleHighlights(role, oldGrants, newGrants, change)),
      ...kept.flatMap(({ old, now }) => sharedRoleHighlights(old, now, oldGrants, newGrants, change)),
    ];
  },
};

function byKey(grants: readonly RoleGrant[]): Map<string, RoleGrant> {
  return new Map(
    grants.map((grant) => [JSON.stringify([grant.scope, grant.role, grant.isInherited || grant.subject.key]), grant]),
  );
}

/** Inside the claim's own namespace, a subject is usually named after the claim, so its place in the binding stands for it. */
function isStandard(baseline: readonly RoleGrant[], grant: RoleGrant): boolean {
  const isLocal = grant.scope?.startsWith(OWN) === true && !EVERYONE.test(grant.subject.name);
  const isSameRole = ({ role, rules }: RoleGrant): boolean =>
    jsonEqual(role, grant.role) || (isOwnRules(rules, grant.rules) && role.kind === grant.role.kind);
  return baseline.some(
    (other) =>
      other.scope === grant.scope &&
      isSameRole(other) &&
      (other.subject.key === grant.subject.key ||
        (isLocal && other.binding.name === grant.binding.name && other.index === grant.index)),
  );
}

/** A role that the claim renders is named after the claim too, and goes by its name in the Composition. */
function isOwnRules(standard: RoleGrant["rules"], rules: RoleGrant["rules"]): boolean {
  if (!standard || !rules || rules.length === 0) return false;
  return (
    rules.every(({ role }) => standard.some((other) => other.role.name === role.name)) &&
    missingFrom(standard, rules)?.length === 0
  );
}

function changesRole(binding: Resource, { resources }: Footprint): boolean {
  const old = resources.find((resource) => resource.name === binding.name && isSameThing(resource, binding));
  return old !== undefined && !jsonEqual(roleOf(old), roleOf(binding));
}

function roleText({ role }: RoleGrant): string {
  return `${role.kind} ${code(role.name)}`;
}

function whereText({ scope, binding }: RoleGrant): string {
  return scope === undefined ? "cluster-wide" : `in namespace ${code(binding.namespace)}`;
}

/** "can now get …", or for a subject that is not the claim's own, "lets group `x` get …". */
function sentence({ subject }: RoleGrant, isGain: boolean, ability: string): string {
  if (subject.type === "own") return `can ${isGain ? "now" : "no longer"} ${ability}`;
  const who = `${subject.type === "ServiceAccount" ? subject.type : subject.type.toLowerCase()} ${code(subject.name)}`;
  return `${isGain ? "" : "no longer "}lets ${who} ${ability}`;
}

function abilityOf(grant: RoleGrant): string {
  const isAsUsual = grant.role.kind === "ClusterRole" && (grant.rules?.some(({ role }) => isBuiltIn(role)) ?? true);
  const ability = isAsUsual ? BUILT_IN_ABILITIES.get(grant.role.name) : undefined;
  return ability ? `${ability} ${whereText(grant)} (${roleText(grant)})` : `use ${roleText(grant)} ${whereText(grant)}`;
}

/** Beside the grants that stay. Undefined when its rules are not known, or are too many. */
function gainsOf(grant: RoleGrant, held: readonly RoleGrant[]): Permission[] | undefined {
  return grant.rules && missingFrom(rulesHeld(held, grant), grant.rules);
}

/** Whether it lets its subject do anything that it could not, by the grants that go too. */
function grantsAnythingNew(grant: RoleGrant, had: readonly RoleGrant[]): boolean {
  const isSameUnknown = ({ role, rules }: RoleGrant): boolean => !rules && !grant.rules && jsonEqual(role, grant.role);
  if (grantsHeld(had, grant).some(isSameUnknown)) return false;
  const permissions = grant.rules && !grant.isOpenEnded ? permissionsOf(grant.rules) : undefined;
  return (permissions ?? ANYTHING).some(newPermissionTest(grant, had));
}

function gainedBinding(grant: RoleGrant, held: readonly RoleGrant[], had: readonly RoleGrant[]): Highlight {
  const text = sentence(grant, true, abilityOf(grant));
  const isEveryone = grant.subject.type !== "own" && EVERYONE.test(grant.subject.name);
  const gains = gainsOf(grant, held);
  if (gains?.length === 0 && !grant.isOpenEnded) return asIdle({ risk: "changes", text });
  const escalates = isEveryone || (grant.rules && (!gains || gains.some(isEscalating) || grant.isOpenEnded));
  const risk = escalates ? "escalates" : "widens";
  if (!grantsAnythingNew(grant, had)) return asIdle({ risk, text });
  if (!grant.rules) return { risk, text: `${text} (its rules are not in the repository)` };
  const written = grant.rules.filter(({ role }) => !isBuiltIn(role));
  const all = bundles(missingFrom([], written) ?? []).map(({ words }) => words);
  const shown = all.length > MAX_RULES_SHOWN ? [...all.slice(0, MAX_RULES_SHOWN), "and more"] : all;
  return { risk, text: shown.length > 0 ? `${text}: ${shown.join("; ")}` : text };
}

function lostBinding(grant: RoleGrant): Highlight {
  return { risk: "narrows", text: sentence(grant, false, abilityOf(grant)) };
}

function inheritance(risk: Risk, verb: string, grants: readonly RoleGrant[]): Highlight[] {
  const roles = grants
    .filter(({ isInherited }) => isInherited)
    .map(
      (grant) =>
        `${roleText(grant)} ${grant.scope === undefined ? "cluster-wide" : `in ${code(grant.binding.namespace)}`}`,
    );
  return roles.length > 0 ? [{ risk, text: `${verb} ${roles.sort().join(", ")}` }] : [];
}

/** What changes for a subject that stays bound, because the rules behind its role do. */
function sharedRoleHighlights(
  old: RoleGrant,
  now: RoleGrant,
  had: readonly RoleGrant[],
  has: readonly RoleGrant[],
  { before, after }: Change,
): Highlight[] {
  if (!now.rules) {
    const text = `is still bound to ${roleText(now)}, which the repository no longer holds, so what it allows is not known`;
    return old.rules ? [{ risk: grantsAnythingNew(now, had) ? "widens" : "changes", text }] : [];
  }
  const content = (rules: readonly RbacRule[] = []): string =>
    JSON.stringify(rules.map(({ role: _, ...rule }) => rule));
  if (content(old.rules) === content(now.rules)) return [];
  // A change to the rules of the claim's own role is told of that role.
  const isTold = ({ role }: RbacRule, { resources }: Footprint): boolean =>
    role.realName === now.role.name && resources.includes(role);
  const gains = missingFrom(
    [...(old.rules ?? []), ...rulesHeld(had, now)],
    now.rules.filter((rule) => !isTold(rule, after) || !old.rules),
  );
  const losses = missingFrom(
    [...now.rules, ...rulesHeld(has, now)],
    (old.rules ?? []).filter((rule) => !isTold(rule, before)),
  );
  if (!gains || !losses)
    return [{ risk: "escalates", text: `is bound to ${roleText(now)}, whose change is too large to sum up` }];
  const text = (isGain: boolean, words: string): string =>
    sentence(now, isGain, `use ${words} ${whereText(now)}, through ${roleText(now)}`);
  return [
    ...gainHighlights(gains, newPermissionTest(now, had), (words) => text(true, words)),
    ...bundles(losses).map(({ words }): Highlight => ({ risk: "narrows", text: text(false, words) })),
  ];
}
