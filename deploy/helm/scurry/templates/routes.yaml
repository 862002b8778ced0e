{{- $name := include "scurry.name" . }}
{{- range $port, $kind := dict "http" "HTTPRoute" "grpc" "GRPCRoute" }}
{{- $metadata := include "scurry.metadata" (list $ "server" (print "-" $port)) }}

{{- $ingress := get $.Values.ingress $port }}
{{- if $ingress.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- $metadata | nindent 2 }}
  {{- include "scurry.given" (list $ingress "annotations") | nindent 2 }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - {hosts: [{{ quote $ingress.host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ $name }}, port: {name: {{ $port }}}}
{{- end }}

{{- with (get $.Values.gateway $port).host }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- $metadata | nindent 2 }}
spec:
  parentRefs:
    {{- toYaml $.Values.gateway.parentRefs | nindent 4 }}
  hostnames: [{{ quote . }}]
  rules:
    - backendRefs:
        - {name: {{ $name }}, port: {{ get $.Values.service (print $port "Port") }}}
      {{- if eq $port "http" }}
      timeouts: {request: 0s} # A watch lasts as long as its game.
      {{- end }}
{{- end }}
{{- end }}
