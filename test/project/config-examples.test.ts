import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { readConfig } from "../../src/config/read.ts";
import { CONFIG_SCHEMA } from "../../src/config/schema.ts";
import { RULES } from "../../src/review/rule-book.ts";

const page = (name) => readFileSync(`docs/${name}.md`, "utf8");
const isManifest = (text) => text.startsWith("apiVersion:");

it.each(["admission", "adopting", "approval", "configuration", "reviews"])(
  "has only valid configs in %s.md",
  (name) => {
    const blocks = [...page(name).matchAll(/^```yaml\n([^`]+)^```/gm)].map(([, text]) => text);
    const examples = blocks.filter((text) => !isManifest(text));
    expect(examples.length).toBeGreaterThan(0);
    expect(examples.flatMap((text) => readConfig({ path: name, text }, RULES).findings)).toEqual([]);
  },
);

it("documents every key of the config", () => {
  const keysOf = ({ properties = {}, items, "x-forms": forms = [] }) => [
    ...Object.keys(properties),
    ...[...Object.values(properties), ...forms, items ?? []].flat().flatMap(keysOf),
  ];
  const keys = keysOf(CONFIG_SCHEMA);
  expect(keys).toContain("releaseName");
  expect(keys.filter((key) => !page("configuration").includes(`\`${key}\``))).toEqual([]);
});
