export { SeedbedError, SeedbedError as Error, seed } from "./command";
export type { Options, Summary } from "./command";
export type { Connection, Row } from "./connections";
export { Factory } from "./factory";
export type { FactoryOptions, Values } from "./factory";
