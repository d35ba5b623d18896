import { DEFAULTS, type Job, type TablePreview, type WriteMode } from "@driftless/spec";
import { ListPlus, Merge, Plus, RefreshCw } from "lucide-react";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { useWords } from "@/i18n/use-words.ts";
import { endpointLabel } from "@/screens/jobs/job-labels.tsx";
import { Badge, type BadgeLook } from "@/ui/badge.tsx";
import { Card } from "@/ui/card.tsx";
import { Shortened } from "@/ui/more.tsx";
import { Notice } from "@/ui/notice.tsx";
import { Renamed } from "@/ui/renamed.tsx";

type Effect = WriteMode | "create" | "sync";

const LOOKS: Record<Effect, BadgeLook> = {
  create: { tone: "active", icon: Plus },
  append: { tone: "neutral", icon: ListPlus },
  upsert: { tone: "neutral", icon: Merge },
  sync: { tone: "neutral", icon: RefreshCw },
  overwrite: { tone: "caution" },
};

function effectOnExisting({ kind, write = DEFAULTS.write, cdc = {} }: Job): Effect {
  if (kind === "batch") return write;
  return cdc.existingRows === "replace" && (cdc.start ?? "snapshot") === "snapshot" ? "overwrite" : "sync";
}

/** What a run will do to the target, tables that are already there first. */
export function Effects({ job, tables }: { job: Job; tables: TablePreview[] }): ReactNode {
  const t = useTranslations("effects");
  const say = useWords();
  const write = effectOnExisting(job);
  const targets = (creates: boolean): number =>
    new Set(tables.filter((it) => it.creates === creates).map(({ to }) => to)).size;
  const [created, existing] = [targets(true), targets(false)];
  const summary = t("summary", { target: endpointLabel(job.target), created, existing });
  return (
    <Card flush title={t("title")} help={summary}>
      {write === "overwrite" && existing > 0 && (
        <div className="border-b p-4">
          <Notice
            tone="caution"
            title={t(job.kind === "cdc" ? "replaceWarning" : "overwriteWarning", { count: existing })}
          />
        </div>
      )}
      <Shortened items={tables.toSorted((one, other) => Number(one.creates) - Number(other.creates))}>
        {(shown) => (
          <ul className="divide-y">
            {shown.map(({ from, to, creates, rows, columns }) => (
              <li key={`${from}\0${to}`} className="flex flex-col gap-1 px-4 py-3 sm:px-5">
                <div className="flex items-center justify-between gap-3">
                  <Renamed from={from} to={to} />
                  <Badge {...LOOKS[creates ? "create" : write]}>{t(creates ? "create" : write)}</Badge>
                </div>
                <p className="text-xs text-muted">
                  {t("columns", { count: columns.length })} ·{" "}
                  {rows === null ? t("rowsUnknown") : t("rows", { count: rows })}
                </p>
                {columns.map(
                  ({ to: column, caution }) =>
                    caution && (
                      <p key={column} className="text-xs text-caution">
                        <span className="font-mono">{column}</span>: {say(caution)}
                      </p>
                    ),
                )}
              </li>
            ))}
          </ul>
        )}
      </Shortened>
    </Card>
  );
}
