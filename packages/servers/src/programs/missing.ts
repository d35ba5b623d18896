import { words } from "@driftless/spec";
import { setupError } from "../errors.ts";
import type { Wanted } from "./catalog.ts";

/** One line, with the fix in it. `failure` is why our own installation did not work. */
export function programsMissing(missing: Wanted[], failure?: string): Error {
  const labels = new Set(missing.map(({ label }) => label));
  const packages = new Set(missing.map(({ systemPackages }) => systemPackages.join(" or ")));
  const list = (items: Set<string>, locale: string): string => new Intl.ListFormat(locale).format(items);
  const [orEn, orZh] =
    !failure && missing.every(({ conda }) => conda) ? ["micromamba, or ", "micromamba，或"] : ["", ""];
  const cause = failure ? ` (${failure})` : "";
  return setupError(
    "program-missing",
    words(
      `${list(labels, "en-GB")} ${labels.size > 1 ? "are" : "is"} not installed${cause}. Install ${orEn}your system's ${list(packages, "en-GB")}.`,
      `未安装 ${[...labels].join("、")}${cause}。请安装 ${orZh}系统软件包 ${[...packages].join("、")}。`,
    ),
  );
}

export function programOutOfReach({ label }: Wanted, folder: string): Error {
  return setupError(
    "program-out-of-reach",
    words(
      `${label} refuses to run as root, and the account nobody cannot run it from ${folder}.`,
      `${label} 不能以 root 身份运行，而账号 nobody 无法运行 ${folder} 中的程序。`,
    ),
    words(
      "Let every account read that folder and enter those above it, or set DRIFTLESS_CACHE_DIR to such a folder.",
      "请允许所有账号读取该目录并进入其上级目录，或将 DRIFTLESS_CACHE_DIR 设为这样的目录。",
    ),
  );
}
