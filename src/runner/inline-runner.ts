import { LRUCache } from "lru-cache";
import { mayPassOnRetry } from "../crossplane/functions/remote/failures.ts";
import { createRenderServices } from "../crossplane/services.ts";
import { limitOf } from "../evaluate/limits.ts";
import type { FunctionAddresses } from "../external/function-addresses.ts";
import { servicesWithFunctions } from "../external/function-runners.ts";
import { GitObjects } from "../repo/objects.ts";
import { claimsCheckOutput } from "../report/check-output.ts";
import { overLimitPlan } from "../review/plan.ts";
import { readAdoption } from "./adoption.ts";
import type { ReviewOutcome, ReviewRequest, Runner } from "./runner.ts";
import { Workspace } from "./workspace.ts";

const MAX_WARM_BYTES = 800 * 2 ** 20;
const MAX_WARM_REPOSITORIES = 50;

/** Runs the core on the calling thread, with no limit on time. The App runs one of these in each worker. */
export function createInlineRunner(functions?: FunctionAddresses): Runner {
  // Repositories share the KCL processes and the connections to functions, but no cache of what was rendered.
  const { kcl, remoteFunction } = servicesWithFunctions({ addresses: functions });
  const workspaces = new LRUCache<string, Workspace>({ max: MAX_WARM_REPOSITORIES, maxSize: MAX_WARM_BYTES });

  async function within<Result>(gitDir: string, use: (workspace: Workspace) => Promise<Result>): Promise<Result> {
    const workspace =
      workspaces.get(gitDir) ??
      new Workspace(new GitObjects(gitDir), { services: createRenderServices({ kcl, remoteFunction }) });
    try {
      const result = await use(workspace);
      // Setting the same value again would keep its old size.
      workspaces.delete(gitDir);
      workspaces.set(gitDir, workspace, { size: workspace.estimatedBytes });
      return result;
    } catch (error) {
      // The workspace's last commit may be what a rebuilt repository lacks.
      workspaces.delete(gitDir);
      throw error;
    }
  }

  return {
    review: (request) =>
      within(request.gitDir, (workspace) => printedReview(workspace, request)).catch((error) => ({
        type: "over-limit",
        message: limitOf(error),
      })),
    plan: ({ gitDir, commit }) =>
      within(gitDir, (workspace) => workspace.plan(commit)).catch((error) => overLimitPlan(limitOf(error))),
    inspect: ({ gitDir, commit }) => readAdoption(new GitObjects(gitDir), commit),
    affectsReviews: ({ gitDir, base, head }) => within(gitDir, (workspace) => workspace.affectsReviews(base, head)),
    close: async () => workspaces.clear(),
  };
}

async function printedReview(
  workspace: Workspace,
  { base, head, branch, fromFork }: ReviewRequest,
): Promise<ReviewOutcome> {
  const outcome = await workspace.review(base, head, { fromFork });
  if (outcome.type !== "reviewed") return outcome;
  const { conclusion, guarded, gate, findings } = outcome.review;
  const output = claimsCheckOutput(outcome.review, {
    command: `gatehouse check --base origin/${branch} --head ${head}`,
  });
  return {
    type: "reviewed",
    review: { conclusion, guarded, gate, output, mayPassOnRetry: findings.some(mayPassOnRetry) },
  };
}
