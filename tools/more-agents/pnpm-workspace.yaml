allowBuilds:
  '@kilocode/cli': false
