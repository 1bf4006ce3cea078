import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { ALLOWED_MEMBERS } from "../../src/crossplane/functions/kcl/allow-list.ts";
import { KCL_VERSION } from "../../src/crossplane/functions/kcl/runtime.ts";
import { ConfinedKcl, KCL_PACKAGE } from "../../src/external/kcl-runtime.ts";
import { faultOf, hasKcl, patientKcl, programOf, runKcl } from "./kcl-support.ts";

const folder = mkdtempSync(join(tmpdir(), "kcl-test-"));
const secret = join(folder, "secret.txt");
const written = join(folder, "written.json");
writeFileSync(secret, "the test's own secret");
const kcl = patientKcl();
afterAll(() => {
  kcl.close();
  rmSync(folder, { recursive: true });
});

const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
const eventually = (assertion) => vi.waitFor(assertion, { timeout: 100_000 });
/** It would take days on any machine, and its memory does not grow. */
const SLOW = "_r = range(99999)\nx = all a in _r { all b in _r { all c in _r { c >= 0 } } }";

describe.runIf(hasKcl)("the allow-list", () => {
  const dump = `({a = 1}, "${written}")`;
  test.each([
    ["reading a file", `import file\nx = file.read("${secret}")`, "`import file`", 1],
    ["reading a variable", 'import file as f\nx = f.read_env("HOME")', "`import file`", 1],
    ["a relative import of file", `x = 1\nimport .file\ny = file.read("${secret}")`, "`import .file`", 2],
    ["an import in a block", `if True:\n    import file\n    x = file.read("${secret}")`, "`import file`", 2],
    ["writing JSON", `import json\njson.dump_to_file${dump}`, "`dump_to_file`", 2],
    ["an alias of the function", `import json\n_f = json.dump_to_file\n_f${dump}`, "`dump_to_file`", 2],
    ["an alias of the module", `import yaml as j\nj.dump_all_to_file([{}], "${written}")`, "`dump_all_to_file`", 2],
    ["an escaped name", `import json\njson.$dump_to_file${dump}`, "`dump_to_file`", 2],
    ["an interpolation", `import json\nx = "\${json.dump_to_file([1], '${written}')}"`, "`dump_to_file`", 2],
    ["a default", `import crypto\nschema A:\n    a = crypto.filesha256("${secret}")\nx = A {}`, "`filesha256`", 3],
    ["a key", `import crypto\nx = {crypto.filesha512("${secret}"): 1 for a in [1]}`, "`filesha512`", 2],
    ["a name look-up", 'import net\nx = net.fqdn("localhost")', "`net.fqdn`", 2],
    ["a name look-up by two imports of one alias", "import json as n\nimport net as n\nx = n.fqdn", "fqdn`", 3],
    ["a module as a value", "import net\nx = [net][0].fqdn", "names the module `net`", 2],
    ["a member that is not listed", "import math\nx = math.later(1)", "`math.later`", 2],
  ])("refuses %s", async (_, source, named, line) => {
    const fault = await faultOf(runKcl(kcl, source));
    expect(fault).toMatchObject({ type: "forbidden", position: { path: "__main__/prog.k", line } });
    expect(fault.message).toContain(named);
    expect(existsSync(written)).toBe(false);
  });

  test.each([
    ["a file beside the source", "import util\nx = util.x", "__main__/util.k"],
    ["a folder", "import lib\nx = lib.x", "__main__/lib/a.k"],
    ["a dependency", "import dep.deep\nx = deep.x", "dep/deep/a.k"],
  ])("covers %s", async (_, source, path) => {
    const fault = await faultOf(runKcl(kcl, source, { [path]: `import file\nx = file.read("${secret}")` }));
    expect(fault).toMatchObject({ type: "forbidden", position: { path, line: 1 } });
  });

  test("does not take a file of the program's for the standard module of its name", async () => {
    const fault = await faultOf(runKcl(kcl, `import file\nx = file.read("${secret}")`, { "__main__/file.k": "a = 1" }));
    expect(fault.type).toBe("forbidden");
  });

  test.each([
    ["a plugin", "import kcl_plugin.hello\nx = 1", {}],
    ["another file's import", "import lib\nx = lib.net.fqdn", { "__main__/lib.k": "import net\na = 1" }],
    [
      "a sibling's import",
      "import lib\nx = lib.x",
      { "__main__/lib/a.k": "import net", "__main__/lib/b.k": "x = net.fqdn" },
    ],
    ["a folder above the program", "import ....empty\nx = 1", {}],
  ])("finds no way through %s", async (_, source, others) => {
    const fault = await faultOf(runKcl(kcl, source, others));
    expect(fault.type === "none" ? Object.keys(fault.output) : []).toEqual([]);
  });

  test.each(["__main__/../../a.k", "__main__/kcl.mod", "__main__/*.k", "a-b/x.k", "gatehouse_placeholders/x.k"])(
    "refuses to write %s",
    async (path) => {
      expect((await faultOf(runKcl(kcl, "x = 1", { [path]: "" }))).type).toBe("forbidden");
    },
  );

  test("holds an entry file to the imports of the others, which KCL shares", async () => {
    const entries = (source, other) =>
      programOf(source, { "__main__/z.k": other }, ["__main__/prog.k", "__main__/z.k"]);
    const fault = await faultOf(kcl.check(entries("import net", "x = net.fqdn")));
    expect(fault).toMatchObject({ type: "forbidden", position: { path: "__main__/z.k" } });
    const checked = await kcl.check(entries("import crypto", "x = crypto.uuid()"));
    expect(await checked.run({ arguments: [] })).toContain("00000001-0000");
  });

  test("refuses an import that no placeholder could be put into", async () => {
    expect((await faultOf(runKcl(kcl, "import . crypto\nx = crypto.uuid()"))).type).toBe("forbidden");
  });

  test("refuses a path that is too deep to remove", async () => {
    expect((await faultOf(runKcl(kcl, "x = 1", { [`dep/${"a/".repeat(40)}x.k`]: "" }))).type).toBe("forbidden");
  });

  test("refuses an expression that is too deep to follow", async () => {
    const fault = await faultOf(runKcl(kcl, `x = option("params")${"?.a".repeat(1200)}`));
    expect(fault).toMatchObject({ type: "compile", message: expect.stringContaining("too deeply") });
  });

  test("checks many imports with many uses", async () => {
    const source = `${"import json\n".repeat(4000)}x = [${"json.encode,".repeat(4000)}]`;
    expect((await kcl.check(programOf(source))).reads.placeholders).toEqual([]);
  });

  test("passes over a file that nothing imports, and fields that share a module's name", async () => {
    const source = 'import json\nimport net\n_a = {fqdn = "a"}\nx = {json = json.encode(_a?.json), net = _a.fqdn}';
    expect(await runKcl(kcl, source, { "dep/a.k": "import file" })).toEqual({ x: { json: "null", net: "a" } });
  });

  test("names only members that the runtime has", async () => {
    const lines = [...ALLOWED_MEMBERS].flatMap(([module, members]) => [
      `import ${module}`,
      ...members.filter((name) => name !== "NumberMultiplier").map((name) => `_${module}_${name} = ${module}.${name}`),
    ]);
    expect(await runKcl(kcl, lines.join("\n"))).toEqual({});
  });

  test("was written for the release that is installed", () => {
    expect(createRequire(import.meta.url)(KCL_PACKAGE).getVersion().version).toBe(KCL_VERSION);
  });
});

describe.runIf(hasKcl)("the process", () => {
  test.each([
    ["endless recursion", "f = lambda n { f(n + 1) }\nx = f(0)", "overflowed the stack"],
    ["a runaway list", "x = [0] * 2000000000", "512 MB of memory"],
    ["output that Node has no room to pass on", `x = '"' * 45000000`, "512 MB of memory"],
    ["a flood of output", 'x = "a" * 20000000', "16 MB"],
    ["a fault in the parser", `a = 1\nx = "é😀\${a} \${a}"`, "Join such a string with `+`"],
  ])("ends %s, and serves its neighbours", async (_, source, cause) => {
    const [fault, ...others] = await Promise.all([source, "x = 1", "x = 2"].map((one) => faultOf(runKcl(kcl, one))));
    expect(fault).toMatchObject({ type: "crash", message: expect.stringContaining(cause) });
    expect(others.map(({ output }) => output)).toEqual([{ x: 1 }, { x: 2 }]);
  });

  test("fails only the calls that crash, among many that were sent ahead", async () => {
    const { run } = await kcl.check(
      programOf('_f = lambda n { _f(n) }\nx = option("n") if option("n") % 20 else _f(0)'),
    );
    const numbers = Array.from({ length: 70 }, (_, index) => index + 1);
    const results = await Promise.all(numbers.map((n) => faultOf(run({ arguments: [{ name: "n", value: `${n}` }] }))));
    expect(results.map(({ type, output }) => output ?? type)).toEqual(
      numbers.map((n) => (n % 20 ? `{"x": ${n}}` : "crash")),
    );
  });

  test("does not blame a program for what an earlier one leaked", async () => {
    const own = patientKcl();
    const leak =
      '_f = lambda d {\n    d.s = "a" * 10000000\n    d.me = d\n    1\n}\nx = len([_f({}) for i in range(12)])';
    for (let run = 0; run < 6; run++) expect(await runKcl(own, `${leak} + ${run}`)).toEqual({ x: 12 + run });
    own.close();
  });

  test("takes any character in an argument", async () => {
    const options = { arguments: [{ name: "a", value: '"\u2028\u2029"' }] };
    expect(await runKcl(kcl, 'x = option("a")', {}, options)).toEqual({ x: "\u2028\u2029" });
  });

  test("has a deadline", async () => {
    const own = new ConfinedKcl({ deadlineSeconds: 1 });
    const fault = await faultOf(runKcl(own, SLOW));
    own.close();
    expect(fault).toMatchObject({ type: "crash", message: "It ran past its limit of 1 seconds." });
  });

  test("has no environment, is one of two, and is replaced in time", async () => {
    kcl.close();
    await eventually(() => expect(childrenOf(process.pid)).toEqual([]));
    await Promise.all(Array.from({ length: 8 }, (_, index) => runKcl(kcl, `w = ${index}`)));
    const first = childrenOf(process.pid).filter((pid) => readFileSync(`/proc/${pid}/cmdline`).includes("--jitless"));
    expect(first.map((pid) => readFileSync(`/proc/${pid}/environ`, "utf8"))).toEqual(["", ""]);
    await Promise.all(Array.from({ length: 80 }, (_, index) => runKcl(kcl, `y = ${index}`)));
    await eventually(() => expect(first.filter((pid) => existsSync(`/proc/${pid}`))).not.toEqual(first));
  });
});

describe.runIf(hasKcl)("the processes and their folders", () => {
  const script = resolve(`.cache/kcl-owner-${process.pid}.cjs`);
  const contents = `
    import { readdirSync } from "node:fs";
    import { isMainThread, parentPort, Worker } from "node:worker_threads";
    import { patientKcl, programOf, runKcl } from "./test/external/kcl-support.ts";
    const [, , mode] = process.argv;
    const folders = () => readdirSync(process.env.TMPDIR).length;
    async function work(report) {
      const kcl = patientKcl();
      const output = await runKcl(kcl, "x = 7");
      if (mode === "busy") (await kcl.check(programOf(${JSON.stringify(SLOW)}))).run({ arguments: [] });
      if (mode === "waiting") process.stdin.resume();
      report(output.x + " " + folders());
    }
    if (!isMainThread) work((line) => parentPort.postMessage(line));
    else if (mode !== "worker") work(console.log);
    else {
      const worker = new Worker(__filename).on("message", async (line) => {
        console.log(line);
        await worker.terminate();
        const wait = setInterval(() => folders() || clearInterval(wait), 10);
      });
    }`;
  beforeAll(() => {
    const flags = ["--bundle", "--platform=node", "--define:import.meta.url=__filename", `--outfile=${script}`];
    execFileSync("node_modules/.bin/esbuild", [...flags, "--log-level=error"], { input: contents });
    return () => rmSync(script);
  });

  test.each([
    ["the command, nor keep it alive", "command", undefined],
    ["a worker thread, nor keep it alive", "worker", undefined],
    ["Ctrl-C", "waiting", (pid) => process.kill(-pid, "SIGINT")],
    ["Ctrl-C during a call", "busy", (pid) => process.kill(-pid, "SIGINT")],
    ["a command that is killed", "waiting", (pid) => process.kill(pid, "SIGKILL")],
  ])("do not outlive %s", async (_, mode, end) => {
    const temporary = mkdtempSync(join(folder, "tmp-"));
    const owner = spawn(process.execPath, [script, mode], { env: { TMPDIR: temporary }, detached: true });
    onTestFinished(() => void owner.kill("SIGKILL"));
    const exit = once(owner, "exit");
    expect(String(await once(owner.stdout, "data"))).toBe("7 2\n");
    end?.(owner.pid);
    expect((await exit)[0]).toBe(end ? null : 0);
    // A folder is removed only once its process has ended.
    await eventually(() => expect(readdirSync(temporary)).toEqual([]));
  });
});

test("says that the runtime is absent", async () => {
  const fault = await faultOf(runKcl(new ConfinedKcl({ addon: "@kcl-lang/not-installed" }), "x = 1"));
  expect(fault).toMatchObject({ type: "no-runtime", message: expect.stringContaining(KCL_PACKAGE) });
});

test.runIf(hasKcl)("says that the runtime does not load", async () => {
  const addon = join(folder, "broken.node");
  writeFileSync(addon, "not a library");
  const broken = patientKcl({ addon });
  expect(await faultOf(runKcl(broken, "x = 1"))).toMatchObject({ type: "no-runtime" });
  broken.close();
});
