import { useTranslations } from "next-intl";
import { type ReactNode, useState } from "react";
import { useChangePassword } from "@/client/account.ts";
import { Button } from "@/ui/button.tsx";
import { Card } from "@/ui/card.tsx";
import { TextField } from "@/ui/fields.tsx";
import { Form } from "@/ui/form.tsx";
import { Notice } from "@/ui/notice.tsx";
import { ErrorNotice } from "@/ui/problem-notice.tsx";

const BLANK = { currentPassword: "", newPassword: "", repeated: "" };

export function PasswordChange(): ReactNode {
  const t = useTranslations("password");
  const [fields, setFields] = useState(BLANK);
  const change = useChangePassword();
  const { repeated, ...passwords } = fields;
  return (
    <Card title={t("title")} help={t("help")}>
      <Form onSubmit={() => change.mutate(passwords, { onSuccess: () => setFields(BLANK) })}>
        <div className="grid gap-4 sm:grid-cols-3">
          {(["currentPassword", "newPassword", "repeated"] as const).map((name) => (
            <TextField
              key={name}
              label={t(name)}
              type="password"
              autoComplete={name === "currentPassword" ? "current-password" : "new-password"}
              required
              error={name === "repeated" && repeated && repeated !== fields.newPassword ? t("differ") : undefined}
              value={fields[name]}
              onChange={(value) => setFields({ ...fields, [name]: value })}
            />
          ))}
        </div>
        <ErrorNotice error={change.error} />
        {change.isSuccess && <Notice tone="good" title={t("changed")} />}
        <Button type="submit" className="self-start" busy={change.isPending}>
          {t("change")}
        </Button>
      </Form>
    </Card>
  );
}
