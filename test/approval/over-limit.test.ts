import { expect, it } from "vitest";
import { MAX_CLAIMS } from "../../src/evaluate/limits.ts";
import { APPROVAL, CLAIMS, useWorld } from "./support.ts";

const stage = useWorld();
const TOO_MANY = { "gitops/agents/many.yaml": "---\na: 1\n".repeat(MAX_CLAIMS) };
const namesTheLimit = expect.stringContaining(`more than ${MAX_CLAIMS} claims`);

it("fails both checks of a change that is past a limit, whoever approves it", async () => {
  const pull = await stage.act(stage.repository().open(TOO_MANY));
  await stage.act(pull.approve("admin-one"));
  for (const name of [CLAIMS, APPROVAL]) {
    expect(pull.check(name)).toMatchObject({
      conclusion: "failure",
      output: { title: "The review ran past a limit", summary: namesTheLimit },
    });
  }
});

it("fails the sync of a branch that is past a limit, and removes nothing", async () => {
  const repo = stage.repository();
  const commit = await stage.act(repo.push("main", TOO_MANY));
  expect(repo.tip()).toBe(commit);
  expect(repo.check(commit, "gatehouse/sync")).toMatchObject({
    conclusion: "failure",
    output: { summary: namesTheLimit },
  });
});
