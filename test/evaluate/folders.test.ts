import { describe, expect, it } from "vitest";
import { MAX_CLAIMS } from "../../src/evaluate/limits.ts";
import { parseYaml } from "../../src/manifest/parse.ts";
import { agent, append, CLAIM, CONFIG, claimText, PRODUCT, replace, rulesOf, XRD } from "../support/agents.ts";
import { reviewChange, starterFiles } from "../support/memory-store.ts";

const starter = starterFiles();
const second = claimText("second", { product: "log-scout" });
const deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n";
const withWorkloads = (settings = "") => ({
  ...starter,
  [CONFIG]: replace(
    "kinds: [XAgent]\n",
    `kinds: [XAgent]\n  - { path: workloads, kinds: [Deployment, Widget]${settings} }\n`,
  )(starter[CONFIG]),
  "workloads/README.md": "",
});
const WIDGET_API = `apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: { name: widgets.example.org }
spec:
  scope: Namespaced
  group: example.org
  names: { kind: Widget, plural: widgets }
  versions:
    - { name: v1, served: true, referenceable: true, schema: { openAPIV3Schema: { type: object } } }
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: { name: widget }
spec:
  compositeTypeRef: { apiVersion: example.org/v1, kind: Widget }
  mode: Pipeline
  pipeline:
    - step: render
      functionRef: { name: function-go-templating }
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            apiVersion: v1
            kind: ConfigMap
            metadata:
              name: settings
              labels: { home: "{{ .observed.composite.resource.metadata.namespace }}" }
              annotations: { gotemplating.fn.crossplane.io/composition-resource-name: settings }
`;

describe("a claims folder", () => {
  it.each([
    ["gitops/agents/Second.yml", second],
    ["gitops/agents/team/deep/second.yaml", second],
    ["gitops/agents/second.json", JSON.stringify(parseYaml(second)[0])],
    ["gitops/agents/second.yaml", `\ufeff# café\n---\n${second}---\n`.replaceAll("\n", "\r\n")],
    [CLAIM, append(`---\n${second}`)],
  ])("reads %s", async (path, content) => {
    const review = await reviewChange(starter, { [path]: content });
    expect(review.findings).toEqual([]);
    expect(review.claims.map(({ name, change, resources }) => [name, change, resources.length])).toEqual([
      ["second", "added", 8],
    ]);
  });

  it("ignores a README, and still guards it", async () => {
    const review = await reviewChange(starter, { "gitops/agents/README.md": "kind: Secret\n" });
    expect(review).toMatchObject({ findings: [], claims: [], guarded: ["gitops/agents/README.md"] });
  });

  it.each([
    ["gitops/agents/link.yaml", { symlink: "../../elsewhere.yaml" }, "file/symlink"],
    ["gitops/agents/more", { symlink: "../../elsewhere" }, "file/symlink"],
    ["gitops/agents/vendor", { submodule: "x" }, "file/submodule"],
    ["gitops/agents/a\ufffd.yaml", second, "file/bad-name"],
    ["gitops/agents/extra.jsonnet", "{}", "folder/not-plain"],
    ["gitops/agents/team/kustomization.yaml", "resources: []\n", "folder/not-plain"],
    ["gitops/agents/team/Kustomization", "resources: []\n", "folder/not-plain"],
    ["gitops/agents/Chart.yaml", "name: agents\n", "folder/not-plain"],
    ["gitops/agents/.argocd-source-agents.yaml", "directory: {}\n", "folder/not-plain"],
    ["gitops/agents/sec\nond.yaml", second, "folder/skipped-file"],
    ["gitops/agents/second.YAML", second, "folder/skipped-file"],
    ["gitops/agents/second.yaml", `# +argocd:skip-file-rendering\n${second}`, "folder/skipped-file"],
    ["gitops/agents/web.yaml", deployment, "folder/kind-not-allowed"],
    ["gitops/agents/second.yaml", second.replace("refplat.org", "example.com"), "folder/kind-not-allowed"],
    ["gitops/agents/second.yaml", `${second}items: []\n`, "folder/kind-not-allowed"],
    ["gitops/agents/second.yaml", second.replace("kind:", "Kind:"), "claim/unidentified"],
    ["platform/agent-api/more.yaml", { symlink: "../../elsewhere.yaml" }, "file/symlink"],
  ])("refuses %s (%#)", async (path, content, rule) => {
    const review = await reviewChange(starter, { [path]: content });
    const warnings = rule === "file/submodule" ? [{ rule: "change/submodule", level: "warning" }] : [];
    expect(review.findings).toMatchObject([{ rule, path, level: "failure" }, ...warnings]);
    expect(review.guarded).toEqual([path]);
  });

  it("refuses a link in place of the folder, even one that had no files", async () => {
    const base = { ...starter, [CONFIG]: withWorkloads()[CONFIG] };
    const review = await reviewChange(base, { workloads: { symlink: "elsewhere" } });
    expect([rulesOf(review), review.guarded]).toEqual([["file/symlink"], ["workloads"]]);
  });

  it("diffs a listed kind with no schema, and says that it was not validated", async () => {
    const review = await reviewChange(withWorkloads(", namespace: shop"), { "workloads/web.yaml": deployment });
    expect(review.findings).toEqual([expect.objectContaining({ rule: "claim/not-validated", level: "notice" })]);
    expect(review.findings[0].message).not.toContain("CRD");
    expect(review.claims).toMatchObject([
      { namespace: "shop", validated: false, diff: expect.stringContaining("+kind: Deployment") },
    ]);
  });

  it("wants no namespace for a provider's cluster-scoped kind, and one for its namespaced twin", async () => {
    const base = {
      ...starter,
      [CONFIG]: withWorkloads()[CONFIG].replace("Widget", "Bucket"),
      "workloads/README.md": "",
    };
    const bucket = (group) => ({
      "workloads/b.yaml": `apiVersion: ${group}/v1beta1\nkind: Bucket\nmetadata: { name: b }\n`,
    });
    expect(rulesOf(await reviewChange(base, bucket("s3.aws.upbound.io")))).toEqual([]);
    expect(rulesOf(await reviewChange(base, bucket("s3.aws.m.upbound.io")))).toEqual(["claim/no-namespace"]);
  });

  it("wants a namespace for a namespaced claim", async () => {
    expect(rulesOf(await reviewChange(withWorkloads(), { "workloads/web.yaml": deployment }))).toEqual([
      "claim/no-namespace",
    ]);
  });

  it("reports a missing namespace once, and not again for each resource that lacks it", async () => {
    const base = { ...withWorkloads(), "platform/agent-api/widget.yaml": WIDGET_API };
    const widget = (more) => ({
      "workloads/w.yaml": `apiVersion: example.org/v1\nkind: Widget\nmetadata: { name: w${more} }\nspec: {}\n`,
    });
    expect(rulesOf(await reviewChange(base, widget(", namespace: a")))).toEqual([]);
    expect(rulesOf(await reviewChange(base, widget("")))).toEqual(["claim/no-namespace"]);
  });

  it("fails an XAgent that no XRD defines", async () => {
    const review = await reviewChange({ ...starter, [XRD]: "" }, { "gitops/agents/second.yaml": second });
    expect(rulesOf(review)).toEqual(["claim/no-definition"]);
  });

  it("refuses more claims than the limit", async () => {
    const many = { "gitops/agents/many.yaml": "---\na: 1\n".repeat(MAX_CLAIMS) };
    await expect(reviewChange(starter, many)).rejects.toThrow(/more than 20000 claims/);
  });
});

describe("the checkout that Argo CD reads", () => {
  it.each([
    [".gitattributes", "* text=auto\n*.yaml working-tree-encoding=UTF-16BE\n", "repository/re-encoded"],
    [".gitattributes", "[attr]a.ps1 working-tree-encoding=UTF-16BE\n", "repository/re-encoded"],
    ["gitops/.gitattributes", "agents/** working-tree-encoding=UTF-16BE\n", "repository/re-encoded"],
    ["docs/link", { symlink: "/etc" }, "repository/escaping-link"],
    ["docs/link", { symlink: "../a/../.." }, "repository/escaping-link"],
    ["gitops/releases/sre", { symlink: "ops" }, "file/symlink"],
  ])("may not differ through %s (%#)", async (path, content, rule) => {
    expect((await reviewChange(starter, { [path]: content })).findings).toMatchObject([
      { rule, path, level: "failure" },
    ]);
  });

  it.each([
    [".gitattributes", "* text=auto\n*.ps1 working-tree-encoding=UTF-16\n# * working-tree-encoding=x\n"],
    ["docs/.gitattributes", "* working-tree-encoding=UTF-16\n"],
    ["docs/link", { symlink: "../README.md" }],
  ])("is not troubled by %s (%#)", async (path, content) => {
    expect(await reviewChange(starter, { [path]: content })).toMatchObject({ findings: [], guarded: [] });
  });
});

describe("across the repository", () => {
  it("lets one of three namesakes be deleted, which destroys nothing", async () => {
    const base = { ...starter, "gitops/agents/b.yaml": starter[CLAIM], "gitops/agents/c.yaml": starter[CLAIM] };
    expect(await reviewChange(base, { "gitops/agents/c.yaml": null })).toMatchObject({
      findings: [],
      claims: [{ change: "removed", resources: [], highlights: [] }],
    });
  });

  it("fails two claims with one name, once each", async () => {
    const review = await reviewChange(starter, {
      "gitops/agents/copy.yaml": replace("spec:", "  namespace: other\nspec:")(starter[CLAIM]),
    });
    const failures = review.findings.filter(({ level }) => level === "failure");
    expect(failures.map(({ rule, path, line }) => [rule, path, line])).toEqual([
      ["claim/duplicate", "gitops/agents/copy.yaml", 4],
      ["claim/duplicate", CLAIM, 4],
    ]);
  });

  it("fails a short name that equals another's hashed one", async () => {
    const long = agent("n".repeat(60), { product: "long" });
    const first = await reviewChange(starter, long);
    const namespace = /name: (platform-agent-n+-[0-9a-f]{6})/.exec(
      first.claims[0].resources.find(({ kind }) => kind === "Namespace").diff,
    )[1];
    const review = await reviewChange(
      { ...starter, ...long },
      agent(namespace.replace("platform-agent-", ""), { product: "short" }),
    );
    expect(rulesOf(review)).toEqual(["claim/rendered-twice", "claim/rendered-twice"]);
  });

  it("fails a Product deleted while in use", async () => {
    const review = await reviewChange(starter, { [PRODUCT]: null });
    expect(review.findings).toMatchObject([{ rule: "agent/product-missing", path: CLAIM }]);
    expect(review.generated).toEqual([]);
  });

  it("fails an XRD change that breaks an untouched claim", async () => {
    const review = await reviewChange(starter, {
      [XRD]: replace("required: [team, product]", "required: [team, product, owner]"),
    });
    expect(review.findings.filter(({ path }) => path === CLAIM)).toMatchObject([
      { level: "failure", message: expect.stringContaining("owner") },
    ]);
  });

  it("gives a CEL rule the base's version as oldSelf", async () => {
    const rule = "x-kubernetes-validations: [{ rule: self == oldSelf, message: obsRead cannot change }]";
    const base = { ...starter, [XRD]: replace("obsRead:\n", `obsRead:\n                  ${rule}\n`)(starter[XRD]) };
    const changed = await reviewChange(base, { [CLAIM]: replace("obsRead: true", "obsRead: false") });
    expect(changed.findings).toMatchObject([
      { level: "failure", line: 11, message: expect.stringContaining("obsRead cannot change") },
    ]);
    expect((await reviewChange(base, { "gitops/agents/second.yaml": second })).findings).toEqual([]);
  });
});
