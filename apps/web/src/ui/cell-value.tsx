import type { ShownValue } from "@driftless/spec";
import { useTranslations } from "next-intl";
import { Fragment, type ReactNode, useState } from "react";
import { useFormats } from "@/i18n/use-formats.ts";
import { differingSpan, type Span, valuePieces } from "./value-pieces.ts";

const SHORT_LENGTH = 120;
const BEFORE_DIFFERENCE = 30;

/** Boxed, so that it cannot be taken for the same letters in the data. */
function Token({ children }: { children: string }): ReactNode {
  return (
    <span className="mx-px inline-block rounded-sm border border-dashed border-edge bg-sunken px-1 text-xs text-muted">
      {children}
    </span>
  );
}

function Mark({ children }: { children: ReactNode }): ReactNode {
  return <mark className="rounded-xs border-b-2 border-bad bg-bad/15 py-0.5 font-bold text-ink">{children}</mark>;
}

export function VisibleText({ text, marked: [from, to] = [0, 0] }: { text: string; marked?: Span }): ReactNode {
  return valuePieces(text).map((piece) => {
    const [start, end] = [Math.max(from - piece.at, 0), Math.max(to - piece.at, 0)];
    if (piece.escape) {
      const token = <Token key={piece.at}>{piece.text}</Token>;
      return start === 0 && end > 0 ? <Mark key={piece.at}>{token}</Mark> : token;
    }
    const differing = piece.text.slice(start, end);
    if (!differing) return piece.text;
    return (
      <Fragment key={piece.at}>
        {piece.text.slice(0, start)}
        <Mark>{differing}</Mark>
        {piece.text.slice(end)}
      </Fragment>
    );
  });
}

interface CellValueProps extends ShownValue {
  /** The other side's value. What differs from it is marked, and a long value is shown from there. */
  against?: string | null;
}

export function CellValue({ value, hex, cutFrom, offset, against }: CellValueProps): ReactNode {
  const t = useTranslations("value");
  const formats = useFormats();
  const [whole, setWhole] = useState(false);
  if (value === null) return <Token>NULL</Token>;
  if (value === "" && !offset) return <Token>{t("empty")}</Token>;
  const [from, to] = against ? differingSpan(value, against) : [0, 0];
  const characters = Array.from(value);
  const long = characters.length > SHORT_LENGTH;
  const shortened = long && !whole;
  const first = shortened ? Math.max(Array.from(value.slice(0, from)).length - BEFORE_DIFFERENCE, 0) : 0;
  const last = shortened ? first + SHORT_LENGTH : characters.length;
  const lead = first > 0 || offset ? "…" : "";
  const shift = lead.length - characters.slice(0, first).join("").length;
  const text = `${lead}${characters.slice(first, last).join("")}${last < characters.length ? "…" : ""}`;
  const lookAlike = against && against !== value && against.normalize() === value.normalize();
  return (
    <span className="verbatim">
      {hex && <Token>{t("hex")}</Token>}
      <VisibleText text={text} marked={[from + shift, to + shift]} />
      {lookAlike && <Token>{t(value === value.normalize() ? "composed" : "decomposed")}</Token>}
      {cutFrom !== undefined && <Token>{t("cut", { size: formats.bytes(cutFrom) })}</Token>}
      {long && (
        <button type="button" className="link ml-2 font-sans text-xs" onClick={() => setWhole(!whole)}>
          {t(whole ? "less" : "more")}
        </button>
      )}
    </span>
  );
}
