import { type OptionField, REDACTED } from "@driftless/spec";
import { useTranslations } from "next-intl";
import type { ReactNode } from "react";
import { useWords } from "@/i18n/use-words.ts";
import { Field, TextField } from "@/ui/fields.tsx";

interface OptionInputProps {
  option: OptionField;
  value: string;
  onChange: (value: string) => void;
}

/** One setting, drawn from what its connector declares. */
export function OptionInput({ option, value, onChange }: OptionInputProps): ReactNode {
  const t = useTranslations("connections");
  const say = useWords();
  const label = say(option.label);
  const kept = option.secret && value === REDACTED;
  const help = kept ? t("secretKept") : option.help && say(option.help);
  const required = option.required && option.default === undefined;

  if (option.type === "choice") {
    return (
      <Field label={label} help={help}>
        {(control) => (
          <select
            {...control}
            className="control"
            required={required}
            value={value || option.default || ""}
            onChange={(event) => onChange(event.target.value)}
          >
            {option.default === undefined && <option value="" />}
            {option.choices?.map((choice) => (
              <option key={choice.value} value={choice.value}>
                {say(choice.label)}
              </option>
            ))}
          </select>
        )}
      </Field>
    );
  }
  if (option.type === "pem") {
    return (
      <Field label={label} help={help}>
        {(control) => (
          <textarea
            {...control}
            className="control h-20 py-2 font-mono"
            placeholder="-----BEGIN …"
            spellCheck={false}
            required={required}
            value={value}
            onFocus={(event) => kept && event.target.select()}
            onChange={(event) => onChange(event.target.value)}
          />
        )}
      </Field>
    );
  }
  return (
    <TextField
      label={label}
      help={help}
      type={option.secret ? "password" : "text"}
      // Or the browser would fill in the password of Driftless itself.
      autoComplete={option.secret ? "new-password" : "off"}
      inputMode={option.type === "integer" ? "numeric" : undefined}
      placeholder={option.default}
      required={required}
      value={value}
      onFocus={(event) => kept && event.target.select()}
      onChange={onChange}
    />
  );
}
