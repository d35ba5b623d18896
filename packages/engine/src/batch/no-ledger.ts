import type { Ledger } from "../contracts/ledger.ts";

/** Stands in where the account may not keep our tables. It remembers nothing, so such a run cannot resume. */
export const NO_LEDGER: Ledger = {
  check: async () => undefined,
  peek: async () => null,
  claim: async (job) => ({ claim: { job, epoch: 0 }, record: null }),
  join: async () => {},
  save: async () => {},
  chunks: async () => [],
  addChunk: async (_claim, _key, range) => range,
  holdChunk: async () => null,
  finishChunk: async () => {},
  forgetChunks: async () => {},
};
