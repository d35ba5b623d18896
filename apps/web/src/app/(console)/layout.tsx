export { Console as default } from "@/shell/console.tsx";
