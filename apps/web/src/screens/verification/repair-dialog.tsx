import type { ComparisonCounts, DifferenceResource, RepairPreviewItem, RepairRequest } from "@driftless/spec";
import { ListChecks, Minus, Pencil, Plus, Trash2, Wrench } from "lucide-react";
import { useRouter } from "next/navigation";
import { useTranslations } from "next-intl";
import { type ReactNode, useState } from "react";
import { repairScriptUrl, useRepair, useRepairPreview, verificationPath } from "@/client/verifications.ts";
import { useWords } from "@/i18n/use-words.ts";
import { Badge, type BadgeLook } from "@/ui/badge.tsx";
import { Button, DownloadLink } from "@/ui/button.tsx";
import { Checkbox } from "@/ui/choices.tsx";
import { Dialog } from "@/ui/dialog.tsx";
import { Empty } from "@/ui/empty.tsx";
import { Loaded } from "@/ui/loaded.tsx";
import { LoadMore } from "@/ui/more.tsx";
import { ErrorNotice } from "@/ui/problem-notice.tsx";
import { RowKey } from "@/ui/row-key.tsx";
import { unexplained } from "./verdicts.tsx";

const STEP_LOOKS: Record<RepairPreviewItem["action"], BadgeLook> = {
  insert: { tone: "active", icon: Plus },
  update: { tone: "active", icon: Pencil },
  delete: { tone: "bad", icon: Trash2 },
  none: { tone: "neutral", icon: Minus },
};

interface RepairProps {
  id: string;
  /** The chosen differences, or the report, for all of them. */
  scope: DifferenceResource[] | ComparisonCounts;
}

export function RepairDialog({ id, scope }: RepairProps): ReactNode {
  const t = useTranslations("repair");
  const chosen = Array.isArray(scope);
  const count = chosen ? scope.length : unexplained(scope);
  const trigger = (
    <Button variant={chosen ? "plain" : "primary"} icon={Wrench} disabled={count === 0}>
      {t(chosen ? "chosen" : "all")}
    </Button>
  );
  return (
    <Dialog wide title={t("title", { count })} trigger={trigger}>
      {(close) => <Repair id={id} scope={scope} count={count} onBack={close} />}
    </Dialog>
  );
}

function Repair({ id, scope, count, onBack }: RepairProps & { count: number; onBack: () => void }): ReactNode {
  const t = useTranslations();
  const router = useRouter();
  const [deleteExtra, setDeleteExtra] = useState(false);
  const chosen = Array.isArray(scope);
  const extra = chosen ? scope.filter(({ kind }) => kind === "extra").length : scope.extra;
  const order: RepairRequest = { ids: chosen ? scope.map((it) => it.id) : undefined, deleteExtra };
  const preview = useRepairPreview(id, order);
  const repair = useRepair(id, order);
  const unlisted = !chosen && count + scope.explained > scope.listed;
  return (
    <>
      <p>{t(chosen ? "repair.chosenHelp" : "repair.allHelp")}</p>
      {extra > 0 && (
        <div className="rounded-lg border border-caution/25 bg-caution-tint p-3">
          <Checkbox
            label={t("repair.deleteExtra", { count: extra })}
            help={t(chosen ? "repair.deleteChosenHelp" : "repair.deleteAllHelp")}
            checked={deleteExtra}
            onChange={setDeleteExtra}
          />
        </div>
      )}
      <section
        aria-label={t("repair.preview")}
        aria-busy={preview.isPlaceholderData}
        className="max-h-[45vh] overflow-y-auto rounded-lg border -outline-offset-2 aria-busy:opacity-50"
      >
        <Loaded inset query={preview} waitingFor={t("repair.reading")}>
          {(steps) =>
            steps.length === 0 ? (
              <Empty icon={ListChecks} title={t("repair.nothingListed")} />
            ) : (
              <ul className="divide-y">
                {steps.map((step) => (
                  <Step key={step.difference.id} step={step} />
                ))}
              </ul>
            )
          }
        </Loaded>
        <LoadMore list={preview} />
      </section>
      {unlisted && <p className="text-muted">{t("repair.unlisted")}</p>}
      <ErrorNotice error={repair.error} />
      <div className="flex flex-wrap justify-end gap-2">
        <span className="grow">
          <DownloadLink href={repairScriptUrl(id, order)}>{t("repair.download")}</DownloadLink>
        </span>
        <Button onClick={onBack}>{t("common.goBack")}</Button>
        <Button
          variant={deleteExtra ? "danger" : "primary"}
          disabled={extra === count && !deleteExtra}
          busy={repair.isPending || repair.isSuccess}
          onClick={() => repair.mutate(undefined, { onSuccess: (next) => router.push(verificationPath(next.id)) })}
        >
          {t(deleteExtra ? "repair.applyAndDelete" : "repair.apply")}
        </Button>
      </div>
    </>
  );
}

function Step({ step: { difference, action, sql, note } }: { step: RepairPreviewItem }): ReactNode {
  const t = useTranslations("repair.step");
  const say = useWords();
  return (
    <li className="flex flex-col gap-1.5 px-3 py-2.5">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <Badge {...STEP_LOOKS[action]}>{t(action)}</Badge>
        <RowKey row={difference} />
      </div>
      {note && <p className="text-muted">{say(note)}</p>}
      {sql && <pre className="verbatim max-h-32 overflow-y-auto rounded-md bg-sunken p-2">{sql}</pre>}
    </li>
  );
}
