import { expect, test } from "vitest";
import { claimsCheckOutput } from "../../src/report/check-output.ts";
import { summarise } from "../../src/report/summary.ts";
import { COMPOSITION } from "../support/agents.ts";
import { reviewChange } from "../support/memory-store.ts";
import { OPTIONS } from "./reviews.ts";
import { addHost, fleet, SCENARIOS } from "./scenarios.ts";

const lines = (review) =>
  summarise(review).highlights.map(({ heading, subject, text }) => `${heading} ${subject.title}: ${text}`);

test("a new agent gets a few highlights: its grants, then what it is", async () => {
  const said = lines(await SCENARIOS["new-agent"]());
  expect(said.length).toBeLessThanOrEqual(8);
  expect(said.join("\n")).toMatch(
    /s3:PutObject` \(write\).*bedrock:InvokeModel.*observability-reader` cluster-wide.*slack\.com.*uses model/s,
  );
});

test("one more action is one highlight and one line of the rendered diff", async () => {
  const review = await SCENARIOS["wider-policy"]();
  expect(lines(review)[0]).toBe(
    "widens `log-scout`: gains `s3:DeleteObject` (write) on `arn:aws:s3:::example-findings/*`",
  );
  expect(claimsCheckOutput(review, OPTIONS).text).toContain("<code>pod-rolepolicy</code> modified (+1)");
});

test.each([
  ["a host", addHost],
  ["an action", (text) => text.replace('"bedrock:Converse"', '"bedrock:Converse" "bedrock:ApplyGuardrail"')],
  [
    "a label made of own names",
    (text) =>
      text.replace(/( +)platform.refplat.org\/runtime.*\n/, "$&$1owner: {{ $spec.team }}\n$1home: {{ $namespace }}\n"),
  ],
])("a Composition that adds %s is one row and one diff for all agents", async (_, edit) => {
  const { rows, diffs } = summarise(await reviewChange(fleet(60), { [COMPOSITION]: edit }));
  expect(rows.map(({ subject }) => subject.title)).toEqual(["60 agents"]);
  expect(diffs).toHaveLength(1);
});

test("a Composition that moves every namespace says so once, first", async () => {
  const moved = (text) => text.replace('$namespace := printf "platform-agent-%s"', '$namespace := printf "agents-%s"');
  const said = lines(await reviewChange(fleet(20), { [COMPOSITION]: moved }));
  expect(said[0]).toMatch(/^destroys 20 agents: deletes namespace `platform-agent-<name>` and all in it/);
  expect(said.filter((line) => /^(escalates|widens)/.test(line))).toEqual([]);
});
