import { sharedParts } from "../../access/extent.ts";
import {
  ANY_PORT,
  ANYWHERE,
  type Direction,
  isNetworkPolicy,
  type PolicyRules,
  peerText,
} from "../../access/network.ts";
import { openingTest } from "../../access/network-gain.ts";
import {
  denialExtent,
  type Flow,
  isAnywhere,
  isNearby,
  isolationExtent,
  peerExtent,
  policyExtent,
  portExtent,
} from "../../access/network-match.ts";
import { readNetwork } from "../../access/network-policies.ts";
import {
  type Footprint,
  isCertain,
  isNamespace,
  mention,
  namespaceKey,
  OWN,
  ownKey,
  type Resource,
} from "../../access/resource.ts";
import { selectorExtent } from "../../access/selector.ts";
import { asIdle, type Highlight } from "../../findings/highlight.ts";
import { listOf } from "../../findings/phrases.ts";
import type { Json } from "../../json/json.ts";
import { RecentAnswers } from "../../json/recent-answers.ts";
import { forPods, nearbySummary, type RuledFlow, sentences } from "./network-wording.ts";
import { apartIfIdle, type Change, type Topic, wordGains } from "./topic.ts";

/** The limit on peer and port pairs in the rules that changed, times those that they are compared with. */
const MAX_COMPARISONS = 4_000_000;
const MAX_FLOWS = 50_000;
const WORDS = {
  egress: { noun: "outgoing", verb: "reach", blocked: "reaching", only: "to" },
  ingress: { noun: "incoming", verb: "be reached from", blocked: "being reached from", only: "to traffic from" },
};

/** Compares the traffic that gets through, not the rules: a first allow-list narrows, since all was open before it. */
export const NETWORK: Topic = {
  concerns: isNetworkPolicy,
  highlights(change) {
    const { before, after } = change;
    const highlights = compareBoth(change);
    if (highlights.length > 0 || after.resources.length === 0) return highlights;
    return before.resources
      .filter((old) => isNetworkPolicy(old) && !after.resources.some(({ name }) => name === old.name))
      .map((old) => ({ risk: "changes", text: `loses ${mention(old)}, which opens no traffic` }));
  },
};

/** A Composition gives most of its claims the same policies, each in a namespace of its own. */
const comparisons = new RecentAnswers<{ text: string; highlights?: Highlight[] }>(16);

function compareBoth(change: Change): Highlight[] {
  const sides = [change.before, change.after, ...change.baselines];
  const content = [change.isNew, sides.map(contentOf)];
  const known = comparisons.answer([content], () => ({ text: JSON.stringify(content) }));
  const compared = (): Highlight[] => [...compare(change, "egress"), ...compare(change, "ingress")];
  // A selector that names the claim's own namespace means something else to any other claim.
  const namesOwn = sides.some(({ resources }) =>
    resources.some((each) => isNamespace(each) && known.text.includes(each.realName)),
  );
  if (namesOwn) return compared();
  known.highlights ??= compared();
  return known.highlights;
}

/** All of a side that a comparison reads, but for the names of the claim's own namespaces. */
function contentOf(footprint: Footprint): Json {
  const { resources, referenced } = footprint;
  const ofPolicy = (policy: Resource): Json => {
    const { name, kind, realName, namespace, manifest } = policy;
    const place = namespaceKey(namespace, footprint);
    return [name, kind, realName, place, isCertain(policy, footprint), manifest.spec ?? null, manifest.specs ?? null];
  };
  return [
    resources.filter(isNetworkPolicy).map(ofPolicy),
    referenced.filter(isNetworkPolicy).map(ofPolicy),
    resources.filter(isNamespace).map(ownKey),
    resources.length > 0,
  ];
}

function compare({ before, after, isNew, baselines }: Change, direction: Direction): Highlight[] {
  const { noun, verb, blocked, only } = WORDS[direction];
  const [had, has] = [readNetwork(before, direction), readNetwork(after, direction)];
  const [oldFlows, newFlows] = [changedFlows(had, has), changedFlows(has, had)];
  if (!oldFlows || !newFlows)
    return [{ risk: "escalates", text: `has ${direction} rules too large to sum up: read the diff` }];

  const remains = (policy: PolicyRules): boolean => stillHasPods(policy, after);
  const isOpen = (policies: readonly PolicyRules[], { pods }: PolicyRules): boolean =>
    allows(policies, { pods: pods.selector, peer: ANYWHERE, port: ANY_PORT });
  const onlyIn = (side: readonly PolicyRules[], other: readonly PolicyRules[]): PolicyRules[] =>
    side.filter((policy) => policy.isolates && !isOpen(side, policy) && !isolatesToo(other, policy));
  const freed = onlyIn(had, has).filter(remains);
  const confined = isNew ? [] : onlyIn(has, had).filter(({ isCertain }) => isCertain);

  // Another's namespace has policies of its own, which the repository may lack.
  const opensAnother = ({ policy }: RuledFlow): boolean =>
    direction === "ingress" &&
    !policy.namespace.startsWith(OWN) &&
    !confined.some(({ namespace, rules }) => namespace === policy.namespace && rules.length === 0);
  const wasDropped = (flow: RuledFlow): boolean => isolationExtent(had, flow.pods) !== "none" || opensAnother(flow);
  const gained = newFlows.filter(
    (flow) => !flow.denies && !allows(had, flow) && (isNew ? !flow.policy.isInherited : wasDropped(flow)),
  );
  const cancelled = new Set(gained.filter((flow) => denialExtent(has, flow) === "all"));
  const lost = oldFlows.filter(
    (flow) => !flow.denies && remains(flow.policy) && isolationExtent(has, flow.pods) === "all" && !allows(has, flow),
  );
  const unbarred = oldFlows.filter((flow) => flow.denies && remains(flow.policy) && getsThrough(has, flow));
  const barred = newFlows.filter(
    (flow) => !isNew && flow.denies && flow.policy.isCertain && denialExtent(had, flow) !== "all",
  );

  const opens = openingTest(had, has);
  const opensAny = (flow: RuledFlow): boolean => isNew || opensAnother(flow) || opens(flow);

  const may = isNew ? `may ${verb}` : `may now ${verb}`;
  const wordAllowed = (flows: readonly RuledFlow[]): Highlight[] => [
    ...sentences(
      flows.filter(({ peer }) => isAnywhere(peer)),
      "escalates",
      may,
      had,
    ),
    ...sentences(
      flows.filter(({ peer }) => !isAnywhere(peer) && !(isNew && isNearby(peer))),
      "widens",
      may,
      had,
    ),
    ...(isNew && direction === "egress" ? nearbySummary(flows.filter(({ peer }) => isNearby(peer))) : []),
  ];
  const standards = baselines.map((baseline) => readNetwork(baseline, direction));
  const isStandard = (baseline: readonly PolicyRules[], flow: RuledFlow): boolean =>
    allows(baseline, flow) && denialExtent(baseline, flow) === "none";
  // What a new claim asks for beyond the standard is worth its own line, even inside the cluster.
  const isAskedNearby = (flow: RuledFlow): boolean =>
    isNearby(flow.peer) && standards.some((baseline) => !isStandard(baseline, flow));
  const allowed = gained.filter((flow) => !cancelled.has(flow));
  const unconfined = standards.flatMap((baseline) => onlyIn(baseline, has).filter(remains));
  return [
    ...freed.map((policy): Highlight => {
      const stays = has.some((other) => other.policy.name === policy.policy.name);
      const isDoubtful = has.some((other) => other.policy.name === policy.policy.name && !other.isCertain);
      const fate = isDoubtful ? "may not be there" : stays ? "no longer covers it" : "is removed";
      const highlight: Highlight = {
        risk: "escalates",
        text: `has no limit left on ${noun} traffic${forPods(policy)}: ${mention(policy.policy)} ${fate}`,
      };
      return opens({ pods: policy.pods.selector, peer: ANYWHERE, port: ANY_PORT }) ? highlight : asIdle(highlight);
    }),
    ...unconfined.map(
      (): Highlight => ({
        risk: "escalates",
        text: `has no limit on ${noun} traffic, unlike other claims of its kind`,
      }),
    ),
    ...sentences(allowed.filter(isAskedNearby), "widens", may, had),
    ...wordGains(
      allowed.filter((flow) => !isAskedNearby(flow)),
      standards,
      isStandard,
      (flows) => apartIfIdle(flows, opensAny, wordAllowed),
    ),
    ...apartIfIdle(unbarred, opensAny, (flows) => sentences(flows, "widens", `is no longer barred from ${blocked}`)),
    ...sentences([...cancelled], "changes", `is still barred by a deny rule from ${blocked}`),
    ...confined.map((policy): Highlight => {
      const flows = newFlows.filter(
        (flow) => !flow.denies && selectorExtent(flow.pods, policy.pods.selector) !== "none",
      );
      const peers = [...new Set(flows.map(({ peer }) => peerText(peer)))];
      const limit = peers.length > 0 && !flows.some(({ peer }) => isAnywhere(peer)) ? ` ${only} ${listOf(peers)}` : "";
      return { risk: "narrows", text: `now has ${noun} traffic limited${limit}${forPods(policy)}` };
    }),
    ...sentences(lost, "narrows", `may no longer ${verb}`, has),
    ...sentences(barred, "narrows", `is now barred from ${blocked}`),
  ];
}

/** False when the pods went with the claim's namespace, or when a policy of the repository no longer concerns the claim. */
function stillHasPods({ namespace, isInherited }: PolicyRules, { resources }: Footprint): boolean {
  if (namespace.startsWith(OWN))
    return resources.some((resource) => isNamespace(resource) && ownKey(resource) === namespace);
  return !isInherited || resources.length > 0;
}

/** A policy that may not be created stands in only for another such. */
function isolatesToo(policies: readonly PolicyRules[], { pods, isCertain }: PolicyRules): boolean {
  return policies.some(
    (other) =>
      other.isolates && (other.isCertain || !isCertain) && selectorExtent(other.pods.selector, pods.selector) === "all",
  );
}

function allows(policies: readonly PolicyRules[], flow: Flow): boolean {
  return policies.some((policy) => policyExtent(policy, false, flow) === "all");
}

/** Whether any part of a flow is allowed and not denied. */
function getsThrough(policies: readonly PolicyRules[], flow: Flow): boolean {
  if (denialExtent(policies, flow) === "all") return false;
  if (isolationExtent(policies, flow.pods) !== "all") return true;
  return policies
    .filter(({ pods }) => selectorExtent(pods.selector, flow.pods) !== "none")
    .flatMap(({ rules }) => rules.filter(({ denies }) => !denies))
    .some(({ peers, ports }) =>
      sharedParts(peers, flow.peer, peerExtent).some((peer) =>
        sharedParts(ports, flow.port, portExtent).some(
          (port) => denialExtent(policies, { ...flow, peer, port }) !== "all",
        ),
      ),
    );
}

/** The flows of `side`, but for those that `other` spells out in the same way. Undefined when there are too many. */
function changedFlows(side: readonly PolicyRules[], other: readonly PolicyRules[]): RuledFlow[] | undefined {
  const keyed = (policies: readonly PolicyRules[]) =>
    policies.flatMap((policy) => {
      const scope = JSON.stringify([policy.pods.selector, policy.isCertain]);
      return policy.rules.map((rule) => ({ policy, rule, key: scope + JSON.stringify(rule) }));
    });
  const size = (rules: ReturnType<typeof keyed>): number =>
    rules.reduce((sum, { rule }) => sum + rule.peers.length * rule.ports.length, 0);
  const others = keyed(other);
  const known = new Set(others.map(({ key }) => key));
  const all = keyed(side);
  const changed = all.filter(({ key }) => !known.has(key));
  if (size(changed) > MAX_FLOWS || size(changed) * (size(all) + size(others)) > MAX_COMPARISONS) return undefined;
  return changed.flatMap(({ policy, rule: { denies, peers, ports } }) =>
    peers.flatMap((peer) => ports.map((port) => ({ policy, pods: policy.pods.selector, denies, peer, port }))),
  );
}
