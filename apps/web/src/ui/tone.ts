import { CircleCheck, CircleHelp, CircleX, Info, type LucideIcon, TriangleAlert } from "lucide-react";

export type Tone = "good" | "caution" | "bad" | "active" | "neutral";

/** Each tone has its own shape, so that nothing relies on colour alone. */
export const TONES: Record<Tone, { icon: LucideIcon; text: string; tint: string }> = {
  good: { icon: CircleCheck, text: "text-good", tint: "border-good/25 bg-good-tint" },
  caution: { icon: TriangleAlert, text: "text-caution", tint: "border-caution/25 bg-caution-tint" },
  bad: { icon: CircleX, text: "text-bad", tint: "border-bad/25 bg-bad-tint" },
  active: { icon: Info, text: "text-accent", tint: "border-accent/25 bg-accent-tint" },
  neutral: { icon: CircleHelp, text: "text-muted", tint: "bg-sunken" },
};
