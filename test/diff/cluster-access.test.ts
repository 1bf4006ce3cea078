import { describe, expect, test } from "vitest";
import { namespace, said, wrapped } from "./resources.ts";

const metadata = (name) => ({ name, namespace: "scout" });
const BASE = {
  ns: namespace(),
  account: wrapped({ apiVersion: "v1", kind: "ServiceAccount", metadata: metadata("scout") }),
};

describe("RBAC", () => {
  const apiVersion = "rbac.authorization.k8s.io/v1";
  const bound = (role, subject = { kind: "ServiceAccount", ...metadata("scout") }, kind = "ClusterRoleBinding") => ({
    ...BASE,
    binding: wrapped({
      apiVersion,
      kind,
      metadata: metadata("b"),
      roleRef: { kind: "ClusterRole", name: role },
      subjects: [subject],
    }),
  });
  const ruling = (...rules) => ({ role: wrapped({ apiVersion, kind: "ClusterRole", metadata: { name: "r" }, rules }) });

  test.each([
    [
      bound("platform-trust-observability-reader"),
      /^widens: can now use ClusterRole `\S+` cluster-wide \(its rules are not in the repository\)$/,
    ],
    [bound("cluster-admin"), /^escalates: can now do anything cluster-wide/],
    [bound("custom", undefined, "RoleBinding"), /^widens: .* in namespace `scout` \(its rules/],
    [
      bound("view", { kind: "Group", name: "system:authenticated" }),
      /^escalates: lets group `system:authenticated` read/,
    ],
    [bound("view", { kind: "ServiceAccount", name: "x", namespace: "y" }), /^widens: lets ServiceAccount `y\/x` read/],
  ])("a new binding: %#", (after, text) => {
    expect(said(BASE, after)).toEqual([expect.stringMatching(text)]);
  });

  test("a binding removed", () => {
    expect(said(bound("view"), BASE)).toEqual([
      "narrows: can no longer read most objects cluster-wide (ClusterRole `view`)",
    ]);
  });

  test("a binding's role cannot be changed in place, so no loss is claimed", () => {
    expect(said(bound("edit"), bound("view"))).toEqual([
      expect.stringMatching(/^widens/),
      expect.stringMatching(/^changes: keeps its old role/),
    ]);
  });

  test("a binding that is replaced may stay, so no loss is claimed", () => {
    const after = bound("view");
    after.binding.spec.forProvider.manifest.metadata.name = "renamed";
    expect(said(bound("edit"), after).map((line) => line.split(":")[0])).toEqual(["widens", "changes"]);
  });

  test("a role too large to compare is flagged", () => {
    const names = Array.from({ length: 300 }, (_, i) => `n${i}`);
    const vast = ruling({ apiGroups: names, resources: names, verbs: ["get"] });
    expect(said(ruling(), vast)).toEqual([expect.stringMatching(/^escalates: .*too large/)]);
  });

  test("a role's new rules", () => {
    const pods = { apiGroups: [""], resources: ["pods"], verbs: ["get"] };
    expect(
      said(ruling(pods), ruling({ ...pods, verbs: ["get", "delete"] }, { ...pods, resources: ["secrets"] })),
    ).toEqual([
      "escalates: has ClusterRole `r` allow `get` on `secrets`",
      "widens: has ClusterRole `r` allow `delete` on `pods`",
    ]);
  });
});

describe("egress", () => {
  const https = [{ ports: [{ port: "443", protocol: "TCP" }] }];
  const hosts = (...names) => ({ toFQDNs: names.map((matchName) => ({ matchName })), toPorts: https });
  const cilium = (spec) => ({
    ...BASE,
    policy: wrapped({
      apiVersion: "cilium.io/v2",
      kind: "CiliumNetworkPolicy",
      metadata: metadata("out"),
      spec: { endpointSelector: {}, ...spec },
    }),
  });
  const egress = (...rules) => cilium({ egress: rules });
  const slack = egress(hosts("slack.com"));

  test.each([
    [egress(hosts("slack.com", "example.com")), "widens: may now reach `example.com` on `443/TCP`"],
    [egress({ toFQDNs: [{ matchName: "slack.com" }] }), "widens: may now reach `slack.com` on any port"],
    [egress(hosts("slack.com"), { toEntities: ["world"] }), "escalates: may now reach the whole internet on any port"],
    [egress(hosts("slack.com"), { toCIDR: ["0.0.0.0/0"] }), "escalates: may now reach `0.0.0.0/0` on any port"],
    [egress(hosts("slack.com"), { toPorts: https }), "escalates: may now reach anywhere on `443/TCP`"],
    [egress(hosts("slack.com"), { toNovel: ["x"] }), 'widens: may now reach `Novel "x"` on any port'],
    [egress({}), "narrows: may no longer reach `slack.com` on `443/TCP`"],
    [BASE, "escalates: has no limit left on outgoing traffic: CiliumNetworkPolicy `out` is removed"],
  ])("%#", (after, text) => {
    expect(said(slack, after)).toEqual([text]);
  });

  test.each([[{ endpointSelector: { matchLabels: { a: "b" } } }], [{ enableDefaultDeny: { egress: false } }]])(
    "a policy that stops applying: %j",
    (spec) => {
      expect(said(slack, cilium({ egress: [hosts("slack.com")], ...spec }))).toEqual([
        expect.stringMatching(/^escalates: has no limit left/),
      ]);
    },
  );

  test("request rules dropped", () => {
    const filtered = { ...hosts("slack.com"), toPorts: [{ ...https[0], rules: { http: [{ method: "GET" }] } }] };
    expect(said(egress(filtered), slack)).toEqual([
      "widens: may now reach `slack.com` on `443/TCP` without request rules",
    ]);
  });

  test("rules too large to compare are flagged", () => {
    const numbers = Array.from({ length: 400 }, (_, i) => `${i + 1}`);
    const vast = egress({
      ...hosts(...numbers),
      toPorts: [{ ports: numbers.map((port) => ({ port })) }],
      icmps: numbers,
    });
    expect(said(slack, vast)).toEqual([expect.stringMatching(/^escalates: .*too large/)]);
  });

  test("a deny rule dropped", () => {
    const denying = cilium({ egress: [hosts("slack.com")], egressDeny: [{ toCIDR: ["10.0.0.0/8"] }] });
    expect(said(denying, slack)).toEqual(["widens: is no longer barred from reaching `10.0.0.0/8` on any port"]);
  });

  test("a deleted claim's policies go without a word", () => {
    expect(said(slack, {})).toEqual(["destroys: deletes namespace `scout` and all in it"]);
  });
});

describe("ingress", () => {
  const policy = (name, ingress) =>
    wrapped({
      apiVersion: "networking.k8s.io/v1",
      kind: "NetworkPolicy",
      metadata: metadata(name),
      spec: { podSelector: {}, policyTypes: ["Ingress"], ingress },
    });
  const closed = { ...BASE, deny: policy("deny", []) };
  const opened = (rule) => ({ ...closed, allow: policy("allow", [rule]) });
  const web = {
    from: [{ namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "web" } } }],
    ports: [{ port: 8080 }],
  };

  test.each([
    [opened(web), "widens: may now be reached from namespace `web` on `8080`"],
    [opened({ from: [{ namespaceSelector: {} }] }), "widens: may now be reached from every namespace on any port"],
    [opened({}), "escalates: may now be reached from anywhere on any port"],
    [BASE, "escalates: has no limit left on incoming traffic: NetworkPolicy `deny` is removed"],
  ])("%#", (after, text) => {
    expect(said(closed, after)).toEqual([text]);
  });

  test("a policy removed while another still isolates the pods", () => {
    const { deny: _, ...rest } = opened(web);
    expect(said(opened(web), rest)).toEqual(["changes: loses NetworkPolicy `deny`, which opens no traffic"]);
  });
});
