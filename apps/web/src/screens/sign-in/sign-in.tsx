"use client";

import { useTranslations } from "next-intl";
import { type ReactNode, useState } from "react";
import { useSignIn } from "@/client/account.ts";
import { Logo } from "@/shell/logo.tsx";
import { LanguageSwitch, ThemeSwitch } from "@/shell/preferences.tsx";
import { Button } from "@/ui/button.tsx";
import { Card } from "@/ui/card.tsx";
import { TextField } from "@/ui/fields.tsx";
import { Form } from "@/ui/form.tsx";
import { ErrorNotice } from "@/ui/problem-notice.tsx";

/** Only the path and the query of `next` are used, so a link cannot send the user to another site. */
function leaveForNextPage(): void {
  const { origin, search } = window.location;
  const next = new URLSearchParams(search).get("next");
  window.location.replace(origin + (next?.startsWith("/") ? next : "/"));
}

export function SignIn(): ReactNode {
  const t = useTranslations();
  const [email, setEmail] = useState("");
  const [password, setPassword] = useState("");
  const signIn = useSignIn();
  return (
    <div className="flex min-h-dvh flex-col bg-radial-[at_50%_0%] from-accent/12 to-transparent to-60%">
      <header className="flex items-center p-4 sm:px-6">
        <Logo />
        <span className="grow" />
        <LanguageSwitch />
        <ThemeSwitch />
      </header>
      <main className="m-auto flex w-full max-w-sm flex-col gap-5 px-4 pb-24">
        <div className="text-center">
          <h1 className="text-2xl font-semibold tracking-tight">{t("signIn.title")}</h1>
          <p className="mt-2 text-muted">{t("shell.tagline")}</p>
        </div>
        <Card>
          <Form onSubmit={() => signIn.mutate({ email, password }, { onSuccess: leaveForNextPage })}>
            <TextField
              label={t("signIn.email")}
              type="email"
              autoComplete="username"
              required
              value={email}
              onChange={setEmail}
            />
            <TextField
              label={t("signIn.password")}
              type="password"
              autoComplete="current-password"
              required
              value={password}
              onChange={setPassword}
            />
            <ErrorNotice error={signIn.error} />
            <Button type="submit" variant="primary" busy={signIn.isPending || signIn.isSuccess}>
              {t("pages.signIn")}
            </Button>
          </Form>
        </Card>
        <p className="text-center text-xs text-muted">{t("signIn.firstTime")}</p>
      </main>
    </div>
  );
}
