{{- if not (or .Values.auth.existingSecret .Values.auth.allowAnonymous) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "scurry.metadata" (list . "server" "-api-keys") | nindent 2 }}
data:
  {{- include "scurry.keptData" (list . "-api-keys" "api-keys" (printf "default:%s\n" (randAlphaNum 40))) | nindent 2 }}
{{- end }}
