import { groupByRule, readCodeowners } from "../../approval/codeowners.ts";
import { isEligible, latestReviews } from "../../approval/eligibility.ts";
import type { Entry, ListedReview } from "../../approval/facts.ts";
import { decide, passesAsSuspension } from "../../approval/verdict.ts";
import { isBelow } from "../../config/paths.ts";
import type { Pull } from "../../github/pulls.ts";
import type { Repository } from "../../github/repositories.ts";
import { listReviews } from "../../github/reviews.ts";
import { isSyncBranch } from "../../github/sync-pull.ts";
import { openGit } from "../../repo/git.ts";
import type { Explained, Notice } from "../../report/approval.ts";
import { stowawayNotice } from "../../report/approval-notices.ts";
import type { PrintedReview } from "../../runner/runner.ts";
import type { Services } from "../services.ts";
import { type Approvals, type ReviewedCommit, unreviewedNotice } from "./check-updates.ts";
import { type Records, traceHistory } from "./history.ts";
import { readRoles } from "./roles.ts";
import type { Scope } from "./scope.ts";

/** The verdict on one pull request, with what it rested on. */
export interface ApprovalEvaluation extends Explained {
  reviews: ListedReview[];
  entries: Entry[];
}

/** For the pull requests that have one commit as their head. */
export async function readApprovals(
  scope: Scope,
  pulls: readonly Pull[],
  outcome: ReviewedCommit["outcome"],
  records: Records,
): Promise<Approvals<ApprovalEvaluation>> {
  const evaluations: ApprovalEvaluation[] = [];
  if (outcome.type === "reviewed" && outcome.review.guarded.length > 0) {
    for (const pull of pulls) evaluations.push(await evaluateApproval(scope, pull, outcome.review, records));
  }
  const refusal =
    outcome.type === "reviewed" ? await refuseStowaways(scope, pulls) : unreviewedNotice(scope.branch, outcome);
  return { pulls, mergeGroup: false, evaluations, refusal, entries: records.entries };
}

/** Gathers the facts about a pull request whose change needs approval, and has them decided. */
export async function evaluateApproval(
  scope: Scope,
  pull: Pull,
  { gate, guarded }: PrintedReview,
  records: Records,
): Promise<ApprovalEvaluation> {
  const { number, author } = pull;
  const { branch } = scope;
  const codeowners = readCodeowners(gate.codeowners);
  const groups = groupByRule(codeowners, guarded);
  const reviews = await listReviews(scope.services.octokit, scope.repository, number);
  const standing = latestReviews(reviews).filter(({ state, isBot }) => state !== "dismissed" && !isBot);
  // The kill switch must not wait on teams that cannot change the verdict.
  const inQuestion = passesAsSuspension(gate) && standing.length === 0 ? [] : groups;
  const roles = await readRoles(scope.directory, gate, inQuestion, { reviewers: standing.map(({ by }) => by), author });
  const approvals = standing.filter(
    ({ state, by }) => state === "approved" && groups.some((group) => isEligible(by, group, roles)),
  );
  const own = { keptSince: records.keptSince, entries: records.entries.filter((entry) => entry.pull === number) };
  const history = await traceHistory(scope, pull, own, approvals);
  const verdict = decide({ pull: number, author, branch, gate, groups, reviews, roles, ...history });
  return { verdict, gate, codeowners, reviews, entries: history.entries };
}

export async function reviewsAreUnchanged(
  { octokit }: Services,
  repository: Repository,
  { verdict, reviews }: ApprovalEvaluation,
): Promise<boolean> {
  const outline = (listed: ListedReview[]) => listed.map(({ id, state }) => `${id} ${state}`).join();
  return outline(await listReviews(octokit, repository, verdict.pull)) === outline(reviews);
}

/** Auto-merge outlives a push by anyone who may write, so the App's pull request would carry their change in. */
async function refuseStowaways({ mirror, tip, output }: Scope, pulls: readonly Pull[]): Promise<Notice | undefined> {
  const own = pulls.find(({ source, isFork }) => !isFork && source && isSyncBranch(source.branch));
  if (!own) return undefined;
  const diff = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--merge-base", tip, own.head, "--"];
  const paths = (await openGit(mirror.gitDir).raw(diff)).split("\0").filter(Boolean);
  const strays = paths.filter((path) => output === null || !isBelow(path, output));
  return strays.length > 0 ? stowawayNotice(strays) : undefined;
}
