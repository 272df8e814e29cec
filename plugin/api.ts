export type * from './supervisor.ts'
