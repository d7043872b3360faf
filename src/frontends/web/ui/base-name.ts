/** The last part of a path or a URL. The page cannot use `domain/path.ts`, which needs Node. */
export const baseName = (path: string): string => path.split("/").findLast(Boolean) ?? path
