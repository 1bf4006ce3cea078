import type { Review } from "../review/review.ts";
import { type Annotation, annotationsOf } from "./annotations.ts";
import { CHECK_TEXT_BYTES, checkTitle, fitSections } from "./budget.ts";
import { type ReportOptions, sectionsOf } from "./markdown.ts";
import { codeSpan } from "./markdown-text.ts";
import { titleOf } from "./title.ts";
import { count } from "./words.ts";

export interface CheckOutput {
  title: string;
  summary: string;
  /** Empty when there are no diffs. */
  text: string;
  annotations: Annotation[];
}

/** Each fifty cost a request, and the check completes only after the last. */
export const MAX_ANNOTATIONS = 200;

/** What `gatehouse/claims` shows. The diffs have a field of their own, so they can crowd nothing out. */
export function claimsCheckOutput(review: Review, options: ReportOptions): CheckOutput {
  const { overview, diffs } = sectionsOf(review, options, CHECK_TEXT_BYTES);
  const annotations = annotationsOf(review.findings);
  const surplus = annotations.length - MAX_ANNOTATIONS;
  if (surplus > 0) {
    const note = `*Not annotated: ${count(surplus, "finding")}.* ${codeSpan(options.command)} *shows everything.*`;
    overview.push({ blocks: [note], leftOut: () => note });
  }
  return {
    title: checkTitle(titleOf(review)),
    summary: fitSections(overview, CHECK_TEXT_BYTES) || "Only generated files change.",
    text: fitSections(diffs, CHECK_TEXT_BYTES),
    annotations: annotations.slice(0, MAX_ANNOTATIONS),
  };
}
