import { expect, test } from "vitest";
import { FairMutex } from "../../src/fair-mutex.js";

test("projects take turns, also after a task fails", async () => {
  const mutex = new FairMutex();
  const order = [];
  const run = (name) =>
    mutex.run(name[0], async () => {
      order.push(name);
      if (name === "a1") throw new Error(name);
    });
  await Promise.allSettled(["a1", "a2", "a3", "a4", "b1"].map(run));
  expect(order).toEqual(["a1", "a2", "b1", "a3", "a4"]);
});
