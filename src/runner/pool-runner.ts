import { serialize } from "node:v8";
import { LRUCache } from "lru-cache";
import type { Plan } from "../argocd/plan.ts";
import { limitOf } from "../evaluate/limits.ts";
import { GitObjects } from "../repo/objects.ts";
import { overLimitPlan } from "../review/plan.ts";
import { readAdoption } from "./adoption.ts";
import { StoppedReviews } from "./over-limit.ts";
import type { Adoption, CommitRequest, ReviewOutcome, ReviewRequest, Runner } from "./runner.ts";
import { findSuspensions } from "./suspensions.ts";
import { WorkerPool, type WorkerPoolOptions } from "./worker-pool.ts";

const DEFAULTS = { workers: 2, timeLimitSeconds: 120, memoryLimitMb: 2048 };

const MAX_REMEMBERED_KILOBYTES = 40_000;

/** Runs the core in worker threads, so that a long review holds up no webhook and a runaway can be stopped. */
export function createPoolRunner(options: Pick<WorkerPoolOptions, "workerFile"> & Partial<WorkerPoolOptions>): Runner {
  const pool = new WorkerPool({ ...DEFAULTS, ...options });
  const stopped = new StoppedReviews();

  /** A suspension does not wait behind another review, which may run for minutes. */
  function review(request: ReviewRequest): Promise<ReviewOutcome> {
    const { gitDir, base, head } = request;
    const isSuspension = async () => (await findSuspensions(gitDir, base, [head])).length > 0;
    return pool.run(gitDir, (call) => stopped.review(request, call), isSuspension);
  }

  // Commits never change, so neither do these answers. An approval then costs no second review.
  const reviews = new LRUCache<string, ReviewOutcome, ReviewRequest>({
    maxSize: MAX_REMEMBERED_KILOBYTES,
    sizeCalculation: kilobytesOf,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => review(context),
  });
  const adoptions = new LRUCache<string, Adoption, CommitRequest>({
    max: 5_000,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => readAdoption(new GitObjects(context.gitDir), context.commit),
  });

  return {
    async review(request) {
      const key = `${request.base} ${request.head} ${Boolean(request.fromFork)} ${request.branch} ${request.gitDir}`;
      const outcome = await reviews.forceFetch(key, { context: request });
      if (outcome.type === "reviewed" && outcome.review.mayPassOnRetry) reviews.delete(key);
      return outcome;
    },
    plan: (request) =>
      pool.run(request.gitDir, (call) => call<Plan>("plan", request)).catch((error) => overLimitPlan(limitOf(error))),
    inspect: (request) => adoptions.forceFetch(`${request.commit} ${request.gitDir}`, { context: request }),
    affectsReviews: (request) => pool.run(request.gitDir, (call) => call<boolean>("affectsReviews", request)),
    close: () => pool.close(),
  };
}

function kilobytesOf(outcome: ReviewOutcome): number {
  return 10 + Math.ceil(serialize(outcome).byteLength / 1_000);
}
