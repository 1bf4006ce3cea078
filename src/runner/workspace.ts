import type { RunKyverno } from "../admission/kyverno/validate.ts";
import type { Plan } from "../argocd/plan.ts";
import type { EvaluationCache } from "../cache/evaluation-cache.ts";
import type { Config } from "../config/config.ts";
import type { ConfigReading } from "../config/read.ts";
import { mayPassOnRetry } from "../crossplane/functions/remote/failures.ts";
import { type EvaluateOptions, evaluate, type IndexedEvaluation } from "../evaluate/evaluate.ts";
import { claimsIn, type EvaluatedTree } from "../evaluate/evaluation.ts";
import { codeownersEntries, Inputs } from "../evaluate/inputs.ts";
import { OverLimitError } from "../evaluate/limits.ts";
import { isSameConfig } from "../evaluate/platform.ts";
import { commandServices } from "../external/function-runners.ts";
import { configOf, configsFor, isAdopted } from "../review/configs.ts";
import { mayBeRelease, readByApplicationSets } from "../review/held-releases.ts";
import { judge, judgeWithGate, missingConfig } from "../review/judge.ts";
import { emptyPlan, planOutput } from "../review/plan.ts";
import type { GatedReview, Review } from "../review/review.ts";
import { maskFindings } from "../review/review-secrets.ts";
import { RULES } from "../review/rule-book.ts";
import { evaluateSides, treeOf } from "../review/sides.ts";
import { reachesReviews, unrelatedReview } from "../review/unrelated.ts";
import type { Changes, Snapshot } from "../sources/snapshot.ts";
import { builtInTemplates } from "./built-in-templates.ts";
import type { JudgedMerge } from "./runner.ts";
import { type ObjectStore, Snapshots } from "./snapshots.ts";

interface ReviewOptions {
  /** Report every claim's findings. */
  all?: boolean | undefined;
  /** `head` is the result of the merge already. */
  merged?: boolean | undefined;
  fromFork?: boolean | undefined;
}

interface WorkspaceOptions extends Partial<Pick<EvaluateOptions, "onProgress" | "services">> {
  /** Carries a base from one run of the command to the next. It is never offered a head. */
  cache?: EvaluationCache | undefined;
}

/** Rough heap costs, for bounding how many repositories stay warm. */
const BYTES_PER_ENTRY = 2_000;
const BYTES_PER_CLAIM_FILE = 25_000;

const runKyverno: RunKyverno = async (input) => (await import("../external/kyverno.ts")).runKyverno(input);

/** One repository's reviews and plans. It keeps the last base that it saw, and works out only what differs from it. */
export class Workspace {
  readonly #snapshots: Snapshots;
  readonly #options: EvaluateOptions;
  readonly #cache: EvaluationCache | undefined;
  #latest: IndexedEvaluation | undefined;

  constructor(objects: ObjectStore, { onProgress, services = commandServices(), cache }: WorkspaceOptions = {}) {
    this.#snapshots = new Snapshots(objects);
    this.#options = { rules: RULES, services, onProgress };
    this.#cache = cache;
  }

  get estimatedBytes(): number {
    const claimFiles = this.#latest?.evaluation.files.length ?? 0;
    return 1e6 + this.#snapshots.entryCount * BYTES_PER_ENTRY + claimFiles * BYTES_PER_CLAIM_FILE;
  }

  /** The App's review: with what the approval check needs. */
  review(baseId: string, headId: string, options: ReviewOptions = {}): Promise<JudgedMerge<GatedReview>> {
    return this.#judge(baseId, headId, options, judgeWithGate);
  }

  /** The command's review. */
  preview(baseId: string, headId: string, options: ReviewOptions = {}): Promise<JudgedMerge<Review>> {
    return this.#judge(baseId, headId, options, judge);
  }

  async plan(id: string): Promise<Plan> {
    const { snapshot, reading } = await this.read(id);
    const config = reading?.config;
    const plan = config
      ? planOutput(treeOf(await this.#evaluate(snapshot, config)), builtInTemplates())
      : emptyPlan(reading?.findings ?? (isAdopted(snapshot) ? [missingConfig()] : []));
    return { ...plan, findings: maskFindings(plan.findings, { snapshot, config }) };
  }

  /** Every claim of a commit. Undefined without a valid config, and `config` then says why. */
  async evaluation(id: string): Promise<EvaluatedTree | undefined> {
    const { snapshot, reading } = await this.read(id);
    const indexed = reading?.config && (await this.#evaluate(snapshot, reading.config));
    return indexed && treeOf(indexed);
  }

  /** Before work on `tree`, which git will not keep: has the cache hold the commit that it was made from. */
  async startFrom(commit: string | undefined, tree: string): Promise<void> {
    if (!this.#cache || commit === undefined) return;
    const [snapshot, changes] = await Promise.all([this.#snapshotOf(commit), this.#snapshots.changes(commit, tree)]);
    const config = configOf(snapshot)?.config;
    // Little of the commit's evaluation would serve the tree.
    if (!config || reachesPlatform(snapshot, config, changes)) return;
    try {
      await this.#loadInputs([snapshot, config]);
      this.#offer(commit, await this.#evaluate(snapshot, config));
    } catch (error) {
      // The tree may be within a limit that the commit is past.
      if (!(error instanceof OverLimitError)) throw error;
    }
  }

  async config(id: string): Promise<ConfigReading | undefined> {
    return configOf(await this.#snapshotOf(id));
  }

  /** A commit with its config, and with all that the config names loaded. */
  async read(id: string): Promise<{ snapshot: Snapshot; reading: ConfigReading | undefined }> {
    const snapshot = await this.#snapshotOf(id);
    const reading = configOf(snapshot);
    if (reading?.config) await this.#loadInputs([snapshot, reading.config]);
    return { snapshot, reading };
  }

  async affectsReviews(earlierId: string, laterId: string): Promise<boolean> {
    const [later, changes] = await Promise.all([
      this.#snapshotOf(laterId),
      this.#snapshots.objects.changes(laterId, earlierId),
    ]);
    const config = configOf(later)?.config;
    return config ? reachesReviews(later, config, changes) : changes.size > 0;
  }

  async #judge<Result extends Review>(
    baseId: string,
    headId: string,
    options: ReviewOptions,
    judgeSides: (...given: Parameters<typeof judge>) => Result,
  ): Promise<JudgedMerge<Result | GatedReview>> {
    const snapshots = this.#snapshots;
    const [base, merge] = await Promise.all([
      this.#snapshotOf(baseId),
      snapshots.merge(baseId, headId, options.merged),
    ]);
    if ("conflicts" in merge) {
      const adopted = isAdopted(base) || isAdopted(base.with(await snapshots.objects.changes(baseId, headId)));
      return adopted ? { type: "conflict", paths: merge.conflicts } : { type: "not-adopted" };
    }
    const merged = base.with(merge.changes);
    if (!isAdopted(base) && !isAdopted(merged)) return { type: "not-adopted" };

    await snapshots.loadConfig(merged);
    const configs = configsFor(base, merged);
    const config = configs.baseReading?.config;
    if (config && !options.all && (await this.#isUnrelated(base, config, merge.changes))) {
      return { type: "reviewed", review: unrelatedReview(base, config) };
    }
    await this.#loadInputs([base, configs.base], [merged, configs.head]);
    // The base's output folder is read under the merged config too, to preview what that would generate.
    if (!isSameConfig(configs.base, configs.head)) await this.#loadInputs([base, configs.head], [merged, configs.base]);
    const indexed = await this.#evaluate(base, configs.base);
    // A change to the platform is the slowest review, and gains least from the cache, so a single one does not fill it.
    if (this.#cache) this.#offer(baseId, indexed, reachesPlatform(base, configs.base, merge.changes));
    const sides = await evaluateSides(indexed, merged, configs, {
      ...this.#options,
      all: options.all,
      fromFork: options.fromFork,
      runKyverno,
    });
    const review = judgeSides(sides, { templates: builtInTemplates(), all: options.all });
    return { type: "reviewed", review };
  }

  #snapshotOf(id: string): Promise<Snapshot> {
    const recalled = this.#cache?.recall(id, (entries) => this.#snapshots.objects.reload(entries));
    if (recalled) {
      this.#latest = recalled.indexed;
      this.#snapshots.resume(recalled.commit, recalled.indexed.answers.snapshot);
    }
    return this.#snapshots.of(id);
  }

  /** What is not fit to keep in memory is not fit for the disk. */
  #offer(commit: string, indexed: IndexedEvaluation, onlyIfRepeated = false): void {
    if (indexed === this.#latest) this.#cache?.offer({ commit, indexed }, onlyIfRepeated);
  }

  async #isUnrelated(base: Snapshot, config: Config, changes: Changes): Promise<boolean> {
    if (reachesReviews(base, config, changes)) return false;
    const paths = [...changes.keys()];
    const output = paths.some(mayBeRelease) ? config.argocd?.output : undefined;
    await this.#snapshots.objects.load(codeownersEntries(base), output ? base.below(`${output}/agents`) : []);
    return !output || readByApplicationSets(base, output, paths).length === 0;
  }

  /** Loads all that the table of inputs names in each snapshot, under the config beside it. */
  #loadInputs(...readings: [Snapshot, Config][]): Promise<void> {
    const unloaded = readings.filter(([snapshot, config]) => !this.#evaluated(snapshot, config));
    return this.#snapshots.objects.load(...unloaded.map(([snapshot, config]) => new Inputs(snapshot, config).needed()));
  }

  #evaluated(snapshot: Snapshot, config: Config): IndexedEvaluation | undefined {
    const latest = this.#latest;
    return latest?.answers.snapshot === snapshot && isSameConfig(latest.evaluation.config, config) ? latest : undefined;
  }

  async #evaluate(snapshot: Snapshot, config: Config): Promise<IndexedEvaluation> {
    const known = this.#evaluated(snapshot, config);
    if (known) return known;
    const latest = await evaluate(snapshot, config, { ...this.#options, prior: this.#latest });
    if (!claimsIn(latest.evaluation.files).some(({ findings }) => findings.some(mayPassOnRetry))) this.#latest = latest;
    return latest;
  }
}

function reachesPlatform(snapshot: Snapshot, config: Config, changes: Changes): boolean {
  const inputs = new Inputs(snapshot, config);
  return [...changes.keys()].some((path) => inputs.of(path).some(({ reach }) => reach === "platform"));
}
