import type { ReactNode } from "react";
import { DirtyRowsPage } from "@/screens/dirty-rows/dirty-rows-page.tsx";
import { titled } from "@/shell/page-title.ts";

export const generateMetadata = titled("dirtyRows");

export default async function Page({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  return <DirtyRowsPage id={(await params).id} />;
}
