apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "scurry.metadata" (list . "server" "") | nindent 2 }}
automountServiceAccountToken: false
