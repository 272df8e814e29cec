id: demo
name: Demo (offline)

resident:
  protocol: acp
  args: [demo-agent]
