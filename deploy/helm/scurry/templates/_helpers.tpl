{{/* Short enough for every suffix, and for the hash that a StatefulSet adds to its pods' labels. */}}
{{- define "scurry.name" -}}
{{- $name := contains "scurry" .Release.Name | ternary .Release.Name (printf "%s-scurry" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 46 | trimSuffix "-" -}}
{{- end }}

{{/* These two take (list $ COMPONENT). */}}
{{- define "scurry.selector" -}}
app.kubernetes.io/name: scurry
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "scurry.labels" -}}
{{- $ := first . -}}
{{ include "scurry.selector" . }}
app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
helm.sh/chart: scurry-{{ $.Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Takes (list $ COMPONENT NAME_SUFFIX). */}}
{{- define "scurry.metadata" -}}
name: {{ include "scurry.name" (first .) }}{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "scurry.labels" (initial .) | nindent 2 }}
{{- end }}

{{- define "scurry.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end }}

{{/* Where the games are: external, bundled or memory. */}}
{{- define "scurry.store" -}}
{{- if or .Values.externalRedis.url .Values.externalRedis.existingSecret -}}
external
{{- else -}}
{{ ternary "bundled" "memory" .Values.redis.enabled }}
{{- end -}}
{{- end }}

{{/* What every pod has. */}}
{{- define "scurry.podBasics" -}}
serviceAccountName: {{ include "scurry.name" . }}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- with .Values.imagePullSecrets }}
imagePullSecrets:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.priorityClassName }}
priorityClassName: {{ . }}
{{- end }}
{{- end }}

{{/* Takes (list VALUES KEY...), and gives those of the keys that are set. */}}
{{- define "scurry.given" -}}
{{- $given := dict -}}
{{- range $key := rest . -}}
{{- with get (first $) $key }}{{ $_ := set $given $key . }}{{ end -}}
{{- end -}}
{{- with $given }}{{ toYaml . }}{{ end -}}
{{- end }}

{{- define "scurry.keysSecret" -}}
{{ .Values.auth.existingSecret | default (printf "%s-api-keys" (include "scurry.name" .)) }}
{{- end }}

{{- define "scurry.keysKey" -}}
{{ empty .Values.auth.existingSecret | ternary "api-keys" .Values.auth.existingSecretKey }}
{{- end }}

{{- define "scurry.keysVolume" -}}
- name: keys
  secret:
    secretName: {{ include "scurry.keysSecret" . | quote }}
    defaultMode: 0440
    items:
      - {key: {{ include "scurry.keysKey" . | quote }}, path: api-keys}
{{- end }}

{{- define "scurry.redisPassword" -}}
valueFrom:
  secretKeyRef:
    {{- if .Values.redis.existingSecret }}
    name: {{ .Values.redis.existingSecret | quote }}
    key: {{ .Values.redis.existingSecretKey | quote }}
    {{- else }}
    name: {{ include "scurry.name" . }}-redis
    key: password
    {{- end }}
{{- end }}

{{/* Takes (list $ NAME_SUFFIX KEY NEW_VALUE), and keeps the value that the cluster already has. */}}
{{- define "scurry.keptData" -}}
{{- $root := first . -}}
{{- $name := print (include "scurry.name" $root) (index . 1) -}}
{{- $old := lookup "v1" "Secret" $root.Release.Namespace $name -}}
{{ index . 2 }}: {{ dig "data" (index . 2) (last . | b64enc) $old | quote }}
{{- end }}

{{- define "scurry.serverName" -}}
{{ .Values.test.serverName | default (printf "%s.%s.svc" (include "scurry.name" .) .Release.Namespace) }}
{{- end }}
