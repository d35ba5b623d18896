import type { DirtyValue } from "@driftless/spec";
import { useTranslations } from "next-intl";
import { type ReactNode, useState } from "react";
import { useFormats } from "@/i18n/use-formats.ts";
import { valuePieces } from "./value-pieces.ts";

const SHORT_LENGTH = 120;

/** Boxed, so that it cannot be taken for the same letters in the data. */
function Token({ children }: { children: string }): ReactNode {
  return (
    <span className="mx-px inline-block rounded-sm border border-dashed border-edge bg-sunken px-1 text-xs text-muted">
      {children}
    </span>
  );
}

export function VisibleText({ text }: { text: string }): ReactNode {
  return valuePieces(text).map((piece) => (piece.escape ? <Token key={piece.at}>{piece.text}</Token> : piece.text));
}

export function CellValue({ value, hex, cutFrom }: Omit<DirtyValue, "column">): ReactNode {
  const t = useTranslations("value");
  const formats = useFormats();
  const [whole, setWhole] = useState(false);
  if (value === null) return <Token>NULL</Token>;
  if (value === "") return <Token>{t("empty")}</Token>;
  const characters = Array.from(value);
  const long = characters.length > SHORT_LENGTH;
  const shortened = long && !whole;
  return (
    <span className="verbatim">
      {hex && <Token>{t("hex")}</Token>}
      <VisibleText text={shortened ? `${characters.slice(0, SHORT_LENGTH).join("")}…` : value} />
      {cutFrom !== undefined && <Token>{t("cut", { size: formats.bytes(cutFrom) })}</Token>}
      {long && (
        <button type="button" className="link ml-2 font-sans text-xs" onClick={() => setWhole(!whole)}>
          {t(whole ? "less" : "more")}
        </button>
      )}
    </span>
  );
}
