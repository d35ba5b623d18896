import { DriftlessError, words } from "@driftless/spec";

/** HTTP's conditional headers, as sent. */
export interface Preconditions {
  ifMatch?: string;
  ifNoneMatch?: string;
}

function matches(header: string, etag: string | undefined): boolean {
  // A proxy that compresses replies marks their tags as weak; the job that they name is the same.
  const tags = header.split(",").map((tag) => tag.trim().replace(/^W\//, ""));
  return etag !== undefined && (tags.includes("*") || tags.includes(etag));
}

/** `etag` is the saved job's, if there is one. */
export function requirePreconditions({ ifMatch, ifNoneMatch }: Preconditions, etag: string | undefined): void {
  if (ifNoneMatch !== undefined && matches(ifNoneMatch, etag)) {
    throw new DriftlessError({
      code: "job-exists",
      side: "job",
      field: "name",
      message: words("A job of this name already exists.", "已存在同名任务。"),
      hint: words("Choose another name, or edit that job.", "请换一个名称，或编辑该任务。"),
    });
  }
  if (ifMatch !== undefined && !matches(ifMatch, etag)) {
    throw new DriftlessError({
      code: "job-changed",
      side: "job",
      message: words("The job was changed or deleted after you read it.", "在你读取之后，该任务已被修改或删除。"),
      hint: words("Load it again, and make your change on what is there now.", "请重新加载，并在最新内容上修改。"),
    });
  }
}
