export const AXIS = { tick: { fill: "var(--color-muted)", fontSize: 12 }, tickLine: false, axisLine: false };

export const TOOLTIP = {
  isAnimationActive: false,
  contentStyle: { background: "var(--color-surface)", borderColor: "var(--color-line)", borderRadius: 8 },
};
