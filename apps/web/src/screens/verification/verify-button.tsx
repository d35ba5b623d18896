import { ShieldCheck } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ComponentProps, ReactNode } from "react";
import { type VerificationMutation, verificationPath } from "@/client/verifications.ts";
import { Button } from "@/ui/button.tsx";

interface VerifyButtonProps extends Pick<ComponentProps<typeof Button>, "variant" | "children"> {
  verify: VerificationMutation;
}

/** Starts a verification, and goes to its page. */
export function VerifyButton({ verify, ...button }: VerifyButtonProps): ReactNode {
  const router = useRouter();
  return (
    <Button
      {...button}
      icon={ShieldCheck}
      busy={verify.isPending || verify.isSuccess}
      onClick={() => verify.mutate(undefined, { onSuccess: ({ id }) => router.push(verificationPath(id)) })}
    />
  );
}
