import type { Words } from "@driftless/spec";
import { useLocale } from "next-intl";

/** Picks the user's language from words that the server sent in both. */
export function useWords(): (words: Words) => string {
  const locale = useLocale();
  return (words) => (locale === "en" ? words.en : words.zh);
}
