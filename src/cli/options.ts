import { Option } from "commander";

function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export const REPO = ["--repo <dir>", "the repository (default: the one around the current folder)"] as const;
export const REF = ["--ref <ref>", "the commit to read (default: the working tree, untracked files included)"] as const;
export const FUNCTION = [
  "--function <name=address>",
  "run a function's steps over gRPC at this address; may be repeated",
  repeated,
] as const;

export function formatOption(...choices: string[]): Option {
  return new Option("--format <format>", "the output's form").choices(choices).default("text");
}

export function noCacheOption(): Option {
  return new Option("--no-cache", "neither read nor write the cache").env("GATEHOUSE_NO_CACHE");
}
