# The rows that dsh mounts. A profile's own cordis.patch.yml configures them by id.
- insert:
    - id: supervisor
      name: dsh-supervisor
    - id: dsh-host
      name: dsh-supervisor/agents
    - id: subagent-director
      name: dsh-supervisor/director
