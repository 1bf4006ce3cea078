import { expect, it } from "vitest";
import { reviewChange } from "../support/memory-store.ts";
import { CASES, EXCEPTIONS, platformOf, reviewed } from "./exceptions.ts";
import { DENIED, one, verdicts } from "./support.ts";

it.each(CASES)("a ValidatingPolicy's exception $name", async (given) => {
  expect(await reviewed(given)).toEqual(given.expected);
});

it("an exception does not serve the change that adds it, and needs approval", async () => {
  const [exempting] = CASES;
  const review = await reviewChange(platformOf(exempting, {}), { ...one, [EXCEPTIONS]: exempting.exceptions });
  expect([verdicts(review), review.guarded]).toEqual([DENIED, [EXCEPTIONS]]);
});
