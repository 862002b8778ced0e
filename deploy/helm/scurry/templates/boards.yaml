{{- with .Values.boards }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "scurry.metadata" (list $ "server" "-boards") | nindent 2 }}
data:
  {{- toYaml . | nindent 2 }}
{{- end }}
