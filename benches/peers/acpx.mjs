export * from "acpx/runtime";
