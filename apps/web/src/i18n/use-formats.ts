import { useLocale } from "next-intl";
import { createFormats, type Formats } from "./formats.ts";
import type { Locale } from "./locale.ts";

const FORMATS: Record<Locale, Formats> = { en: createFormats("en"), "zh-CN": createFormats("zh-CN") };

export function useFormats(): Formats {
  return FORMATS[useLocale()];
}
