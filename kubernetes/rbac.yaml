# The least that dsh-supervisor needs in the namespace of its agents. docs/kubernetes.md shows how to bind it.
# Whoever has this role can read every Secret of that namespace through a pod, so give the agents a namespace of their own.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: dsh-supervisor
rules:
  # A Job's deadline is patched while its pod is pending. kubectl reads and watches a Job to wait for its deletion.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, patch, delete, get, list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  # The link. A WebSocket is opened with `get`.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  # Why a pod is pending or could not be created.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
