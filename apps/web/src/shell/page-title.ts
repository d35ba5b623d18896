import type { Metadata } from "next";
import type { Messages } from "next-intl";
import { getTranslations } from "next-intl/server";

export function titled(page: keyof Messages["pages"]): () => Promise<Metadata> {
  return async () => ({ title: (await getTranslations("pages"))(page) });
}
