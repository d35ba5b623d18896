import type { ReactNode } from "react";
import { RunPage } from "@/screens/run/run-page.tsx";
import { titled } from "@/shell/page-title.ts";

export const generateMetadata = titled("run");

export default async function Page({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  return <RunPage id={(await params).id} />;
}
