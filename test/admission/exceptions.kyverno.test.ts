import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { writeYaml } from "../../src/manifest/write.ts";
import { tool } from "../support/shared.ts";
import { CASES, reviewed } from "./exceptions.ts";
import { DENIED, UNKNOWN } from "./support.ts";

it.each(CASES.filter(({ expected }) => expected !== UNKNOWN))("as in Kyverno, an exception $name", async (given) => {
  const cwd = mkdtempSync(join(tmpdir(), "gatehouse-exceptions-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const files = { policy: given.policy, exceptions: given.exceptions, object: writeYaml(given.object) };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, `${name}.yaml`), text);
  const args = ["apply", "policy.yaml", "--resource=object.yaml", "--exceptions=exceptions.yaml"];
  const { stdout, stderr } = spawnSync(tool("kyverno"), args, { cwd, env: {}, encoding: "utf8" });
  const counts = /pass: (\d+), fail: (\d+), warn: 0, error: (\d+), skip: (\d+)/.exec(stdout);
  const [passed, failed, errors, skipped] = counts?.slice(1).map(Number) ?? [];
  expect(passed + failed + errors + skipped, stdout + stderr).toBe(1);
  expect(await reviewed(given)).toEqual(failed + errors > 0 ? DENIED : []);
});
