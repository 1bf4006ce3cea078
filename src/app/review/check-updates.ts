import { createHash } from "node:crypto";
import { type Entry, union } from "../../approval/facts.ts";
import { type ApprovalRecord, type Judged, writeRecord } from "../../approval/record.ts";
import type { CheckResult } from "../../github/checks.ts";
import type { CheckKind } from "../../github/checks-names.ts";
import type { Pull } from "../../github/pulls.ts";
import { approvalNotice, type Explained, type Notice } from "../../report/approval.ts";
import { conflictNotice, overLimitNotice } from "../../report/approval-notices.ts";
import type { Gate } from "../../review/review.ts";
import type { ReviewOutcome } from "../../runner/runner.ts";

/** A claims run's `external_id`: the format's version, the fingerprint that it shows, and a digest of its output. */
const PUBLISHED = /^1:([0-9a-f]{64}):/;

/** A result for one of the two checks, with an `externalId` that is equal only for an equal result. */
export interface CheckRunUpdate extends CheckResult {
  kind: CheckKind;
  externalId: string;
  /** What must be on record once it is posted. */
  entries: Entry[];
}

/** The review of merging a commit into the guarded branch. */
export interface ReviewedCommit {
  branch: string;
  tip: string;
  outcome: Exclude<ReviewOutcome, { type: "not-adopted" }>;
}

/** What GitHub says about approval of a commit. */
export interface Approvals<Evaluation = Explained & { entries: Entry[] }> {
  /** The pull requests that have the commit as their head, or that merge with it as a group. */
  pulls: readonly Pull[];
  mergeGroup: boolean;
  /** One for each pull request that needs approval. */
  evaluations: Evaluation[];
  /** Why no approval would help. */
  refusal: Notice | undefined;
  entries: Entry[];
}

export function claimsUpdateFor({ branch, outcome }: ReviewedCommit): CheckRunUpdate {
  if (outcome.type !== "reviewed") return claimsUpdate(unreviewedNotice(branch, outcome));
  const { conclusion, output, gate } = outcome.review;
  return claimsUpdate({ conclusion, output }, gate.fingerprint);
}

export function approvalUpdateFor({ branch, tip }: ReviewedCommit, approvals: Approvals): CheckRunUpdate {
  const { pulls, mergeGroup, evaluations, refusal } = approvals;
  const gate = evaluations.at(-1)?.gate;
  const offers = evaluations.flatMap(({ verdict: { pull, offerTo } }) =>
    offerTo ? [{ pull, author: offerTo.id }] : [],
  );
  const judged: Judged = {
    branch,
    base: tip,
    pulls: pulls.map(({ number }) => number),
    mergeGroup,
    fingerprint: gate?.fingerprint ?? null,
    rules: gate ? rulesDigest(gate) : null,
    onlySuspends: gate?.onlySuspends ?? false,
    offers,
  };
  const notice = refusal ?? approvalNotice(evaluations);
  if (mergeGroup) {
    // An author's button, and the records, belong on the pull request's own check.
    const result = { ...notice, actions: undefined, detailsUrl: pulls.at(-1)?.url };
    return approvalUpdate(result, { entries: [], judged: { ...judged, offers: [] } });
  }
  const entries = union(approvals.entries, ...evaluations.map((evaluation) => evaluation.entries));
  return approvalUpdate({ ...notice, detailsUrl: pulls[0]?.url }, { entries, judged });
}

export function claimsUpdate(result: CheckResult, fingerprint?: string): CheckRunUpdate {
  return { ...result, kind: "claims", externalId: `1:${fingerprint ?? "none"}:${shortHash(result)}`, entries: [] };
}

export function approvalUpdate(result: CheckResult, record: ApprovalRecord): CheckRunUpdate {
  const { judged } = record;
  // A new base alone is no reason to post. Nor is a new fingerprint, unless a pass or a button rests on it.
  const isBound = result.conclusion === "success" || Boolean(judged?.offers.length);
  const subject = judged && { ...judged, base: null, fingerprint: isBound ? judged.fingerprint : null };
  const output = { ...result.output, text: writeRecord(record) };
  return {
    ...result,
    output,
    kind: "approval",
    externalId: `1:${shortHash([result, subject])}`,
    entries: record.entries,
  };
}

export function publishedFingerprint(externalId: string): string | undefined {
  return PUBLISHED.exec(externalId)?.[1];
}

export function rulesDigest({ codeowners, approval, enablesSelfApproval, onlySuspends }: Gate): string {
  return shortHash([codeowners, approval, enablesSelfApproval, onlySuspends]);
}

export function unreviewedNotice(
  branch: string,
  outcome: Extract<ReviewOutcome, { type: "conflict" | "over-limit" }>,
): Notice {
  return outcome.type === "conflict" ? conflictNotice(branch, outcome.paths) : overLimitNotice(outcome.message);
}

function shortHash(value: object): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 32);
}
