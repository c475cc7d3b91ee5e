import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { ResponseBuffers } from "../../../src/engines/server/response-buffers.js";

const MIB = 2 ** 20;

test("a project past its bound reads on only its largest response and its small ones, and pauses no other project", () => {
  const buffers = new ResponseBuffers();
  const streams = Array.from({ length: 4 }, () => new PassThrough().resume());
  const [largest, large, small, neighbour] = streams;
  const getPaused = () => streams.filter((stream) => stream.isPaused());
  buffers.setSize("a", largest, 40 * MIB);
  buffers.setSize("a", large, 20 * MIB);
  expect(getPaused()).toHaveLength(0);

  buffers.setSize("a", large, 30 * MIB);
  buffers.setSize("a", small, 1000);
  buffers.setSize("b", neighbour, 30 * MIB);
  expect(getPaused().map((stream) => streams.indexOf(stream))).toEqual([1]);

  buffers.setSize("a", largest, 0);
  expect(getPaused()).toHaveLength(0);
});
