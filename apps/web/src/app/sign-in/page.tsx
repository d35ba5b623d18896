import { SignIn } from "@/screens/sign-in/sign-in.tsx";
import { titled } from "@/shell/page-title.ts";

export const generateMetadata = titled("signIn");
export default SignIn;
