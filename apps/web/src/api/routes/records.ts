import type { Control } from "@driftless/control";
import {
  API_LIMITS,
  dirtyGroupQuerySchema,
  dirtyGroupSchema,
  dirtyQuerySchema,
  dirtyRowResourceSchema,
  logLineSchema,
  logQuerySchema,
  pageOf,
  throughputSampleSchema,
} from "@driftless/spec";
import { type Api, idParameter, itemsOf, PROBLEMS, reply } from "../describe.ts";

export function recordRoutes(api: Api, { records }: Control): void {
  api.openapi(
    {
      method: "get",
      path: "/runs/{id}/logs",
      operationId: "listLogLines",
      summary: "Read a run's log",
      request: { params: idParameter, query: logQuerySchema },
      responses: { 200: reply(pageOf(logLineSchema), "Oldest first"), ...PROBLEMS },
    },
    async (c) => c.json(await records.logs(c.req.valid("param").id, c.req.valid("query")), 200),
  );

  api.openapi(
    {
      method: "get",
      path: "/runs/{id}/throughput",
      operationId: "getThroughput",
      summary: "Read a run's speed over time",
      request: { params: idParameter },
      responses: {
        200: reply(itemsOf(throughputSampleSchema), `The whole run in at most ${API_LIMITS.throughputSamples} samples`),
        ...PROBLEMS,
      },
    },
    async (c) => c.json({ items: await records.throughput(c.req.valid("param").id) }, 200),
  );

  api.openapi(
    {
      method: "get",
      path: "/runs/{id}/dirty-rows",
      operationId: "listDirtyRows",
      summary: "List the rows that the target could not take",
      description: "For a CDC run, those of all the job's CDC runs.",
      request: { params: idParameter, query: dirtyQuerySchema },
      responses: { 200: reply(pageOf(dirtyRowResourceSchema), "In the order found"), ...PROBLEMS },
    },
    async (c) => c.json(await records.dirtyRows(c.req.valid("param").id, c.req.valid("query")), 200),
  );

  api.openapi(
    {
      method: "get",
      path: "/runs/{id}/dirty-groups",
      operationId: "listDirtyGroups",
      summary: "Count dirty rows by table, column and reason",
      request: { params: idParameter, query: dirtyGroupQuerySchema },
      responses: { 200: reply(itemsOf(dirtyGroupSchema), "Largest first"), ...PROBLEMS },
    },
    async (c) => c.json({ items: await records.dirtyGroups(c.req.valid("param").id, c.req.valid("query")) }, 200),
  );
}
