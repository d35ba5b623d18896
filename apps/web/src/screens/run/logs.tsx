import { type LogLevel, logLevelSchema, type RunBrief } from "@driftless/spec";
import { ScrollText } from "lucide-react";
import { useTranslations } from "next-intl";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useLogs } from "@/client/runs.ts";
import { useFormats } from "@/i18n/use-formats.ts";
import { useWords } from "@/i18n/use-words.ts";
import { Card } from "@/ui/card.tsx";
import { Segments } from "@/ui/choices.tsx";
import { Empty } from "@/ui/empty.tsx";
import { Loaded } from "@/ui/loaded.tsx";
import { LoadMore } from "@/ui/more.tsx";

const LEVEL_COLOURS: Record<LogLevel, string> = { info: "text-muted", warn: "text-caution", error: "text-bad" };

export function LogsCard({ run }: { run: RunBrief }): ReactNode {
  const t = useTranslations("logs");
  const formats = useFormats();
  const say = useWords();
  const [level, setLevel] = useQueryState("level", parseAsStringLiteral(logLevelSchema.options));
  const logs = useLogs(run, level);
  const choices = ([null, "warn", "error"] as const).map((value) => ({ value, label: t(`filter.${value ?? "all"}`) }));
  return (
    <Card
      flush
      title={t("title")}
      actions={<Segments label={t("level")} choices={choices} value={level} onChange={setLevel} />}
    >
      <Loaded inset query={logs}>
        {(lines) =>
          lines.length === 0 ? (
            <Empty icon={ScrollText} title={t(level ? "noneAtLevel" : "empty")} />
          ) : (
            // A reversed column starts scrolled to its end, where the latest lines are.
            <div className="flex max-h-96 flex-col-reverse overflow-y-auto -outline-offset-2">
              <ol className="py-2">
                {lines.map((line) => (
                  <li
                    key={line.id}
                    className="flex items-baseline gap-x-4 px-4 py-1 hover:bg-sunken/60 max-sm:flex-wrap sm:px-5"
                  >
                    <time dateTime={line.at} title={formats.dateTime(line.at)} className="font-mono text-xs text-muted">
                      {formats.clock(line.at)}
                    </time>
                    <span className={`w-14 shrink-0 text-xs font-medium ${LEVEL_COLOURS[line.level]}`}>
                      {t(line.level)}
                    </span>
                    <span className="min-w-0 whitespace-pre-wrap max-sm:w-full">
                      {say({ en: line.message, zh: line.zh })}
                    </span>
                  </li>
                ))}
              </ol>
            </div>
          )
        }
      </Loaded>
      <LoadMore list={logs} />
    </Card>
  );
}
