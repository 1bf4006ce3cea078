import { bind } from "../../approval/binding.ts";
import { type Entry, union } from "../../approval/facts.ts";
import { CONFIG_PATH } from "../../config/config.ts";
import type { CheckNames } from "../../github/checks-names.ts";
import { getPull, listOpenPulls, type Pull, type QueueEntry } from "../../github/pulls.ts";
import { hasPath } from "../../github/repositories.ts";
import { describeError, StaleStateError } from "../errors.ts";
import type { ReviewJob } from "../jobs.ts";
import type { Services } from "../services.ts";
import { type ApprovalEvaluation, readApprovals } from "./approval-evaluation.ts";
import type { CheckState } from "./check-state.ts";
import type { Approvals, ReviewedCommit } from "./check-updates.ts";
import { recordsAt } from "./history.ts";
import { readGroup, readGroupApprovals } from "./merge-group.ts";
import type { Reading } from "./plan.ts";
import { reviewCommit, type Scope } from "./scope.ts";

/** What would bring a commit into the guarded branch. One of the two is empty. */
interface Proposers {
  pulls: Pull[];
  group: QueueEntry[];
}

/** The reads of one attempt at a review job. It writes nothing, and keeps what the report of a failure needs. */
export class CommitReader {
  readonly #job: ReviewJob;
  /** The open pull requests, and any other that has been asked for. */
  readonly #pulls = new Map<number, Pull>();
  /** Known once the guarded branch is. */
  names: CheckNames | undefined;
  /** The commit is known to be one that gets checks. */
  #isOurs = false;
  #reviewed: ReviewedCommit | undefined;

  constructor(job: ReviewJob) {
    this.#job = job;
  }

  /** The open pull requests that have the commit as their head. */
  async pullsHere(services: Services): Promise<Pull[]> {
    const { repository, commit, pulls: named = [] } = this.#job;
    for (const pull of await listOpenPulls(services.octokit, repository)) this.#pulls.set(pull.number, pull);
    for (const number of named) if (this.#pulls.get(number)?.head !== commit) await this.reread(services, number);
    return [...this.#pulls.values()]
      .filter(({ state, head }) => state === "open" && head === commit)
      .sort((left, right) => left.number - right.number);
  }

  /** A webhook's may be days old. */
  get defaultBranch(): string {
    return [...this.#pulls.values()][0]?.defaultBranch ?? this.#job.repository.defaultBranch;
  }

  async pull(services: Services, number: number): Promise<Pull> {
    return this.#pulls.get(number) ?? this.reread(services, number);
  }

  async reread(services: Services, number: number): Promise<Pull> {
    const pull = await getPull(services.octokit, this.#job.repository, number);
    this.#pulls.set(number, pull);
    return pull;
  }

  /** The job's facts, each bound to what the checks showed its sender. */
  brought(checks: CheckState): Entry[] {
    return bind(this.#job.facts ?? [], checks);
  }

  mayBeGroup(checks: CheckState): boolean {
    return Boolean(this.#job.mergeGroup || checks.lastJudged?.mergeGroup);
  }

  /** Undefined when nothing that is bound for the guarded branch has the commit as its head. */
  async proposers(scope: Scope, checks: CheckState, here: Pull[]): Promise<Proposers | "merged" | undefined> {
    const { commit, queueRef } = this.#job;
    this.names = scope.names;
    const pulls = here.filter(({ target }) => target === scope.branch);
    const group = pulls.length === 0 && this.mayBeGroup(checks) ? await readGroup(scope, commit, queueRef) : [];
    if (group === "merged") return group;
    if (pulls.length === 0 && group.length === 0) return undefined;
    this.#isOurs = scope.isAdopted;
    return { pulls, group };
  }

  /** Undefined when neither side has adopted Gatehouse. */
  async review(scope: Scope, pulls: readonly Pull[]): Promise<ReviewedCommit | undefined> {
    const { commit } = this.#job;
    const outcome = await reviewCommit(scope, commit, pulls);
    if (outcome.type === "not-adopted") return undefined;
    this.#isOurs = true;
    this.#reviewed = { branch: scope.branch, tip: scope.tip, outcome };
    return this.#reviewed;
  }

  async approvals(
    scope: Scope,
    checks: CheckState,
    { pulls, group }: Proposers,
    { outcome }: ReviewedCommit,
  ): Promise<Approvals<ApprovalEvaluation>> {
    if (group.length > 0) return readGroupApprovals(scope, group);
    const brought = this.brought(checks);
    const carried: Entry[] = [];
    if (outcome.type !== "reviewed" || outcome.review.guarded.length > 0) {
      for (const push of brought) {
        if (push.type === "push" && push.before)
          carried.push(...(await recordsAt(scope, push.before, push.pull)).entries);
      }
    }
    const entries = union(checks.entries, carried, brought);
    return readApprovals(scope, pulls, outcome, { entries, keptSince: checks.keptSince });
  }

  /** For a commit that is the head of nothing: whether that is because it merged. */
  async unproposed(services: Services, checks: CheckState): Promise<Reading> {
    const entries = this.brought(checks);
    if (checks.hasPass || checks.lacks(entries) || checks.wasCutShort) {
      for (const number of checks.lastJudged?.pulls ?? []) {
        const pull = await this.pull(services, number);
        if (hasMerged(pull, checks)) return { type: "merged", at: pull.mergedAt };
      }
    }
    return { type: "unclaimed", entries };
  }

  /** Undefined when the commit's checks should stay as they are. */
  async failure(
    services: Services,
    checks: CheckState,
    error: unknown,
  ): Promise<Extract<Reading, { type: "failed" }> | undefined> {
    if (checks.runs.length === 0 && !this.#isOurs && !(await this.#isOwedAnAnswer(services))) return undefined;
    if (await this.#hasAllMerged(services, checks).catch(() => false)) return undefined;
    const reviewed = error instanceof StaleStateError ? undefined : this.#reviewed;
    return { type: "failed", cause: describeError(error), entries: this.brought(checks), reviewed };
  }

  async #hasAllMerged(services: Services, checks: CheckState): Promise<boolean> {
    const numbers = new Set([...(checks.lastJudged?.pulls ?? []), ...(this.#job.pulls ?? [])]);
    for (const number of numbers) if (!hasMerged(await this.reread(services, number), checks)) return false;
    return numbers.size > 0;
  }

  /** A repository that never adopted Gatehouse must hear nothing, and without git only the API can tell. */
  async #isOwedAnAnswer({ lastAttempt, octokit }: Services): Promise<boolean> {
    const { repository, commit } = this.#job;
    const isHead = [...this.#pulls.values()].some(
      ({ head, target }) => head === commit && target === this.defaultBranch,
    );
    return lastAttempt && isHead && hasPath(octokit, repository, CONFIG_PATH);
  }
}

function hasMerged({ state, head, target }: Pull, { commit, lastJudged }: CheckState): boolean {
  return state === "merged" && head === commit && target === lastJudged?.branch;
}
