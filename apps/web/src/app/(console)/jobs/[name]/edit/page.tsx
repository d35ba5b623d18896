import type { ReactNode } from "react";
import { EditJob } from "@/screens/job-form/job-form.tsx";
import { titled } from "@/shell/page-title.ts";

export const generateMetadata = titled("editJob");

export default async function Page({ params }: { params: Promise<{ name: string }> }): Promise<ReactNode> {
  return <EditJob name={decodeURIComponent((await params).name)} />;
}
