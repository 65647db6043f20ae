export function improve() {}
