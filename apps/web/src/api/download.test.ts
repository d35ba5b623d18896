import { expect, test } from "vitest";
import { download } from "./download.ts";

function source(fault?: Error) {
  const state = { released: false };
  async function* pieces(): AsyncGenerator<string> {
    try {
      yield "first";
      if (fault) throw fault;
      while (true) yield "more";
    } finally {
      state.released = true;
    }
  }
  return { state, pieces: pieces() };
}

test("a download that fails part-way breaks, rather than ends", async () => {
  const response = await download(new Request("http://localhost"), "a", "sql", source(new Error("Gone.")).pieces);
  await expect(response.text()).rejects.toThrow("Gone.");
});

test("a download lets go of its source if the body is cancelled, or is never to be sent", async () => {
  const [read, head] = [source(), source()];
  await (await download(new Request("http://localhost"), "a", "sql", read.pieces)).body?.cancel();
  await download(new Request("http://localhost", { method: "HEAD" }), "a", "sql", head.pieces);
  expect([read.state, head.state]).toEqual([{ released: true }, { released: true }]);
});
