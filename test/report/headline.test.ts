import { describe, expect, test } from "vitest";
import { parseYaml } from "../../src/manifest/parse.ts";
import { claimsCheckOutput } from "../../src/report/check-output.ts";
import { formatReview } from "../../src/report/format.ts";
import { agent, append, CLAIM, COMPOSITION, CONFIG, RELEASE, replace, XRD } from "../support/agents.ts";
import { applyEdits, reviewChange, starterFiles, templateFiles, withGenerated } from "../support/memory-store.ts";
import { OPTIONS, PLAIN } from "./reviews.ts";

const base = starterFiles();
const CODEOWNERS = ".github/CODEOWNERS";

async function headline(edits, files = base) {
  const review = await reviewChange(files, edits);
  const { title, summary } = claimsCheckOutput(review, OPTIONS);
  return { title, summary, review, said: review.highlights.map(({ effect, text }) => `${effect}: ${text}`) };
}

describe("the gate", () => {
  const folder = (more) => replace("kinds: [XAgent]", `kinds: [XAgent]\n${more}`);
  const same = (text) => `${text}# same\n`;

  test.each([
    [
      "a rule turned off",
      append("policy: { rules: { agent/no-release: 'off' } }\n"),
      /`agent\/no-release` is turned off/,
      "a rule",
    ],
    [
      "a rule lowered",
      append("policy: { rules: { iam/denied-service: warning } }\n"),
      /lowered to a warning. It was a failure/,
      "a rule",
    ],
    [
      "a shorter deny-set",
      append("policy: { deniedIamServices: [iam, account] }\n"),
      /loses `sts` and `organizations`/,
      "a shorter deny-set",
    ],
    [
      "an exception",
      append(
        "policy: { exceptions: [{ rule: iam/secret-read, paths: [gitops/agents/v-*.yaml], reason: Rotates keys }] }\n",
      ),
      /`gitops\/agents\/v-\*.yaml` break the rule `iam\/secret-read`.*Rotates keys/,
      "an exception",
    ],
    [
      "self-approval",
      append("approval: { allowSelfApproval: true }\n"),
      /may now approve their own/,
      "who must approve",
    ],
    [
      "free suspensions",
      append("approval: { suspendWithoutApproval: true }\n"),
      /may now merge without/,
      "who must approve",
    ],
    ["no guarded stage", append("approval: { releaseStages: [] }\n"), /`prod` no longer needs approval/, "digests"],
    [
      "a folder without approval",
      folder("    approval: false"),
      /`gitops\/agents`, no change needs approval/,
      "who must approve",
    ],
    [
      "approval by risk",
      folder("    approval: [destroys]"),
      /only changes of the risks `destroys`/,
      "who must approve",
    ],
    [
      "another kind",
      replace("[XAgent]", "[XAgent, ClusterRoleBinding]"),
      /may now hold `ClusterRoleBinding`/,
      "more kinds",
    ],
  ])("%s loosens it, and undoing that tightens it", async (_, edit, text, way) => {
    const { title, summary, said } = await headline({ [CONFIG]: edit });
    expect(title).toMatch(new RegExp(`^Loosens the gate: ${way}`));
    expect(said).toEqual([expect.stringMatching(text)]);
    expect(summary).toMatch(/^### .* Loosens the gate\n/);
    const undone = await headline({ [CONFIG]: base[CONFIG] }, applyEdits(base, { [CONFIG]: edit }));
    expect(undone.title).toMatch(/^Tightens the gate/);
  });

  test.each([
    ["[]", "['@a']", /^may-loosen: .*approved by `@a`, not by whoever has/],
    ["['@a']", "[]", /^may-loosen: .*approved by whoever has/],
    ["['@a']", "['@A', '@b']", /^loosens: `@b` may now approve/],
    ["['@a', '@b']", "['@a']", /^tightens: `@b` may no longer/],
  ])("admins from %s to %s", async (before, after, text) => {
    const config = (admins) => `${base[CONFIG]}approval: { admins: ${admins} }\n`;
    expect((await headline({ [CONFIG]: config(after) }, { ...base, [CONFIG]: config(before) })).said).toEqual([
      expect.stringMatching(text),
    ]);
  });

  test("a dropped folder, and a new one that needs no approval", async () => {
    const edit = {
      [CONFIG]: folder("  - { path: gitops/maps, kinds: [ConfigMap], approval: false }"),
      "gitops/maps/README.md": ".",
    };
    expect((await headline(edit)).said).toEqual([
      expect.stringMatching(/^loosens: The new claims folder `gitops\/maps`/),
    ]);
    const { title, said } = await headline({ [CONFIG]: base[CONFIG] }, applyEdits(base, edit));
    expect(said).toEqual([expect.stringMatching(/^loosens: `gitops\/maps` is dropped/)]);
    expect(title).toMatch(/^Loosens the gate/);
  });

  test("definitions that stay and are no longer listed", async () => {
    const files = applyEdits(base, {
      [CONFIG]: replace("definitions:", "definitions:\n  - more"),
      "more/a.yaml": "# none\n",
    });
    expect((await headline({ [CONFIG]: base[CONFIG] }, files)).said).toEqual([
      expect.stringMatching(/^loosens: `definitions` no longer lists `more`/),
    ]);
    expect((await headline({ [CONFIG]: base[CONFIG], "more/a.yaml": null }, files)).said).toEqual([]);
  });

  test("CODEOWNERS", async () => {
    const { title, said, summary } = await headline({
      [CODEOWNERS]: append("/gitops/agents/x.yaml   @mallory # mine\n"),
    });
    expect(title).toBe("May loosen the gate: CODEOWNERS changed");
    expect(said).toEqual(["may-loosen: `CODEOWNERS` gains `/gitops/agents/x.yaml @mallory`."]);
    expect(summary).not.toContain("own diff");
    expect((await headline({ [CODEOWNERS]: null })).said).toEqual([expect.stringContaining("loses")]);
    const files = { ...base, [CODEOWNERS]: "* @a\n/b @b\n" };
    expect((await headline({ [CODEOWNERS]: "/b @b\n* @a\n" }, files)).said).toEqual([
      expect.stringContaining("another order"),
    ]);
  });

  test.each([CONFIG, CODEOWNERS, XRD, RELEASE])("a comment in %s is no highlight", async (path) => {
    expect(await headline({ [path]: same })).toMatchObject({
      said: [],
      title: expect.not.stringMatching(/gate|say|image/),
    });
  });

  describe("admission", () => {
    const POLICY = "policies/team.yaml";
    const files = applyEdits(base, {
      [CONFIG]: append("admission: [policies]\n"),
      "policies/keep.yaml": "# none\n",
      [POLICY]: `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: teams }
spec:
  matchConstraints:
    resourceRules: [{ apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE], resources: [xagents] }]
  validations: [{ expression: "object.spec.team != 'x'" }]
`,
    });

    test.each([
      ["its entry is removed", { [CONFIG]: base[CONFIG] }, "Loosens the gate: admission policies", "is removed"],
      ["a policy is deleted", { [POLICY]: null }, "Loosens the gate: admission policies", "is removed"],
      [
        "a policy is changed",
        { [POLICY]: replace("'x'", "'y'") },
        "May loosen the gate: admission policies",
        "is changed",
      ],
    ])("%s", async (_, edits, title, text) => {
      expect(await headline(edits, files)).toMatchObject({
        title: expect.stringContaining(title),
        said: [expect.stringContaining(`ValidatingAdmissionPolicy \`teams\` ${text}`)],
      });
    });

    test.each([
      ["can only refuse", files[POLICY].replace("name: teams", "name: more"), "Tightens the gate"],
      [
        "may exempt",
        "apiVersion: kyverno.io/v2\nkind: PolicyException\nmetadata: { name: more }\nspec: {}\n",
        "May loosen the gate",
      ],
    ])("an added object that %s", async (_, text, title) => {
      expect(await headline({ "policies/more.yaml": text }, files)).toMatchObject({
        title: expect.stringContaining(title),
        said: [expect.stringContaining("`more` is added")],
      });
    });

    test("a policy that moves to another file is no highlight", async () => {
      expect((await headline({ [POLICY]: null, "policies/new.yaml": files[POLICY] }, files)).said).toEqual([]);
    });
  });
});

describe("an XRD", () => {
  const withField = (schema) =>
    base[XRD].replace(/^( +)obsRead:/m, (line, indent) => `${indent}mode: ${JSON.stringify(schema)}\n${line}`);
  const text = { type: "string" };
  const rule = (expression) => ({
    ...text,
    maxLength: 9,
    "x-kubernetes-validations": expression ? [{ rule: expression }] : [],
  });

  test("inside a list is read like any other", async () => {
    const listed = (xrd) => JSON.stringify({ apiVersion: "v1", kind: "List", items: parseYaml(xrd) });
    const { said } = await headline({ [XRD]: listed(withField(text)) }, { ...base, [XRD]: listed(base[XRD]) });
    expect(said).toEqual(["loosens: XAgent: `spec.mode` may now be set."]);
  });

  const changed = (before, after) => headline({ [XRD]: withField(after) }, { ...base, [XRD]: withField(before) });

  test.each([
    [{ ...text, enum: ["manual"] }, { ...text, enum: ["manual", "autonomous"] }, "`spec.mode` may now be `autonomous`"],
    [{ ...text, enum: ["manual"] }, text, "may now be anything"],
    [{ ...text, pattern: "^a" }, text, "loses its `pattern` of `^a`"],
    [{ ...text, maxLength: 3 }, { ...text, maxLength: 9 }, "`maxLength` of `spec.mode` goes from `3` to `9`"],
    [{ type: "integer", minimum: 3 }, { type: "integer", minimum: 0 }, "`minimum`"],
    [rule("self != 'a'"), rule(), "no longer has to meet the rule `self != 'a'`"],
    [
      { type: "object", properties: { a: text }, required: ["a"] },
      { type: "object", properties: { a: text } },
      "`spec.mode.a` is no longer required",
    ],
    [
      { type: "object" },
      { type: "object", "x-kubernetes-preserve-unknown-fields": true },
      "gains `x-kubernetes-preserve",
    ],
    [{ type: "array", items: { ...text, maxLength: 1 } }, { type: "array", items: text }, "`spec.mode[]` loses"],
  ])("says what claims may now say, and the reverse: %#", async (before, after, expected) => {
    const { title, said } = await changed(before, after);
    expect(title).toBe("Claims may now say more");
    expect(said).toEqual([expect.stringContaining(expected)]);
    expect((await changed(after, before)).title).toMatch(/laims may now say less/);
  });

  test("a new field", async () => {
    expect((await headline({ [XRD]: withField(text) })).said).toEqual(["loosens: XAgent: `spec.mode` may now be set."]);
  });

  test("another pattern is called neither looser nor tighter", async () => {
    expect((await changed({ ...text, pattern: "^a" }, { ...text, pattern: "^b" })).title).toBe(
      "Claims have other constraints",
    );
  });
});

describe("Argo CD's projects", () => {
  const TEMPLATE = "platform/argocd/appproject.yaml";
  const builtIn = templateFiles("argocd");
  const withTemplates = () =>
    withGenerated(
      applyEdits(base, {
        ...agent("second"),
        [CONFIG]: append("  templates: platform/argocd\n"),
        [TEMPLATE]: builtIn["appproject.yaml"],
      }),
    );

  test.each([
    [
      replace("clusterResourceWhitelist: []", 'clusterResourceWhitelist: [{ group: "*", kind: "*" }]'),
      "now admits, cluster-wide, `*.*`",
    ],
    [replace("namespaceResourceWhitelist:", "orphanedResources:\n   ignore:"), "now admits every namespaced kind"],
    [replace("[[ toJson .agent.namespace ]]", '"*"'), "may now deploy to `* on https://kubernetes.default.svc`"],
    [replace("[[ toJson .agent.repoURL ]]", '"*"'), "may now deploy from `*`"],
  ])("an own template that admits more escalates, in one line for all agents: %#", async (edit, text) => {
    const { title, summary } = await headline({ [TEMPLATE]: edit }, await withTemplates());
    expect(title).toMatch(/^Escalates privilege/);
    expect(summary.split("\n").slice(0, 4)).toEqual([
      expect.stringContaining("Escalates privilege"),
      "",
      expect.stringContaining(`Each of 2 files named \`appproject.yaml\` ${text}`),
      "",
    ]);
  });

  test("an own ApplicationSet that leaves its project escalates", async () => {
    const own = builtIn["applicationset.yaml"].replace(/project: .*/, "project: default");
    expect((await headline({ "platform/argocd/applicationset.yaml": own }, await withTemplates())).title).toMatch(
      /^Escalates/,
    );
  });

  test.each([
    ["RoleBinding.rbac.authorization.k8s.io", /^Escalates privilege/],
    ["CronJob.batch", /^Widens access/],
  ])("`workloadKinds` gains %s", async (kind, title) => {
    const files = await withGenerated(applyEdits(base, { [CONFIG]: append("  workloadKinds: [Service]\n") }));
    expect(await headline({ [CONFIG]: replace("[Service]", `[Service, ${kind}]`) }, files)).toMatchObject({
      title: expect.stringMatching(title),
      said: [expect.stringContaining(`now admits \`${kind}\``)],
    });
  });

  test("a new agent's project and first Release are no highlight of the change", async () => {
    expect(await headline(agent("second"))).toMatchObject({
      said: [],
      summary: expect.not.stringContaining("own diff"),
    });
  });
});

test("a new digest names the service, the stage, the old and the new", async () => {
  const [old] = /sha256:\w+/.exec(base[RELEASE]);
  const now = `sha256:${"b".repeat(64)}`;
  const { title, summary, review } = await headline({ [RELEASE]: replace(old, now) });
  expect(title).toBe(`Another image for the service agent in prod: ${old.slice(7, 19)} → bbbbbbbbbbbb`);
  expect(summary).toContain(
    `The service \`agent\` of \`ops/log-scout\` in \`prod\` goes from \`${old}\` to \`${now}\``,
  );
  expect(review.highlights).toMatchObject([
    { topic: "release", service: "agent", stage: "prod", before: old, after: now },
  ]);
  expect(JSON.parse(formatReview(review, "json", PLAIN))).toMatchObject({
    title,
    highlights: [{ topic: "release", path: RELEASE }],
  });
});

describe("modules", () => {
  const REFERENCE = "oci://registry.example/acme/network";
  const files = applyEdits(base, {
    [CONFIG]: append(`modules:\n  ${REFERENCE}:v1: kcl/network\n  ${REFERENCE}:v1.1: kcl/network\n`),
    [COMPOSITION]: replace("  name: agent\n", `  name: agent\n  annotations: { source: "${REFERENCE}:v1.1" }\n`),
    "kcl/network/main.k": "a = 1\n",
  });

  test.each([
    ["in the config", { [CONFIG]: replace(":v1:", ":v2:") }, `${REFERENCE}:v2\``],
    ["in a Composition", { [COMPOSITION]: replace(":v1.1", ":v1") }, `${REFERENCE}:v1\``],
  ])("a reference that changes %s is not previewed", async (_, edits, text) => {
    const { title, summary } = await headline(edits, files);
    expect(title).toMatch(/^Not fully previewed/);
    expect(summary.match(/^> .*/gm)).toEqual([expect.stringContaining(text)]);
  });

  test("another change says nothing of them", async () => {
    expect((await headline({ [COMPOSITION]: append("# a\n") }, files)).said).toEqual([]);
  });
});

test("a notice is shown by the change that brings it, and not by the next", async () => {
  const notices = ({ review }) => review.findings.map(({ rule }) => rule);
  expect(notices(await headline({ [RELEASE]: null }))).toContain("agent/no-release");
  const files = applyEdits(base, { [RELEASE]: null });
  const edit = { [CLAIM]: replace("sonnet", "opus") };
  expect(notices(await headline(edit, files))).toEqual([]);
  expect(notices({ review: await reviewChange(files, edit, { all: true }) })).toEqual(["agent/no-release"]);
});

test("the kinds that had no schema are named, of what changes alone", async () => {
  const { summary } = await headline({ [CLAIM]: replace("s3:GetObject", "s3:DeleteObject") });
  expect(summary).toContain("Not validated, for lack of a schema: `RolePolicy.iam.aws.upbound.io`.");
});
