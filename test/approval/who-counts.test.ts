import { describe, expect, it } from "vitest";
import { CLAIM, CONFIG } from "../support/agents.ts";
import {
  APPROVAL,
  appending,
  CLAIMS,
  CODEOWNERS,
  expectPass,
  expectWaiting,
  grant,
  historyOf,
  moveBoundary,
  replacing,
  setting,
  suspend,
  useWorld,
} from "./support.ts";

const stage = useWorld();
const { act } = stage;
const summaryOf = (pull) => pull.check(APPROVAL).output.summary;

async function openedIn(edits, change = grant(), options = {}) {
  return act(stage.repository(edits).open(change, options));
}

describe("whose approval counts", () => {
  it("still goes by the owners of a CODEOWNERS file that was saved as Latin-1", async () => {
    const repo = stage.repository();
    await repo.push("main", {
      [CODEOWNERS]: Buffer.from("# \u00c9quipe s\u00e9curit\u00e9\n* @admin-two\n", "latin1"),
    });
    const pull = await act(repo.open(grant()));
    await act(pull.approve("admin-one"));
    expectWaiting(pull, "own none of the guarded paths");
    await act(pull.approve("admin-two"));
    expectPass(pull);
  });

  it("waits, says who can approve, and passes for a code-owning admin", async () => {
    const pull = await openedIn({ [CODEOWNERS]: "* @writer\n/gitops/ @example/platform-admins" });
    const team = `@${pull.repo.owner}/platform-admins`;
    expectWaiting(pull, `| \`${CLAIM}\` | \`.github/CODEOWNERS:2\` \`/gitops/\` | An admin among \`${team}\``);
    await act(pull.approve("admin-one"));
    expectPass(pull);
    expect(pull.check(APPROVAL).output.title).toBe("Approved by admin-one");
  });

  it("refuses a code owner who is no admin, a reader and a bot", async () => {
    const pull = await openedIn({ [CODEOWNERS]: "* @writer @reader @admin-one" });
    pull.repo.roles.set("helper[bot]", "admin");
    for (const login of ["writer", "reader", "helper[bot]"]) await pull.approve(login);
    await stage.settle();
    expectWaiting(pull, "`writer` approved. **This does not count.** They are not an admin.");
    expect(summaryOf(pull)).toContain("A bot's review never counts");
    expect(historyOf(pull)).not.toContain("success");
  });

  it("refuses an admin who does not own the path", async () => {
    const pull = await openedIn({ [CODEOWNERS]: "* @Admin-Two" });
    await act(pull.approve("admin-one"));
    expectWaiting(pull, "own none of the guarded paths");
    await act(pull.approve("admin-two"));
    expectPass(pull);
  });

  it("needs an approver for each path", async () => {
    const owners = { [CODEOWNERS]: "/gitops/ @admin-one\n/platform/ @admin-two" };
    const pull = await openedIn(owners, { ...grant(), ...moveBoundary() });
    await act(pull.approve("admin-one"));
    expectWaiting(pull);
    await act(pull.approve("admin-two"));
    expectPass(pull);
  });

  it("needs the owners of both names of a rename", async () => {
    const repo = stage.repository({ [CODEOWNERS]: `* @admin-one\n/${CLAIM} @admin-two` });
    const pull = await act(repo.open({ [CLAIM]: null, "gitops/agents/moved.yaml": repo.read(CLAIM) }));
    await act(pull.approve("admin-one"));
    expectWaiting(pull);
  });

  it.each([
    ["no CODEOWNERS file", null],
    ["an ownerless line", "* @admin-two\n/gitops/agents/"],
    ["owners who are no admins", "* @writer"],
    ["a `dir/*` line that does not reach the file", "/gitops/* @admin-two"],
  ])("lets any admin approve with %s", async (_name, text) => {
    const pull = await openedIn({ [CODEOWNERS]: text });
    await act(pull.approve("writer"));
    expectWaiting(pull);
    await act(pull.approve("admin-one"));
    expectPass(pull);
  });

  it.each([
    ["an email address", "owner@example.com", () => {}],
    ["a team of another organisation", "@elsewhere/owners", () => {}],
    [
      "a hidden team",
      "@example/owners",
      ({ org }) => org.createTeam("owners", { members: ["admin-one"], hidden: true }),
    ],
    ["a team with no access", "@example/owners", ({ org }) => org.createTeam("owners", { members: ["admin-one"] })],
  ])("does not fall back to any admin past %s", async (_name, owner, prepare) => {
    const repo = stage.repository({ [CODEOWNERS]: `* @writer ${owner}` });
    prepare(repo);
    const pull = await act(repo.open(grant()));
    await act(pull.approve("admin-one"));
    expectWaiting(pull, "Gatehouse cannot resolve");
  });

  it("counts members of child teams, and not those who are only invited", async () => {
    const repo = stage.repository({ [CODEOWNERS]: "* @example/owners" });
    repo.org.createTeam("owners", { pending: ["admin-one"] });
    repo.org.createTeam("on-call", { members: ["admin-two"], parent: "owners" });
    repo.grantTeam("owners", "write");
    const pull = await act(repo.open(grant()));
    await act(pull.approve("admin-one"));
    expectWaiting(pull, "own none of the guarded paths");
    await act(pull.approve("admin-two"));
    expectPass(pull);
  });

  it("reads only the first CODEOWNERS file that GitHub finds", async () => {
    const pull = await openedIn({ [CODEOWNERS]: null, CODEOWNERS: "* @admin-two", "docs/CODEOWNERS": "* @admin-one" });
    await act(pull.approve("admin-one"));
    expectWaiting(pull, "`CODEOWNERS:1`");
  });

  it("takes its admins from the config when that lists them", async () => {
    const pull = await openedIn({ [CODEOWNERS]: null, ...setting('admins: ["@writer", "@reader"]') });
    await pull.approve("admin-one");
    await act(pull.approve("reader"));
    expectWaiting(pull);
    await act(pull.approve("writer"));
    expectPass(pull);
  });

  it("works in a repository that a person owns", async () => {
    const repo = stage.repository({ [CODEOWNERS]: "* @admin-one" }, { type: "User" });
    expectPass(await stage.approved(repo));
  });
});

describe("a pull request that tries to admit itself", () => {
  it("cannot name its own code owner", async () => {
    const pull = await openedIn({ [CODEOWNERS]: "* @admin-two" }, { ...grant(), [CODEOWNERS]: "* @admin-one" });
    await act(pull.approve("admin-one"));
    expectWaiting(pull);
  });

  it("cannot shadow the root CODEOWNERS file unapproved", async () => {
    const pull = await openedIn({ [CODEOWNERS]: null, CODEOWNERS: "* @admin-two" }, { [CODEOWNERS]: "* @admin-one" });
    await act(pull.approve("admin-one"));
    expectWaiting(pull);
  });

  it("cannot name its own admins, or turn approval off", async () => {
    const config = (text) =>
      `${text.replace("[XAgent]", "[XAgent]\n    approval: false")}\napproval:\n  admins: ["@writer"]\n`;
    const pull = await openedIn({ [CODEOWNERS]: null }, { ...grant(), [CONFIG]: config });
    await act(pull.approve("writer"));
    expectWaiting(pull, CLAIM);
  });

  it("cannot shorten the deny-set that judges it", async () => {
    const change = {
      [CLAIM]: replacing("s3:PutObject", "iam:PassRole"),
      [CONFIG]: appending("policy:\n  deniedIamServices: []"),
    };
    const pull = await openedIn({}, change);
    await act(pull.approve("admin-one"));
    expect(pull.verdict(CLAIMS)).toBe("failure");
  });

  it("cannot turn on suspendWithoutApproval for itself", async () => {
    expectWaiting(await openedIn({}, { ...suspend, ...setting("suspendWithoutApproval: true") }));
  });

  it("cannot name another branch as the guarded one", async () => {
    expectWaiting(await openedIn({}, { ...grant(), [CONFIG]: appending("branch: elsewhere") }));
  });
});

describe("each reviewer's latest verdict", () => {
  it("stands after a comment", async () => {
    const pull = await stage.approved(stage.repository());
    await pull.comment("admin-one");
    await act(pull.rerunAll());
    expectPass(pull);
  });

  it("ends with a dismissal", async () => {
    const pull = await stage.approved(stage.repository());
    await act(pull.dismiss(pull.approval));
    expectWaiting(pull, "The review was dismissed");
  });

  it("is not revived by dismissing a later request for changes", async () => {
    const pull = await stage.approved(stage.repository());
    const request = await act(pull.requestChanges("admin-one"));
    expect(pull.verdict(APPROVAL)).toBe("failure");
    await act(pull.dismiss(request));
    expectWaiting(pull);
  });

  it("blocks on another owner's request for changes, through pushes, until it is dismissed", async () => {
    const pull = await stage.approved(stage.repository());
    const request = await pull.requestChanges("admin-two");
    await act(pull.push({ "notes.md": "more" }));
    expect(pull.check(APPROVAL)).toMatchObject({
      conclusion: "failure",
      output: { title: "Changes requested by admin-two" },
    });
    await act(pull.dismiss(request));
    expectPass(pull);
  });

  it("is not blocked by someone who could not approve", async () => {
    const pull = await stage.approved(stage.repository());
    await act(pull.requestChanges("writer"));
    expectPass(pull);
  });
});

describe("a role that is lost", () => {
  it.each([
    ["the admin role", (repo) => repo.setRole("admin-one", "write")],
    ["membership of the owning team", (repo) => repo.org.removeMember("platform-admins", "admin-one")],
    ["the owning team itself", (repo) => repo.org.deleteTeam("platform-admins")],
    ["the team's write access", (repo) => repo.grantTeam("platform-admins", "read")],
  ])("withdraws the pass: %s", async (_name, lose) => {
    const pull = await stage.approved(stage.repository());
    await act(lose(pull.repo));
    expectWaiting(pull);
  });

  it.each([
    ["the role", (repo) => repo.setRole("admin-one", "write"), (repo) => repo.setRole("admin-one", "admin")],
    [
      "the membership",
      ({ org }) => org.removeMember("platform-admins", "admin-one"),
      ({ org }) => org.addMember("platform-admins", "admin-one"),
    ],
  ])("gives the pass back with %s", async (_name, lose, regain) => {
    const pull = await stage.approved(stage.repository());
    await act(lose(pull.repo));
    expectWaiting(pull);
    await act(regain(pull.repo));
    expectPass(pull);
  });

  it("withdraws the pass of someone who was an admin only as an owner of the organisation", async () => {
    const repo = stage.repository();
    await act(repo.setRole("admin-one", "write"));
    await act(repo.org.setOwner("admin-one", true));
    const pull = await stage.approved(repo);
    await act(repo.org.setOwner("admin-one", false));
    expectWaiting(pull);
  });
});

describe("allowSelfApproval", () => {
  const click = (pull, login, options) => act(pull.click(APPROVAL, "self-approve", login, options));
  const allowed = setting("allowSelfApproval: true");

  it("offers no button while it is off, nor to an author who is no admin", async () => {
    expect((await openedIn({}, grant(), { author: "admin-one" })).check(APPROVAL).actions).toEqual([]);
    expect((await openedIn(allowed)).check(APPROVAL).actions).toEqual([]);
  });

  it("passes on the author's click only, names the setting, and is bound to the content", async () => {
    const pull = await openedIn(allowed, grant(), { author: "admin-one" });
    await click(pull, "writer");
    await click(pull, "admin-two");
    expectWaiting(pull);
    await click(pull, "admin-one");
    expect(pull.check(APPROVAL).output.title).toBe("Approved by admin-one (allowSelfApproval)");
    await act(pull.push({ "notes.md": "more" }));
    expectPass(pull);
    await act(pull.push(grant("secrets"), { sender: "writer" }));
    expectWaiting(pull, "no longer what they approved");
  });

  it("binds a click on an old page to what that page showed", async () => {
    const pull = await openedIn(allowed, grant(), { author: "admin-one" });
    const runId = pull.check(APPROVAL).id;
    await act(pull.repo.push("main", moveBoundary()));
    await click(pull, "admin-one", { runId });
    expectWaiting(pull, "no longer what they approved");
  });

  it("lets the only admin use it on the pull request that turns it on", async () => {
    const pull = await openedIn({}, allowed, { author: "admin-one" });
    expect(pull.check(APPROVAL).actions).toEqual([]);
    await act(pull.repo.setRole("admin-two", "write"));
    await click(pull, "admin-one");
    expectPass(pull);
    await act(pull.repo.setRole("admin-two", "admin"));
    expectWaiting(pull, "`allowSelfApproval` is off");
  });
});

describe("suspendWithoutApproval", () => {
  const allowed = setting("suspendWithoutApproval: true");

  it("passes a suspension at once, even while teams cannot be read, and says why", async () => {
    stage.world.github.faults.add({ match: /^teams\// });
    const pull = await openedIn(allowed, suspend);
    expectPass(pull);
    expect(pull.check(APPROVAL).output.title).toContain("suspendWithoutApproval");
  });

  it("is still blocked by an owner's request for changes", async () => {
    const pull = await openedIn(allowed, suspend);
    await act(pull.requestChanges("admin-one"));
    expect(pull.verdict(APPROVAL)).toBe("failure");
  });

  it("is off by default", async () => {
    expectWaiting(await openedIn({}, suspend));
  });

  it("covers neither a suspension with more in it, nor resuming", async () => {
    expectWaiting(await openedIn(allowed, { [CLAIM]: (text) => suspend[CLAIM](grant()[CLAIM](text)) }));
    expectWaiting(await openedIn({ ...allowed, ...suspend }, { [CLAIM]: replacing("suspended", "active") }));
  });
});
