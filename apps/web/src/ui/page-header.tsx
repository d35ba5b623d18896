import { ChevronRight } from "lucide-react";
import Link from "next/link";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";

interface PageHeaderProps {
  title: string;
  trail?: { href: string; label: string }[];
  badge?: ReactNode;
  subtitle?: ReactNode;
  children?: ReactNode;
}

export function PageHeader({ title, trail, badge, subtitle, children }: PageHeaderProps): ReactNode {
  const t = useTranslations("shell");
  return (
    <header className="flex flex-wrap items-end justify-between gap-4">
      <div className="flex min-w-0 flex-col gap-1.5">
        {trail && (
          <nav aria-label={t("trail")} className="flex items-center gap-1 text-muted">
            {trail.map(({ href, label }) => (
              <span key={href} className="group flex min-w-12 items-center gap-1 last:min-w-8">
                <Link href={href} className="truncate hover:text-ink hover:underline">
                  {label}
                </Link>
                <ChevronRight className="size-3.5 group-last:hidden" />
              </span>
            ))}
          </nav>
        )}
        <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
          <h1 className="text-xl font-semibold tracking-tight wrap-anywhere sm:text-2xl">{title}</h1>
          {badge}
        </div>
        {subtitle && <div className="text-muted wrap-anywhere">{subtitle}</div>}
      </div>
      {children && <div className="flex flex-wrap gap-2 empty:hidden">{children}</div>}
    </header>
  );
}
