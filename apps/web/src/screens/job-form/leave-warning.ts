import { useTranslations } from "next-intl";
import { useEffect } from "react";

/** Asks before a reload, a closed tab or a link throws work away. */
export function useLeaveWarning(unsaved: boolean): void {
  const question = useTranslations("form")("leave");
  useEffect(() => {
    if (!unsaved) return;
    const listening = new AbortController();
    const { signal } = listening;

    // The app's own links unload nothing, so the browser would not ask.
    function askFirst(event: MouseEvent): void {
      const link = event.target instanceof Element ? event.target.closest("a") : null;
      const staysHere =
        !link || link.pathname === location.pathname || event.ctrlKey || event.metaKey || event.shiftKey;
      if (!staysHere && !window.confirm(question)) event.preventDefault();
    }

    window.addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
    window.addEventListener("click", askFirst, { signal, capture: true });
    return () => listening.abort();
  }, [unsaved, question]);
}
