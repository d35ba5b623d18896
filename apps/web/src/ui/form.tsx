import type { ReactNode } from "react";

interface FormProps {
  onSubmit: () => void;
  className?: string;
  children: ReactNode;
}

export function Form({ onSubmit, className = "flex flex-col gap-4", children }: FormProps): ReactNode {
  return (
    // POST, so that a submit before the script has loaded puts no password in the address.
    <form
      method="post"
      className={className}
      onSubmit={(event) => {
        event.preventDefault();
        // React would pass a dialog's submit on to the form that opened the dialog.
        event.stopPropagation();
        onSubmit();
      }}
    >
      {children}
    </form>
  );
}
