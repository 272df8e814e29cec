packages: ['2026-*']
allowBuilds:
  '@anthropic-ai/claude-code': true
  '@github/keytar': false
  '@qwen-code/audio-capture': false
  node-pty: false
  opencode-ai: true
