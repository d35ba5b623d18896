import type { ReactNode } from "react";
import { VerificationPage } from "@/screens/verification/verification-page.tsx";
import { titled } from "@/shell/page-title.ts";

export const generateMetadata = titled("verification");

export default async function Page({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  return <VerificationPage id={(await params).id} />;
}
