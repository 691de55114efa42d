const MAX_NESTING = 8;

/** Each plain value in a tool's input, with its path. The side-log has a record for each string. */
export function fields(value, path = []) {
  if (value === null || typeof value !== "object" || path.length > MAX_NESTING) {
    return [[path.join("."), typeof value === "string" ? value : JSON.stringify(value)]];
  }
  return Object.entries(value).flatMap(([key, inner]) => fields(inner, [...path, key]));
}
