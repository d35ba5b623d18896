"use client";

import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { useMe } from "@/client/account.ts";
import { PageHeader } from "@/ui/page-header.tsx";
import { PasswordChange } from "./password-change.tsx";
import { Tokens } from "./tokens.tsx";

export function Settings(): ReactNode {
  const t = useTranslations();
  const email = useMe().data?.email;
  return (
    <>
      <PageHeader title={t("pages.settings")} subtitle={email && t("settings.signedInAs", { email })} />
      <Tokens />
      <PasswordChange />
    </>
  );
}
