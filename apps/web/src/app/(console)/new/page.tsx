import { NewJob } from "@/screens/job-form/job-form.tsx";
import { titled } from "@/shell/page-title.ts";

export const generateMetadata = titled("newJob");
export default NewJob;
