import { type CheckNames, checkNames } from "../../github/checks-names.ts";
import { Directory } from "../../github/people.ts";
import { type Pull, readBranchTip } from "../../github/pulls.ts";
import type { Repository } from "../../github/repositories.ts";
import type { Mirror } from "../../repo/mirror.ts";
import type { ReviewOutcome } from "../../runner/runner.ts";
import { fetchGuardedTip } from "../guarded-tip.ts";
import type { Services } from "../services.ts";

/** The guarded branch as one job found it, and what judging a commit against it takes. */
export interface Scope {
  services: Services;
  repository: Repository;
  mirror: Mirror;
  directory: Directory;
  branch: string;
  tip: string;
  names: CheckNames;
  /** The branch has a config or claims. Otherwise only a change that brings them is reviewed. */
  isAdopted: boolean;
  /** The output folder, or null when nothing is generated. */
  output: string | null;
  /**
   * Whether a path that the branch's config names has changed since `base`. If that cannot be told, it has. A pull
   * request can bring other paths into play, by a rename or its own config, so "no" never clears a pass.
   */
  hasMovedSince(base: string): Promise<boolean>;
}

/** Fetches the guarded branch, and `commits` with it. Undefined when there is no such branch. */
export async function openScope(
  services: Services,
  repository: Repository,
  mirror: Mirror,
  commits: string[] = [],
): Promise<Scope | undefined> {
  const guarded = await fetchGuardedTip(repository, mirror, services, commits);
  if (!guarded) return undefined;
  const { branch, commit: tip, adoption } = guarded;
  const moves = new Map([[tip, Promise.resolve(false)]]);
  const hasMovedSince = (base: string): Promise<boolean> => {
    const moved =
      moves.get(base) ?? services.runner.affectsReviews({ gitDir: mirror.gitDir, base, head: tip }).catch(() => true);
    moves.set(base, moved);
    return moved;
  };
  const directory = new Directory(services.octokit, repository);
  const names = checkNames(branch, guarded.defaultBranch);
  const { state, output } = adoption;
  return {
    services,
    repository,
    mirror,
    directory,
    branch,
    tip,
    names,
    isAdopted: state !== "none",
    output,
    hasMovedSince,
  };
}

export function withServices(scope: Scope, services: Services): Scope {
  return { ...scope, services, directory: new Directory(services.octokit, scope.repository) };
}

/** `pulls` are those that bring the commit. A merge group has none, since a maintainer put it in the queue. */
export async function reviewCommit(
  scope: Scope,
  head: string,
  pulls: readonly Pull[],
  base = scope.tip,
): Promise<ReviewOutcome> {
  const fromFork = pulls.length > 0 && pulls.every(({ isFork }) => isFork);
  await scope.mirror.fetch({ commits: [head] });
  return scope.services.runner.review({ gitDir: scope.mirror.gitDir, base, head, branch: scope.branch, fromFork });
}

export async function tipIsUnchanged(services: Services, { repository, branch, tip }: Scope): Promise<boolean> {
  return (await readBranchTip(services.octokit, repository, branch)) === tip;
}
