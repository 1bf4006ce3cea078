import type { Plan } from "../argocd/plan.ts";
import type { CheckOutput } from "../report/check-output.ts";
import type { GatedReview } from "../review/review.ts";

/** Runs the core on commits of a local repository that holds all their objects. */
export interface Runner {
  /** Judges the tree that merging `head` into `base` would give. */
  review(request: ReviewRequest): Promise<ReviewOutcome>;
  /** What sync should commit on top of `commit`. */
  plan(request: CommitRequest): Promise<Plan>;
  /** Cheap: it reads the config alone. */
  inspect(request: CommitRequest): Promise<Adoption>;
  /** Whether anything that a review reads differs between two commits of the guarded branch. */
  affectsReviews(request: CommitsRequest): Promise<boolean>;
  close(): Promise<void>;
}

export interface CommitRequest {
  gitDir: string;
  commit: string;
}

export interface CommitsRequest {
  gitDir: string;
  base: string;
  head: string;
}

export interface ReviewRequest extends CommitsRequest {
  /** The guarded branch, for the command that the output suggests. */
  branch: string;
  /** No function is sent an input that such a change alters. */
  fromFork?: boolean | undefined;
}

/** What the App needs of a Review. A whole one of thousands of claims would hold up the thread that answers webhooks. */
export interface PrintedReview extends Pick<GatedReview, "conclusion" | "guarded" | "gate"> {
  output: CheckOutput;
  /** A function or a program was down, so the same commits may fare better later. */
  mayPassOnRetry: boolean;
}

export type JudgedMerge<Result> =
  | { type: "reviewed"; review: Result }
  /** Neither side has a config or the default claims folder. */
  | { type: "not-adopted" }
  | { type: "conflict"; paths: string[] };

export type ReviewOutcome =
  | JudgedMerge<PrintedReview>
  /** The review ran past the time or memory limit. Trying again would not help. */
  | { type: "over-limit"; message: string };

export interface Adoption {
  state: "none" | "claims-without-config" | "invalid-config" | "configured";
  /** The config's `branch`, or null for the default branch. */
  branch: string | null;
  /** The output folder, or null when nothing is generated. */
  output: string | null;
}
