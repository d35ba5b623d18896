import { z } from "zod";

/** For named schemas. With `.nullable()`, the OpenAPI generator would make the named schema itself nullable. */
export function orNull<Schema extends z.ZodType>(schema: Schema): z.ZodUnion<[Schema, z.ZodNull]> {
  return z.union([schema, z.null()]);
}
