import { actorOf, type Control } from "@driftless/control";
import {
  historyQuerySchema,
  historySampleSchema,
  jobResourceSchema,
  pageOf,
  requestResourceSchema,
  streamRequestSchema,
  timelineEntrySchema,
  timelineQuerySchema,
} from "@driftless/spec";
import { z } from "zod";
import { type Api, body, itemsOf, nameParameter, PROBLEMS, reply } from "../describe.ts";
import { readJson } from "../input.ts";

const SWITCHES = {
  pause: "Pause a CDC job. It keeps its position",
  resume: "Resume a paused CDC job from its position, with the job's current version",
} as const;

export function streamRoutes(api: Api, { jobs, streams }: Control): void {
  for (const action of ["pause", "resume"] as const) {
    api.openapi(
      {
        method: "post",
        path: `/jobs/{name}/${action}`,
        operationId: `${action}Job`,
        summary: SWITCHES[action],
        request: { params: nameParameter },
        responses: { 202: reply(jobResourceSchema, "The job. Its run follows within seconds"), ...PROBLEMS },
      },
      async (c) => {
        const { name } = c.req.valid("param");
        await streams[action](name, actorOf(c.var.caller));
        return c.json((await jobs.get(name)).job, 202);
      },
    );
  }

  api.openapi(
    {
      method: "post",
      path: "/jobs/{name}/requests",
      operationId: "requestOfStream",
      summary: "Ask a CDC job to copy again, to suspend a table, or to make the schema change that waits",
      description:
        "A job that stopped to wait for this request starts again. Any other stopped job takes it when it starts.",
      request: { params: nameParameter, body: body(z.strictObject(streamRequestSchema.shape)) },
      responses: { 202: reply(requestResourceSchema, "Accepted"), ...PROBLEMS },
    },
    async (c) => {
      const request = await readJson(c.req.raw, streamRequestSchema);
      return c.json(await streams.request(c.req.valid("param").name, request, actorOf(c.var.caller)), 202);
    },
  );

  api.openapi(
    {
      method: "get",
      path: "/jobs/{name}/timeline",
      operationId: "listTimeline",
      summary: "Read what has happened to a CDC job: schema changes, copies, edits, restarts and people's actions",
      request: { params: nameParameter, query: timelineQuerySchema },
      responses: { 200: reply(pageOf(timelineEntrySchema), "Newest first"), ...PROBLEMS },
    },
    async (c) => c.json(await streams.timeline(c.req.valid("param").name, c.req.valid("query")), 200),
  );

  api.openapi(
    {
      method: "get",
      path: "/jobs/{name}/history",
      operationId: "getHistory",
      summary: "Read a CDC job's lag and rate of changes over time",
      request: { params: nameParameter, query: historyQuerySchema },
      responses: { 200: reply(itemsOf(historySampleSchema), "Every step of the range, oldest first"), ...PROBLEMS },
    },
    async (c) => c.json({ items: await streams.history(c.req.valid("param").name, c.req.valid("query").range) }, 200),
  );
}
