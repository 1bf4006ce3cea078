import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { TEMPLATE_VERSION } from "../../src/argocd/header.ts";
import { compileTemplate } from "../../src/gotemplate/template.ts";
import { parseYaml } from "../../src/manifest/parse.ts";
import { builtInTemplates } from "../../src/runner/built-in-templates.ts";
import {
  agent,
  append,
  CLAIM,
  COMPOSITION,
  CONFIG,
  claimText,
  OUTPUT,
  RELEASE,
  replace,
  rulesOf,
} from "../support/agents.ts";
import { applyEdits, planFor, reviewChange, starterFiles, withGenerated } from "../support/memory-store.ts";
import { releasedOutput, releasedStarterOutput, releasedTemplates, withOutput } from "./released.ts";

const starter = starterFiles();
const starterWith = (edits) => applyEdits(starter, edits);
const objectsIn = (files, path) => parseYaml(files[`${OUTPUT}/${path}`]);
const KUSTOMIZED = { "gitops/agents/kustomization.yaml": "resources: [log-scout.yaml]\n" };
const FINALIZER = "resources-finalizer.argocd.argoproj.io";
const HUB = "https://kubernetes.default.svc";

describe("an agent's files", () => {
  const [project] = objectsIn(starter, "agents/log-scout/appproject.yaml");
  const [set] = objectsIn(starter, "agents/log-scout/applicationset.yaml");

  it("are in the starter as the generator writes them", async () => {
    expect(await planFor(starter)).toEqual({ write: [], remove: [], findings: [], templateVersion: "same" });
  });

  it("let the workload write no identity and nothing cluster-scoped", () => {
    expect(project.metadata).toMatchObject({ name: "agent-log-scout", finalizers: [FINALIZER] });
    expect(project.spec).toMatchObject({
      sourceRepos: ["https://github.com/example/log-scout"],
      destinations: [{ server: HUB, namespace: "platform-agent-log-scout" }],
      clusterResourceWhitelist: [],
    });
    const kinds = project.spec.namespaceResourceWhitelist.map(({ kind }) => kind);
    expect(kinds).toEqual([
      "ConfigMap",
      "Service",
      "Deployment",
      "HorizontalPodAutoscaler",
      "PodDisruptionBudget",
      "ExternalSecret",
      "Cluster",
      "ServiceMonitor",
    ]);
  });

  it("admit the kinds that `workloadKinds` lists, and none for an empty list", async () => {
    const specWith = async (kinds) => {
      const files = await withGenerated(starterWith({ [CONFIG]: append(`  workloadKinds: ${kinds}\n`) }));
      return objectsIn(files, "agents/log-scout/appproject.yaml")[0].spec;
    };
    expect((await specWith("[Secret, Rollout.argoproj.io]")).namespaceResourceWhitelist).toEqual([
      { group: "", kind: "Secret" },
      { group: "argoproj.io", kind: "Rollout" },
    ]);
    expect(await specWith("[]")).toMatchObject({
      namespaceResourceWhitelist: [],
      namespaceResourceBlacklist: [{ group: "*", kind: "*" }],
    });
  });

  it.each([
    [57, []],
    [58, ["argocd/long-name"]],
  ])("are written for a name of %i characters, with a notice if no label can hold it", async (length, notices) => {
    const review = await reviewChange(starter, agent("n".repeat(length), { product: "shared" }));
    expect([review.conclusion, rulesOf(review, "notice"), review.generated.length]).toEqual(["success", notices, 2]);
  });

  it("have Argo CD inject the Release's digests and stage", () => {
    const run = (template, release) => compileTemplate(template, { missingKey: "error" }).execute(release);
    const patchFor = (services) => parseYaml(run(set.spec.templatePatch, { spec: { services } }))[0];
    const image = "111122223333.dkr.ecr.us-east-1.amazonaws.com/team-ops/log-scout";
    expect(set.spec.generators[0].git.files).toEqual([{ path: "gitops/releases/ops/log-scout/*.yaml" }]);
    expect(run(set.spec.template.spec.source.path, parseYaml(starter[RELEASE])[0])).toBe("k8s/overlays/prod");
    const { images, patches } = patchFor({ web: { digest: "sha256:1" }, idle: {}, api: "sha256:2" }).spec.source
      .kustomize;
    const [api, web] = [`${image}-api@sha256:2`, `${image}-web@sha256:1`];
    expect(images).toEqual([api, web, `~?${image}-api=${api}`, `~?${image}-web=${web}`]);
    expect(parseYaml(patches[0].patch)[0].metadata.annotations).toEqual({
      "platform.refplat.org/release-images": `${api},${web}`,
    });
    expect(patchFor({ idle: {} })).toEqual({});
  });

  const lengths = Array.from({ length: 63 }, (_, index) => "n".repeat(index + 1));
  const everyLength = Object.assign({}, ...lengths.map((name) => agent(name, { product: "shared" })));

  async function namespacesUnder(edits) {
    const base = starterWith(edits);
    const { claims } = await reviewChange(base, everyLength);
    const files = await withGenerated({ ...base, ...everyLength });
    return lengths.map((name) => {
      const { diff } = claims.find((claim) => claim.name === name).resources.find(({ kind }) => kind === "Namespace");
      const rendered = /^\+ {2}name: (\S+)$/m.exec(diff)[1];
      expect(objectsIn(files, `agents/${name}/appproject.yaml`)[0].spec.destinations[0].namespace).toBe(rendered);
      expect(objectsIn(files, `agents/${name}/applicationset.yaml`)[0].spec.template.spec.destination.namespace).toBe(
        rendered,
      );
      return rendered;
    });
  }

  const shortened = (kept, digits) => (name) => {
    const raw = `platform-agent-${name}`;
    return raw.length > 63
      ? `${raw.slice(0, kept)}-${createHash("sha256").update(raw).digest("hex").slice(0, digits)}`
      : raw;
  };

  it("name the rendered Namespace for every name length", async () => {
    expect(await namespacesUnder({})).toEqual(lengths.map(shortened(56, 6)));
  });

  it("follow the Composition's hash rule when it is edited", async () => {
    const rule = replace("(substr 0 56 $namespace) (substr 0 6 ", "(substr 0 50 $namespace) (substr 0 12 ");
    expect(await namespacesUnder({ [COMPOSITION]: rule })).toEqual(lengths.map(shortened(50, 12)));
  });

  it("are previewed by the Composition change that ends the fault which held them back", async () => {
    const [fine, denied] = ['"bedrock:Converse"', '"iam:PassRole"'];
    const base = starterWith({ ...agent("second"), [COMPOSITION]: replace(fine, denied) });
    const review = await reviewChange(base, { [COMPOSITION]: replace(denied, fine) });
    expect(rulesOf(review)).toEqual([]);
    expect(review.generated.map(({ path, change }) => `${change} ${path}`)).toEqual([
      `added ${OUTPUT}/agents/second/applicationset.yaml`,
      `added ${OUTPUT}/agents/second/appproject.yaml`,
    ]);
  });

  it("cannot be made when no Namespace is rendered", async () => {
    const another = replace(/apiVersion: v1(?=\s+kind: Namespace)/, "apiVersion: example.com/v1");
    const review = await reviewChange(starter, { [COMPOSITION]: another });
    expect([rulesOf(review), review.generated]).toEqual([["argocd/no-namespace"], []]);
  });

  it("keep a file's name and a name like `no` as text", async () => {
    const path = "gitops/agents/+argocd:skip-file-rendering\rkind: Secret #.yaml";
    const files = await withGenerated(starterWith({ [path]: claimText("no", { product: "log-scout" }) }));
    expect(files[`${OUTPUT}/agents/no/applicationset.yaml`]).not.toContain("+argocd");
    expect(objectsIn(files, "agents/no/applicationset.yaml")).toMatchObject([
      { kind: "ApplicationSet", metadata: { labels: { "platform.refplat.org/agent": "no" } } },
    ]);
    expect((await planFor(applyEdits(files, { [path]: null }))).remove).toHaveLength(2);
  });
});

describe("the registry and the bootstrap", () => {
  it("admit XAgents and nothing else", () => {
    expect(objectsIn(starter, "registry/agents-appproject.yaml")[0].spec).toMatchObject({
      clusterResourceWhitelist: [{ group: "platform.refplat.org", kind: "XAgent" }],
      namespaceResourceWhitelist: [],
      namespaceResourceBlacklist: [{ group: "*", kind: "*" }],
    });
  });

  it.each(["registry/agents-application.yaml", "bootstrap.yaml"])("cannot cascade a deletion: %s", (path) => {
    const [application] = objectsIn(starter, path);
    expect(application.kind).toBe("Application");
    expect(application.metadata.finalizers).toBeUndefined();
    expect(application.spec.syncPolicy.automated).toEqual({ prune: true, selfHeal: true, allowEmpty: true });
  });

  it("bring the admission policy and the suspensions' own sync only where there can be agents", async () => {
    const kindsIn = (files) =>
      ["bootstrap.yaml", "registry/agents-application.yaml"].map((path) =>
        objectsIn(files, path).map(({ kind }) => kind),
      );
    const without = starterWith({ [CONFIG]: replace("[XAgent]", "[ConfigMap]"), [CLAIM]: null });
    expect(kindsIn(await withGenerated(without))).toEqual([
      ["Application", "AppProject"],
      ["Application", "ApplicationSet"],
    ]);
    const policy = ["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"];
    expect(kindsIn(starter)).toEqual([
      ["Application", "AppProject", ...policy],
      ["Application", "ApplicationSet", "ApplicationSet"],
    ]);
  });

  it("say how to apply the policy alone, when agents run on another cluster", async () => {
    const files = await withGenerated(starterWith({ [CONFIG]: append("  server: https://agents.example\n") }));
    const text = files[`${OUTPUT}/bootstrap.yaml`];
    const [, start] = /sed -n '\/(.+)\/,\$p'/.exec(text);
    expect(parseYaml(text.slice(text.search(new RegExp(start, "m"))))).toEqual(parseYaml(text).slice(2));
  });

  describe("of a namespaced folder", () => {
    const object = (apiVersion, kind, namespace) =>
      `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: { name: web, namespace: ${namespace} }\n`;
    const base = starterWith({
      [CONFIG]: replace("kinds: [XAgent]", "kinds: [XAgent]\n  - { path: apps, kinds: [Deployment, Widget] }"),
      "apps/README.md": "",
      "apps/a.yaml": object("apps/v1", "Deployment", "shop"),
      "apps/b.yaml": object("example.com/v1", "Widget", "bank"),
    });
    const specIn = (files) =>
      parseYaml(files[Object.keys(files).find((path) => /claims-apps-\w+-appproject/.test(path))])[0].spec;
    const namespacesAfter = async (edits) =>
      specIn(await withGenerated(applyEdits(await withGenerated(base), edits))).destinations.map(
        ({ namespace }) => namespace,
      );

    it("admit exactly its kinds and namespaces", async () => {
      expect(specIn(await withGenerated(base))).toMatchObject({
        destinations: [{ namespace: "bank" }, { namespace: "shop" }],
        clusterResourceWhitelist: [],
        namespaceResourceWhitelist: [
          { group: "apps", kind: "Deployment" },
          { group: "example.com", kind: "Widget" },
        ],
      });
    });

    it("keep the namespace and the API group of a claim that is gone, so that it can be pruned", async () => {
      const synced = await withGenerated(base);
      const vacated = await withGenerated(applyEdits(synced, { "apps/b.yaml": null }));
      expect(specIn(vacated)).toEqual(specIn(synced));
      expect((await planFor(vacated)).write).toEqual([]);
    });

    it("need approval for a claim in a namespace that had none, though the project kept it", async () => {
      const open = await withGenerated(applyEdits(base, { [CONFIG]: replace("Widget]", "Widget], approval: false") }));
      const vacated = await withGenerated(applyEdits(open, { "apps/b.yaml": null }));
      const guardedIn = async (namespace) =>
        (await reviewChange(vacated, { "apps/c.yaml": object("example.com/v1", "Widget", namespace) })).guarded;
      expect([await guardedIn("bank"), await guardedIn("shop")]).toEqual([["apps/c.yaml"], []]);
    });

    it("keep a namespace whose claim is broken, and those of the last claims", async () => {
      expect(await namespacesAfter({ "apps/b.yaml": "broken: [\n" })).toEqual(["bank", "shop"]);
      expect(await namespacesAfter({ "apps/a.yaml": null, "apps/b.yaml": null })).toEqual(["bank", "shop"]);
    });
  });

  describe("of a folder that syncs elsewhere", () => {
    const WORKLOAD = "https://workload.example";
    const withFolder = (settings, more = "") =>
      starterWith({
        [CONFIG]: (text) =>
          text.replace("kinds: [XAgent]", `kinds: [XAgent]\n  - { path: envs, kinds: [Namespace], ${settings} }`) +
          more,
        "envs/README.md": "",
      });

    it.each([
      ["the built-in templates", "", {}],
      ["a repository's own templates of version 1", "  templates: argo\n", releasedTemplates(1, "argo")],
    ])("have its name and its cluster, under %s", async (_, setting, templates) => {
      const files = await withGenerated({
        ...withFolder(`application: environments, server: "${WORKLOAD}"`, setting),
        ...templates,
      });
      expect(objectsIn(files, "registry/environments-application.yaml").slice(0, 1)).toMatchObject([
        {
          metadata: { name: "environments" },
          spec: { project: "platform-environments", destination: { server: WORKLOAD } },
        },
      ]);
      expect(objectsIn(files, "registry/environments-appproject.yaml")).toMatchObject([
        { metadata: { name: "platform-environments" }, spec: { destinations: [{ server: WORKLOAD }] } },
      ]);
      expect(objectsIn(files, "registry/agents-application.yaml")[0].spec.destination.server).toBe(HUB);
    });

    it.each(["agents", "agent-log-scout", "gatehouse-bootstrap"])("cannot take the name %s", async (name) => {
      const before = await withGenerated(withFolder("application: environments"));
      const edits = { [CONFIG]: replace("environments", name) };
      expect((await reviewChange(before, edits)).findings).toContainEqual(
        expect.objectContaining({ rule: "argocd/name-taken", path: CONFIG, line: 7 }),
      );
      expect(await planFor(applyEdits(before, edits))).toMatchObject({ write: [], remove: [] });
    });

    it("keep their name from a new agent", async () => {
      const before = await withGenerated(withFolder("application: agent-registry"));
      const review = await reviewChange(before, agent("registry"));
      expect([rulesOf(review), review.generated]).toEqual([["argocd/name-taken"], []]);
    });
  });

  it.each(["kustomization.yaml", "kustomization.yml", "Kustomization"])(
    "build a folder that has a %s",
    async (name) => {
      const files = await withGenerated({ ...starter, [`gitops/agents/${name}`]: "resources: [log-scout.yaml]\n" });
      const { source } = objectsIn(files, "registry/agents-application.yaml")[0].spec;
      expect(Object.keys(source)).toEqual(["repoURL", "targetRevision", "path", "kustomize"]);
    },
  );

  it("follow a guarded branch that is not the default", async () => {
    const files = await withGenerated(starterWith({ [CONFIG]: append("branch: release\n") }));
    expect(objectsIn(files, "registry/agents-application.yaml")[0].spec.source.targetRevision).toBe("release");
    expect(objectsIn(files, "agents/log-scout/applicationset.yaml")[0].spec.generators[0].git.revision).toBe("release");
  });
});

describe("templates", () => {
  const base = starterWith({ [CONFIG]: append("  templates: argo\n") });

  it("are replaced by name", async () => {
    const { generated } = await reviewChange(base, {
      "argo/appproject.yaml": "kind: AppProject\nteam: [[ toJson .agent.team ]]\n",
    });
    expect(generated).toMatchObject([
      { path: `${OUTPUT}/agents/log-scout/appproject.yaml`, diff: expect.stringContaining('+team: "ops"') },
    ]);
  });

  it.each([
    ["argo/appproject.yaml", "kind: AppProject\nteam: [[ .agent.teem ]]\n", 2],
    ["argo/appproject.yaml", "kind: [\n", 1],
    ["argo/appproject.yaml", "# nothing\n", 1],
    ["argo/project.yaml", "kind: AppProject\n", 1],
  ])("fail at their line and change nothing: %s (%#)", async (path, text, line) => {
    const review = await reviewChange(base, { [path]: text });
    expect([review.findings, review.generated]).toMatchObject([[{ rule: "argocd/template-error", path, line }], []]);
    expect(await planFor(applyEdits(base, { [path]: text, [CLAIM]: null, ...agent("second") }))).toMatchObject({
      remove: [],
    });
  });

  it.each([1, 2])("of version %i still give what they gave", async (version) => {
    expect(await releasedOutput(version, starter)).toEqual(releasedStarterOutput(version));
  });

  it("of version 2 still get the kustomization that they name", async () => {
    const { "argo/registry-application.yaml": copy } = releasedTemplates(2, "argo");
    const files = await withGenerated({ ...base, ...KUSTOMIZED, "argo/registry-application.yaml": copy });
    expect(Object.keys(files).filter((path) => path.includes("/agents-suspen"))).toEqual([
      `${OUTPUT}/registry/agents-suspended/kustomization.yaml`,
    ]);
  });

  it("give the same when all of them are copied", async () => {
    const copies = Object.entries(builtInTemplates()).map(([name, { text }]) => [`argo/${name}`, text]);
    expect(await planFor({ ...base, ...Object.fromEntries(copies) })).toMatchObject({ write: [], findings: [] });
  });

  it("of version 1 are refused for a kustomized folder, which they would read file by file", async () => {
    const plan = await planFor({
      ...base,
      ...releasedTemplates(1, "argo"),
      "gitops/agents/kustomization.yaml": "resources: [log-scout.yaml]\n",
    });
    expect(plan.findings).toContainEqual(
      expect.objectContaining({ rule: "argocd/template-error", path: "argo/registry-application.yaml" }),
    );
    expect(plan.write.filter(({ path }) => path.includes("/registry/"))).toEqual([]);
  });

  it.each([1, 2])("upgrade what version %i wrote, file for file", async (version) => {
    const stored = withOutput(starter, releasedStarterOutput(version));
    expect(await planFor(stored)).toMatchObject({ templateVersion: "upgrade", remove: [], findings: [] });
    expect(await withGenerated(stored)).toEqual(starter);
  });

  it("upgrade a kustomized folder of version 2, and remove its overlay", async () => {
    const files = { ...starter, ...KUSTOMIZED };
    const stored = withOutput(files, await releasedOutput(2, files));
    expect(await planFor(stored)).toMatchObject({
      templateVersion: "upgrade",
      remove: [`${OUTPUT}/registry/agents-suspended/kustomization.yaml`],
    });
  });

  it("change only with their version", () => {
    const digest = createHash("sha256").update(JSON.stringify(builtInTemplates())).digest("hex").slice(0, 16);
    expect({ [TEMPLATE_VERSION]: digest }).toEqual({ 3: "0e6e7b362a084055" });
  });
});
