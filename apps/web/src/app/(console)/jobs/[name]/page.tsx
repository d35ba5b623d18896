import type { ReactNode } from "react";
import { JobPage } from "@/screens/jobs/job-page.tsx";
import { titled } from "@/shell/page-title.ts";

export const generateMetadata = titled("job");

export default async function Page({ params }: { params: Promise<{ name: string }> }): Promise<ReactNode> {
  return <JobPage name={decodeURIComponent((await params).name)} />;
}
