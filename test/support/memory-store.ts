import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { printDelta } from "../../src/diff/print.ts";
import { decodeFile } from "../../src/manifest/decode.ts";
import { Workspace } from "../../src/runner/workspace.ts";

/** Every file below a folder of templates/, by path. */
export function templateFiles(folder) {
  const root = fileURLToPath(new URL(`../../templates/${folder}`, import.meta.url));
  const paths = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [relative(root, path), readFileSync(path, "utf8")]));
}

export function starterFiles() {
  return templateFiles("starter");
}

/** An edit is new content, null to delete, `{ symlink }`, `{ submodule }`, or a function of the old text. */
export function applyEdits(files, edits) {
  const result = { ...files };
  for (const [path, edit] of Object.entries(edits)) {
    const content = typeof edit === "function" ? edit(files[path]) : edit;
    if (typeof edit === "function" && content === files[path]) throw new Error(`The edit to ${path} changes nothing.`);
    if (content === null) delete result[path];
    else result[path] = content;
  }
  return result;
}

/** Git's object store without git, for testing the core quickly. A head is taken as already merged. */
export class MemoryStore {
  #trees = [];
  #blobs = new Map();

  add(files) {
    const entries = Object.entries(files).map(([path, content]) => {
      const bytes = Buffer.from(content.symlink ?? content.submodule ?? content);
      const id = createHash("sha1").update(bytes).digest("hex");
      this.#blobs.set(id, bytes);
      return [path, { path, id, mode: content.symlink ? "120000" : content.submodule ? "160000" : "100644" }];
    });
    return String(this.#trees.push(new Map(entries)) - 1);
  }

  async list(id) {
    return [...this.#trees[id].values()].map((entry) => ({ ...entry }));
  }

  async changes(from, to) {
    const [before, after] = [this.#trees[from], this.#trees[to]];
    const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
      (path) => before.get(path)?.id !== after.get(path)?.id || before.get(path)?.mode !== after.get(path)?.mode,
    );
    return new Map(changed.map((path) => [path, after.get(path) && { ...after.get(path) }]));
  }

  async merge(_base, head) {
    return { tree: head };
  }

  async load(...lists) {
    this.#fill(lists.flat().filter(({ size }) => size === undefined));
  }

  reload(entries) {
    this.#fill(entries);
  }

  #fill(entries) {
    for (const entry of entries) {
      const bytes = this.#blobs.get(entry.id);
      entry.content = decodeFile(entry.path, bytes);
      entry.size = bytes.length;
    }
  }
}

export async function reviewChange(baseFiles, edits, options = {}) {
  const store = new MemoryStore();
  const outcome = await new Workspace(store).review(
    store.add(baseFiles),
    store.add(applyEdits(baseFiles, edits)),
    options,
  );
  if (outcome.type !== "reviewed") throw new Error(`No review: ${outcome.type}`);
  return withPrintedDiffs(outcome.review);
}

/** The Review with a printed `diff` beside each delta. */
function withPrintedDiffs(review) {
  const printed = (change) => ({ ...change, diff: printDelta(change.delta) });
  return {
    ...review,
    claims: review.claims.map((claim) => ({ ...printed(claim), resources: claim.resources.map(printed) })),
    generated: review.generated.map(printed),
  };
}

export function planFor(files) {
  const store = new MemoryStore();
  return new Workspace(store).plan(store.add(files));
}

/** The files as they are once sync has run. */
export async function withGenerated(files) {
  const { write, remove } = await planFor(files);
  return applyEdits(
    files,
    Object.fromEntries([...write.map(({ path, text }) => [path, text]), ...remove.map((path) => [path, null])]),
  );
}
