import { Languages, SunMoon } from "lucide-react";
import { useRouter } from "next/navigation";
import { useLocale, useTranslations } from "next-intl";
import { useTheme } from "next-themes";
import type { ReactNode } from "react";
import { LOCALE_COOKIE, type Locale } from "@/i18n/locale.ts";
import { Button } from "@/ui/button.tsx";

const THEMES = ["system", "light", "dark"] as const;
const YEAR_SECONDS = 365 * 24 * 3600;

export function LanguageSwitch(): ReactNode {
  const router = useRouter();
  const other: Locale = useLocale() === "en" ? "zh-CN" : "en";

  function switchLanguage(): void {
    // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is missing over plain HTTP
    document.cookie = `${LOCALE_COOKIE}=${other}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
    router.refresh();
  }

  return (
    <Button variant="quiet" icon={Languages} lang={other} onClick={switchLanguage}>
      {other === "en" ? "English" : "中文"}
    </Button>
  );
}

/** A native menu, laid unseen over its icon. */
export function ThemeSwitch(): ReactNode {
  const t = useTranslations("shell");
  const { theme, setTheme } = useTheme();
  return (
    <span className="relative grid size-9 place-items-center rounded-lg text-muted outline-accent hover:bg-sunken has-focus-visible:outline-2">
      <SunMoon />
      <select
        aria-label={t("theme")}
        title={t("theme")}
        className="absolute inset-0 cursor-pointer bg-surface text-ink opacity-0"
        value={theme ?? "system"}
        onChange={(event) => setTheme(event.target.value)}
      >
        {THEMES.map((name) => (
          <option key={name} value={name}>
            {t(`themes.${name}`)}
          </option>
        ))}
      </select>
    </span>
  );
}
