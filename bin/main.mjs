#!/usr/bin/env node
// The package's `bin`. It can name only one file for all systems, so this starts the binary that is built for this one.
import { binaryPath } from '../plugin/native.ts'
import { runAttached } from './attached.mjs'

try {
  const command = [binaryPath(), ...process.argv.slice(2)]
  // Where Node can become the binary, even SIGKILL reaches it.
  if (process.execve && process.platform !== 'win32') process.execve(command[0], command, process.env)
  else runAttached(command)
} catch (error) {
  console.error(`dsh-supervisor: ${error.message}`)
  process.exitCode = 1
}
