import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { createPoolRunner } from "../../src/runner/pool-runner.ts";
import { agent, append, CLAIM, COMPOSITION, CONFIG, replace, suspend } from "../support/agents.ts";
import { createRepository, starterFiles } from "../support/repository.ts";

const starter = starterFiles();

function startRunner(options = {}) {
  const runner = createPoolRunner({ workerFile: join(process.env.GATEHOUSE_DIST, "worker.js"), ...options });
  onTestFinished(() => runner.close());
  return runner;
}

async function requestFor(files, edits) {
  const repository = await createRepository(files);
  const base = repository.git("rev-parse", "HEAD");
  repository.write(edits);
  return { gitDir: join(repository.dir, ".git"), base, head: repository.commit(), branch: "main" };
}

describe("the workers", () => {
  it("review, plan and inspect", async () => {
    const runner = startRunner();
    const request = await requestFor(starter, agent("second"));
    const { gitDir, head: commit } = request;
    expect((await runner.review(request)).review).toMatchObject({
      conclusion: "success",
      gate: { fingerprint: expect.stringMatching(/^\w{64}$/) },
      output: { summary: expect.stringContaining("second") },
    });
    expect((await runner.plan({ gitDir, commit })).write).toHaveLength(2);
    expect(await runner.inspect({ gitDir, commit })).toEqual({
      state: "configured",
      branch: null,
      output: "gitops/generated",
    });
  });

  it.each([
    ["none", { "README.md": "" }],
    ["claims-without-config", { [CLAIM]: starter[CLAIM] }],
    ["invalid-config", { [CONFIG]: "claims: [\n" }],
  ])("tell a repository in the state %s", async (state, files) => {
    const { gitDir, head: commit } = await requestFor(files, {});
    expect(await startRunner().inspect({ gitDir, commit })).toMatchObject({ state });
  });

  it("tell whether a move of the base matters", async () => {
    const runner = startRunner();
    expect(await runner.affectsReviews(await requestFor(starter, { "a.md": "" }))).toBe(false);
    expect(await runner.affectsReviews(await requestFor(starter, { [COMPOSITION]: append("# a comment\n") }))).toBe(
      true,
    );
  });

  // Each claim stays inside the template engine's own budgets, so only the limit on the whole review can stop these.
  const many = Object.assign(
    { ...starter },
    ...Array.from({ length: 1500 }, (_, n) => agent(`a${n}`, { product: "shared" })),
  );
  const prepend = (code) => ({ [COMPOSITION]: replace("{{- $name :=", `${code}{{- $name :=`) });
  const bulky = { [COMPOSITION]: replace("Runtime: platform-agent", "Runtime: {{ repeat 100000 $name }}") };

  const slow = prepend('{{- range 50000 }}{{ $_ := sha256sum "x" }}{{ end }}');

  it("review a suspension while a runaway of its repository holds the only worker", async () => {
    const runner = startRunner({ workers: 1, timeLimitSeconds: 600 });
    const { dir, git, write, commit } = await createRepository(many);
    const request = { gitDir: join(dir, ".git"), base: git("rev-parse", "HEAD") };
    const [runaway, suspension] = [slow, { [CLAIM]: suspend }].map((edits) => {
      git("checkout", "--quiet", "--detach", request.base);
      write(edits);
      return runner.review({ ...request, head: commit() });
    });
    runaway.catch(() => {});
    expect((await Promise.race([runaway, suspension])).review.gate.onlySuspends).toBe(true);
  });

  it.each([
    ["time", { timeLimitSeconds: 6 }, slow, /6 seconds/],
    ["memory", { memoryLimitMb: 96 }, bulky, /96 MB/],
  ])("stop a review at the limit on %s, and go on to the next", async (_, limits, edits, message) => {
    const runner = startRunner({ ...limits, workers: 1 });
    expect(await runner.review(await requestFor(many, edits))).toEqual({
      type: "over-limit",
      message: expect.stringMatching(message),
    });
    expect((await runner.review(await requestFor(starter, { [CLAIM]: suspend }))).type).toBe("reviewed");
  });
});
